// esbuild needs no loader for an import of bytes.
import bytes from "@dimforge/rapier2d-deterministic/rapier_wasm2d_bg.wasm" with { type: "bytes" };

export * from "./generated/glue-2d.js";
export const compile = () => new WebAssembly.Module(bytes);
