// esbuild needs no loader for an import of bytes.
import bytes from "@dimforge/rapier3d-deterministic/rapier_wasm3d_bg.wasm" with { type: "bytes" };

export * from "./generated/glue-3d.js";
export const compile = () => new WebAssembly.Module(bytes);
