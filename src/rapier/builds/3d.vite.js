import url from "@dimforge/rapier3d-deterministic/rapier_wasm3d_bg.wasm?url&inline";
import { compileDataUrl } from "./compile-data-url.js";

export * from "./generated/glue-3d.js";
export const compile = () => compileDataUrl(url);
