// workerd compiles no WebAssembly from bytes. Wrangler and Cloudflare's Vite plugin give it as a compiled module.
import compiled from "@dimforge/rapier2d-deterministic/rapier_wasm2d_bg.wasm";

export * from "./generated/glue-2d.js";
export const compile = () => compiled;

// Vite replaces a missing optional peer with a module that throws when it runs. A named import fails the build instead,
// and the error shows this line.
export { name } from "@dimforge/rapier2d-deterministic/package.json"; // Run: npm install --save-exact @dimforge/rapier2d-deterministic@0.20.0
