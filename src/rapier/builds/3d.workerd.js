// workerd compiles no WebAssembly from bytes. Wrangler and Cloudflare's Vite plugin give it as a compiled module.
import compiled from "@dimforge/rapier3d-deterministic/rapier_wasm3d_bg.wasm";

export * from "./generated/glue-3d.js";
export const compile = () => compiled;
