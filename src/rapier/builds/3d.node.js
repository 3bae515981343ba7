import { compileFile } from "./compile-file.js";

export * from "./generated/glue-3d.js";
export const compile = () => compileFile("@dimforge/rapier3d-deterministic/rapier_wasm3d_bg.wasm");
