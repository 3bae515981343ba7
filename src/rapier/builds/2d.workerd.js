// workerd compiles no WebAssembly from bytes. Wrangler and Cloudflare's Vite plugin give it as a compiled module.
import compiled from "@dimforge/rapier2d-deterministic/rapier_wasm2d_bg.wasm";

export * from "./generated/glue-2d.js";
export const compile = () => compiled;
