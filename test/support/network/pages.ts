// A test network for a test file, and pages on its hosts.
import type { BrowserContext, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { announceSkip } from "../programs.ts";
import type { Host } from "./host.ts";
import { whyNoNamespace } from "./namespace.ts";
import { Network } from "./network.ts";

const problem = whyNoNamespace(["chromium", "turnserver"]);
if (problem) announceSkip(problem);

/** For `describe.runIf(hasNetwork)`. Under CI it is never false: importing this file throws instead. */
export const hasNetwork = problem === null;

/**
 * Makes a network for the calling suite. `serve` starts its servers, and gives the origin of its pages. After each test
 * the pages are closed and the firewalls cleared, and an uncaught error in a page fails the test.
 */
export function useNetwork(hostCount: number, serve: (network: Network) => Promise<string>) {
  let network: Network;
  let origin: string;
  const hosts: Host[] = [];
  const contexts: BrowserContext[] = [];
  const errors: string[] = [];

  beforeAll(async () => {
    network = await Network.create();
    while (hosts.length < hostCount) hosts.push(await network.addHost());
    [origin] = await Promise.all([serve(network), ...hosts.map((host) => host.browser())]);
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    await Promise.all(hosts.map((host) => host.shell.drop()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => network?.close());

  return {
    hosts,
    /** Opens a path on the host with that index, in a browser profile of its own. */
    async open(hostIndex: number, path = "/", options: BrowserContextOptions = {}): Promise<Page> {
      const context = await (await hosts[hostIndex]!.browser()).newContext(options);
      contexts.push(context);
      context.on("weberror", (thrown) => errors.push(thrown.error().stack ?? thrown.error().message));
      const page = await context.newPage();
      await page.goto(origin + path);
      return page;
    },
  };
}

/** Really hides a page, by minimising its window, so that Chromium also slows its timers. */
export async function hide(page: Page): Promise<void> {
  // Playwright keeps every page visible, and only its own private session can undo that.
  const own = page._connection.toImpl(page).delegate._mainFrameSession._client;
  await own.send("Emulation.setFocusEmulationEnabled", { enabled: false });
  const { windowId } = await own.send("Browser.getWindowForTarget");
  await own.send("Browser.setWindowBounds", { windowId, bounds: { windowState: "minimized" } });
  await expect.poll(() => page.evaluate("document.hidden"), { timeout: 20_000 }).toBe(true);
}
