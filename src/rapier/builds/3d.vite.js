import url from "@dimforge/rapier3d-deterministic/rapier_wasm3d_bg.wasm?url&inline";
import { compileDataUrl } from "./compile-data-url.js";

export * from "./generated/glue-3d.js";
export const compile = () => compileDataUrl(url);

// Vite replaces a missing optional peer with a module that throws when it runs. A named import fails the build instead,
// and the error shows this line.
export { name } from "@dimforge/rapier3d-deterministic/package.json"; // Run: npm install --save-exact @dimforge/rapier3d-deterministic@0.21.0
