// The examples in workerd and Chromium, for a test file that plays them as a person would.
import type { Browser, BrowserContext, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from "vitest";
import { hasChromium, launchBrowser } from "./browser.ts";
import { type ExampleServer, startExampleServer } from "./example-server.ts";

/** Small, since Chromium draws in software here. */
const VIEWPORT = { width: 640, height: 560 };

/** Starts both for the calling file. After each test its pages are closed, and an uncaught error in one fails it. */
export function useExamplePages() {
  let server: ExampleServer;
  let browser: Browser | undefined;
  const contexts: BrowserContext[] = [];
  const errors: string[] = [];

  beforeAll(async () => {
    await Promise.all([
      startExampleServer().then((started) => (server = started)),
      hasChromium && launchBrowser().then((launched) => (browser = launched)),
    ]);
  });
  afterEach(async () => {
    await Promise.all(contexts.splice(0).map((context) => context.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  /** Opens a path, or a whole URL, in a browser profile of its own. */
  async function visit(path: string, options: BrowserContextOptions = {}): Promise<Page> {
    const context = await browser!.newContext({ viewport: VIEWPORT, ...options });
    contexts.push(context);
    context.on("weberror", (thrown) => errors.push(thrown.error().message));
    const page = await context.newPage();
    await page.goto(new URL(path, server.url).href);
    return page;
  }

  return {
    url: () => server.url,
    database: () => server.database(),
    visit,
    /** As `visit`. If the address is an invitation, it accepts the name that the page suggests. */
    async open(path: string, options?: BrowserContextOptions): Promise<Page> {
      const page = await visit(path, options);
      if (/\/\?(.*&)?code=/.test(path)) await press(page, "Join");
      return page;
    },
  };
}

export const press = (page: Pick<Page, "getByRole">, name: string): Promise<void> =>
  page.getByRole("button", { name, exact: true }).click();

export const follow = (page: Pick<Page, "getByRole">, name: string): Promise<void> =>
  page.getByRole("link", { name, exact: true }).click();

/** Gives up a Node client's seat when the test ends. */
export async function leaving<Joined extends { leave(): void }>(joining: Promise<Joined>): Promise<Joined> {
  const match = await joining;
  onTestFinished(() => match.leave());
  return match;
}

export async function waiting(page: Pick<Page, "waitForFunction">): Promise<void> {
  await page.waitForFunction("window.match?.status === 'waiting'");
}

/** Waits until a page or a frame is in play, and gives its match's code and its seat. */
export async function playing(
  page: Pick<Page, "waitForFunction" | "evaluate">,
): Promise<{ code: string; seat: number }> {
  await page.waitForFunction("window.match?.status === 'playing'");
  return page.evaluate("({ code: match.code, seat: match.seat })");
}

/** Polls with a patience that only a hang exhausts. */
export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 20_000 });
