import { compileFile } from "./compile-file.js";

export * from "./generated/glue-2d.js";
export const compile = () => compileFile("@dimforge/rapier2d-deterministic/rapier_wasm2d_bg.wasm");
