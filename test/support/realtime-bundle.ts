import { gzipSync } from "node:zlib";
import { build } from "esbuild";

/** What a realtime page imports from the two entry points. */
const ENTRY = `
  export { defineGame, t } from "./src/index.ts";
  export { createClient } from "./client/index.ts";
`;

export async function realtimeBundle() {
  const resolveDir = new URL("../..", import.meta.url).pathname;
  const options = { bundle: true, minify: true, format: "esm", target: "es2022", write: false, metafile: true };
  const { outputFiles, metafile } = await build({ ...options, stdin: { contents: ENTRY, resolveDir } });
  const inputs = Object.entries(Object.values(metafile.outputs)[0].inputs).filter(
    ([, { bytesInOutput }]) => bytesInOutput > 0,
  );
  return { gzipBytes: gzipSync(outputFiles[0].contents, { level: 9 }).length, inputs: new Map(inputs) };
}
