// A blank page that runs one script, for `Network.serve`.
import { once } from "node:events";
import { type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { ENTRY_POINTS } from "../../../scripts/entry-points.js";

/** Bundles the script at `entryPath`, and serves it and its page on loopback. */
export async function startSite(entryPath: string): Promise<{ url: string; server: Server }> {
  const { outputFiles } = await build({ entryPoints: [entryPath], alias: ENTRY_POINTS, bundle: true, write: false });
  const server = createServer((request, response) => {
    const isScript = request.url === "/script.js";
    response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
    response.end(isScript ? outputFiles[0]!.text : '<script src="/script.js"></script>');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, server };
}
