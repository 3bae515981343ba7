import url from "@dimforge/rapier2d-deterministic/rapier_wasm2d_bg.wasm?url&inline";
import { compileDataUrl } from "./compile-data-url.js";

export * from "./generated/glue-2d.js";
export const compile = () => compileDataUrl(url);
