import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** @param {string} specifier A file in one of Rapier's packages. */
export function compileFile(specifier) {
  let path;
  try {
    path = createRequire(import.meta.url).resolve(specifier);
  } catch (cause) {
    const name = specifier.slice(0, specifier.lastIndexOf("/"));
    const { peerDependencies } = createRequire(import.meta.url)("edgetick/package.json");
    throw new Error(`edgetick/rapier needs Rapier. Run: npm install --save-exact ${name}@${peerDependencies[name]}`, {
      cause,
    });
  }
  return new WebAssembly.Module(readFileSync(path));
}
