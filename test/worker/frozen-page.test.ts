// A turn-based match in a page that Chromium freezes and resumes, behind a proxy on loopback that can go silent.
import { once } from "node:events";
import { createServer as createSite } from "node:http";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "edgetick/client";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { SILENCE_MS } from "../../client/connection/reconnect-policy.ts";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { tally } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const RTT_MS = 100;
/** Chromium closes a frozen page's sockets and says so. A phone that ends them silently is the harder case. */
const KEEP_SOCKETS = "--disable-blink-features=DisconnectWebSocketOnBFCache";

/** One script for the page and for its Web Worker. */
const SCRIPT = `
  import { createClient, createThreadedClient, serveThreadedClient } from "../../client/index.ts";
  import { tally } from "./games.ts";
  if (!globalThis.document) serveThreadedClient(tally);
  globalThis.join = async (url, code, inWorker) => {
    const client = inWorker ? createThreadedClient(new Worker("/script.js"), url) : createClient(url);
    const match = (globalThis.match = await client.join(tally.game, code));
    const seen = (globalThis.seen = { statuses: [] });
    document.onresume = () => (seen.resumedAtMs = performance.now());
    match.onStatus((status) => seen.statuses.push(status));
    match.onSnapshot(() => match.confirmed.moves.length && (seen.currentAtMs ??= performance.now()));
  };
`;

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Adds a round trip. After `silence`, the connections that were open pass nothing more, and stay open. */
async function proxyTo(url) {
  const sockets = [];
  let silenced = 0;
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(new URL(url).port), host: "127.0.0.1", noDelay: true });
    const count = sockets.push(near, far);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (chunk) => setTimeout(() => count > silenced && to.write(chunk), RTT_MS / 2));
      from.on("error", () => {});
    }
  });
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  return { url: await listening(proxy), silence: () => (silenced = sockets.length) };
}

/** A tab driven over the bare DevTools protocol. Playwright keeps its own pages visible, and those never freeze. */
async function openTab(browser, url) {
  const devtools = await browser.newBrowserCDPSession();
  const { targetId } = await devtools.send("Target.createTarget", { url });
  const { sessionId } = await devtools.send("Target.attachToTarget", { targetId, flatten: false });
  onTestFinished(() => devtools.send("Target.closeTarget", { targetId }));
  const waiting = [];
  devtools.on("Target.receivedMessageFromTarget", ({ message }) => {
    const { id, result } = JSON.parse(message);
    waiting[id]?.(result);
  });
  const send = (method, params) =>
    new Promise((resolve, reject) => {
      const message = JSON.stringify({ id: waiting.push(resolve) - 1, method, params });
      devtools.send("Target.sendMessageToTarget", { sessionId, message }).catch(reject);
    });
  return {
    setState: (state) => send("Page.setWebLifecycleState", { state }),
    evaluate: async (expression) =>
      (await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true }))?.result.value,
  };
}

describe.runIf(hasChromium)("a page that was frozen while its rival moved", () => {
  const server = hosted();
  let browser, site, siteUrl;

  beforeAll(async () => {
    const stdin = { contents: SCRIPT, resolveDir: import.meta.dirname };
    const { outputFiles } = await build({ stdin, bundle: true, write: false });
    site = createSite((request, response) => {
      const isScript = request.url === "/script.js";
      response.setHeader("content-type", `text/${isScript ? "javascript" : "html"}; charset=utf-8`);
      response.end(isScript ? outputFiles[0].text : '<script src="/script.js"></script>');
    });
    [siteUrl, browser] = await Promise.all([listening(site), launchBrowser([KEEP_SOCKETS])]);
  });

  afterAll(async () => {
    await browser?.close();
    site?.close();
  });

  test.for([
    ["the page", "alive"],
    ["the page", "silently dead"],
    ["a Web Worker", "alive"],
    ["a Web Worker", "silently dead"],
  ])("is current soon after it resumes, with its socket in %s and %s", async ([place, socket], { annotate }) => {
    const proxy = await proxyTo(server.url);
    const rival = await server.keep(createClient(server.url).create(tally));
    const page = await openTab(browser, siteUrl);
    await eventually(async () => expect(await page.evaluate("typeof join")).toBe("function"));
    await page.evaluate(`join("${proxy.url}", "${rival.code}", ${place !== "the page"})`);
    await eventually(() => expect(rival.status).toBe("playing"));
    await eventually(async () => expect(await page.evaluate("match.status")).toBe("playing"));
    await page.evaluate("seen.statuses = []");
    // The answer to the last ping must come first, or the client would find the silence by itself.
    await sleep(1500);

    await page.setState("frozen");
    if (socket !== "alive") proxy.silence();
    await rival.command("play", { card: 7 });
    await sleep(1000);
    await page.setState("active");

    await eventually(async () => expect(await page.evaluate("match.confirmed.moves")).toEqual([7]));
    const { resumedAtMs, currentAtMs, statuses } = await page.evaluate("seen");
    await annotate(`Current ${Math.round(currentAtMs - resumedAtMs)} ms after resuming, at a ${RTT_MS} ms round trip.`);
    // A busy machine is slow, so test/netcode/link.test.ts holds the exact bound, on virtual time.
    expect(currentAtMs - resumedAtMs).toSatisfy((ms) => ms >= 0 && ms < SILENCE_MS / 2);
    if (socket !== "alive") expect(statuses).toEqual(["reconnecting", "playing"]);
  });
});
