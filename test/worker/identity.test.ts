// `identity: "auto"` in Chromium. Each test has a browser profile of its own.
import { type Server, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { NEWER_BUILT_INS } from "../support/newer-built-ins.ts";
import { walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

/** One script for the page and for its Web Worker. */
const SCRIPT = `
  import { createClient, createThreadedClient, serveThreadedClient } from "../../client/index.ts";
  import { walk } from "./games.ts";
  if (!globalThis.document) serveThreadedClient(walk);
  globalThis.join = async (url, code, isThreaded, identity) => {
    try {
      const client = isThreaded
        ? createThreadedClient(new Worker("/script.js"), url, { identity })
        : createClient(url, { identity });
      globalThis.match = await client.join(walk.game, code);
      match.view();
      return match.seat;
    } catch (error) {
      return error.code ?? String(error);
    }
  };
`;

describe.runIf(hasChromium)("in Chromium", () => {
  const server = hosted();
  let browser: Browser;
  let site: Server;

  beforeAll(async () => {
    const stdin = { contents: SCRIPT, resolveDir: import.meta.dirname };
    const { outputFiles } = await build({ stdin, bundle: true, write: false });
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

  /** A new profile, and a match whose host has seat 0. `prepare` runs in each page before its scripts. */
  async function profile(isThreaded: boolean, prepare = "") {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    await context.addInitScript(prepare);
    const host = await server.keep(createClient(server.url).create(walk));
    const join = (tab: Page, identity = "auto") =>
      tab.evaluate(`join(...${JSON.stringify([server.url, host.code, isThreaded, identity])})`);
    async function newTab() {
      const tab = await context.newPage();
      await tab.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
      return tab;
    }
    /** Closes a tab, and waits until the browser has let go of its identity. */
    async function close(tab: Page) {
      const observer = await newTab();
      const locks = () => observer.evaluate<number>("navigator.locks.query().then(({ held }) => held.length)");
      const before = await locks();
      await tab.close();
      await eventually(async () => expect(await locks()).toBe(before - 1));
    }
    return { context, host, join, newTab, close };
  }

  describe.each([
    ["createClient", false],
    ["createThreadedClient", true],
  ])("%s", (_, isThreaded) => {
    test("two tabs are two players, and a closed tab's seat is there for the next one", async () => {
      const { join, newTab, close } = await profile(isThreaded);
      const tabs = [await newTab(), await newTab()];
      const seats = await Promise.all(tabs.map((tab) => join(tab)));
      expect(new Set(seats)).toEqual(new Set([1, 2]));
      for (const [index, tab] of tabs.entries()) {
        await close(tab);
        expect(await join(await newTab())).toBe(seats[index]);
      }
    });

    test("a reload keeps its identity although an earlier one is free, and a page's clients share it", async () => {
      const { join, newTab, close } = await profile(isThreaded);
      const [first, second] = [await newTab(), await newTab()];
      expect([await join(first), await join(second), await join(second)]).toEqual([1, 2, 2]);
      await close(first);
      for (let reloads = 0; reloads < 3; reloads++) {
        await second.reload();
        expect(await join(second)).toBe(2);
      }
    });

    test("a duplicated tab does not take a seat over", async () => {
      const { context, join, newTab } = await profile(isThreaded);
      const original = await newTab();
      expect(await join(original)).toBe(1);
      // A window that a page opens gets a copy of its sessionStorage, as a duplicated tab does.
      const [copy] = await Promise.all([context.waitForEvent("page"), original.evaluate("void open(location.href)")]);
      await copy.waitForFunction("globalThis.join");
      expect(await copy.evaluate("sessionStorage.length")).toBe(1);
      expect(await join(copy)).toBe(2);
      await copy.reload();
      expect([await join(copy), await original.evaluate("match.status")]).toEqual([2, "playing"]);
    });

    test("a kicked player stays kicked in the next tab", async () => {
      const { host, join, newTab, close } = await profile(isThreaded);
      const tab = await newTab();
      await host.kick((await join(tab)) as number);
      await close(tab);
      expect(await join(await newTab())).toBe("kicked");
    });
  });

  test('the first identity is the one that "device" has', async () => {
    const { join, newTab } = await profile(false);
    expect([await join(await newTab(), "device"), await join(await newTab())]).toEqual([1, 1]);
  });

  test("with no Web Locks, as on plain HTTP, tabs are still two players, and a closed one's seat is kept", async () => {
    const { join, newTab } = await profile(false, "delete Navigator.prototype.locks");
    const [first, second] = [await newTab(), await newTab()];
    const seats = await Promise.all([join(first), join(second)]);
    expect(new Set(seats)).toEqual(new Set([1, 2]));
    await first.close();
    await second.reload();
    expect([await join(second), await join(await newTab())]).toEqual([seats[1], seats[0]]);
  });

  const blocked = (area: string) =>
    `Object.defineProperty(window, "${area}", { get() { throw new Error("Blocked"); } });`;

  test.each([
    ["locks are refused", 'navigator.locks.request = async () => { throw new Error("Denied"); }', 1],
    ["localStorage is blocked", blocked("localStorage"), 1],
    ["all storage is blocked", blocked("localStorage") + blocked("sessionStorage"), 3],
  ])('where %s, it acts as "tab" does', async (_, prepare, seatAfterReload) => {
    const { join, newTab } = await profile(false, prepare);
    const [tab, other] = [await newTab(), await newTab()];
    expect([await join(tab), await join(other)]).toEqual([1, 2]);
    await tab.reload();
    expect(await join(tab)).toBe(seatAfterReload);
  });

  test("a page plays without the built-ins that the oldest browsers lack, and an older one is told", async () => {
    const { join, newTab } = await profile(false);
    const [oldest, tooOld] = [await newTab(), await newTab()];
    await oldest.evaluate(NEWER_BUILT_INS.map((path) => `delete globalThis.${path.replaceAll(".", "?.")};`).join(""));
    expect(await join(oldest)).toBe(1);
    await tooOld.evaluate("delete Array.prototype.at");
    expect(await join(tooOld)).toBe("unsupported");
  });
});
