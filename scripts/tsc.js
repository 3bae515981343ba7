import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The compiler's script, to run under the current Node. */
export const TSC = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
