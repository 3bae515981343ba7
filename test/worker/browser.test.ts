import { type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { hosted } from "./hosted.ts";

/** One script for the page and for its Web Worker. */
const SCRIPT = `
  import { createClient } from "../../client/index.ts";
  import { walk } from "./games.ts";
  const summary = (joining) => joining.then(({ code, seat }) => ({ code, seat }), ({ code }) => ({ refused: code }));
  globalThis.play = (url, options) => summary(createClient(url, options).quickPlay(walk.game));
  globalThis.joinByCode = (url, code) => summary(createClient(url).join(walk.game, code));
  globalThis.playInWorker = async (url) => {
    const worker = new Worker("/script.js");
    worker.postMessage([url, { token: await createClient(url).token() }]);
    return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
  };
  if (!globalThis.document) onmessage = async ({ data }) => postMessage(await play(...data));
`;

describe.runIf(hasChromium)("a page on another origin", () => {
  const server = hosted();
  let browser: Browser;
  let site: Server;

  beforeAll(async () => {
    const { outputFiles } = await build({
      stdin: { contents: SCRIPT, resolveDir: import.meta.dirname },
      bundle: true,
      write: false,
    });
    site = createServer((request, response) => {
      const isScript = request.url === "/script.js";
      response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
      response.end(isScript ? outputFiles[0]!.text : '<script src="/script.js"></script>');
    });
    await new Promise<void>((resolve) => site.listen(0, "127.0.0.1", resolve));
    browser = await launchBrowser();
  });

  afterAll(async () => {
    await browser?.close();
    site?.close();
  });

  test("is one player across a reload and in its Web Worker, and can read refusals", async () => {
    const context = await browser.newContext();
    const [tab, otherTab] = [await context.newPage(), await context.newPage()];
    for (const page of [tab, otherTab]) await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
    const url = JSON.stringify(server.url);

    const first = await otherTab.evaluate<{ code: string }>(`play(${url})`);
    const own = { code: first.code, seat: 1 };
    expect(await tab.evaluate(`play(${url})`)).toEqual(own);
    await tab.reload();
    expect(await tab.evaluate(`play(${url})`)).toEqual(own);
    expect(await tab.evaluate(`playInWorker(${url})`)).toEqual(own);

    expect(await tab.evaluate(`joinByCode(${url}, "ZZZZZZ")`)).toEqual({ refused: "not_found" });
    expect(await tab.evaluate(`play(${url} + "/strict")`)).toEqual({ refused: "unreachable" });
  });
});
