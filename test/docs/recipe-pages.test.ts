// Runs the recipes that have a page, in Chromium.
import { once } from "node:events";
import { createServer } from "node:http";
import { createClient } from "edgetick/client";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { filesOf } from "./pages.ts";
import { PATIENCE, blocksOf, enter, serveRecipe } from "./recipes.ts";

const README = filesOf("README.md");

describe.runIf(hasChromium)("in Chromium", () => {
  let browser;
  // Playwright turns off the partitioning of a frame's storage, which players' browsers have. The last such flag counts.
  beforeAll(async () => void (browser = await launchBrowser(["--disable-features=Translate"])));
  afterAll(() => browser.close());

  async function newProfile() {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    return async (url) => {
      const page = await context.newPage();
      await page.goto(url);
      return page;
    };
  }

  test("chat: text stays text, survives a reload and a flood, and a team's stays with the team", async () => {
    const { url, load } = await serveRecipe("chat", {
      files: { "worker.ts": README["worker.ts"].replace("./rules.ts", "./game.ts") },
    });
    const { game } = await load("game.ts");
    const page = await (await newProfile())(url);
    const lines = () => page.locator("li").allTextContents();
    async function say(text) {
      await page.locator("[maxlength]").fill(text);
      await page.keyboard.press("Enter");
    }

    const typed = `<img src=x onerror="document.title=1"> שלום 👋`;
    await say(typed);
    await expect.poll(lines, PATIENCE).toEqual([expect.stringContaining(`: ${typed}`)]);
    await say("   ");
    await expect.poll(() => page.textContent("output"), PATIENCE).toBe("Type something first.");

    const rival = await enter(createClient(url, { name: "Bo" }).quickPlay(game));
    await page.check("[name=toTeam]");
    await say("Go left");
    await expect.poll(async () => (await lines())[1], PATIENCE).toContain("(team): Go left");
    await Promise.all(Array.from({ length: 30 }, (_, index) => rival.command("say", { text: `Spam ${index}` })));
    await expect.poll(async () => (await lines()).at(-1), PATIENCE).toBe("Bo: Spam 29");
    expect([rival.confirmed.chat.size, rival.confirmed.teamChat.size]).toEqual([11, 0]);
    const before = await lines();
    expect(before).toHaveLength(12);
    await page.reload();
    await expect.poll(lines, PATIENCE).toEqual(before);
    rival.leave();
    await expect.poll(lines, PATIENCE).toEqual(before.slice(0, 2));
  });

  /** The portal is at `localhost` and the game at 127.0.0.1, which are two sites. */
  async function servePortal() {
    let gameUrl;
    const server = createServer((request, response) => {
      const html = blocksOf("iframe", "html")[0].replace("https://coins.example.com", gameUrl);
      const frame = request.url.startsWith("/sandbox") ? `<iframe sandbox="allow-scripts"` : "<iframe";
      response.setHeader("content-type", "text/html");
      response.end(`<h1>Portal</h1>${html.replace("<iframe", frame)}<div style="height: 300vh"></div>`);
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const portal = `http://localhost:${server.address().port}`;
    // The player is slowed, so that a slow test does not reach the world's edge.
    const edit = (code) => code.replace("https://portal.example.org", portal).replaceAll("200 * ctx.dt", "5 * ctx.dt");
    const recipe = await serveRecipe("iframe", { files: README, edit });
    gameUrl = recipe.url;
    return { ...recipe, portal, game: (await recipe.load("game.ts")).game };
  }

  async function placeIn(holder) {
    const [, code, seat] = /(\w+), seat (\d)/.exec(await holder.getByText(/^Match /).textContent());
    return { code, seat: Number(seat) };
  }
  const framed = (page) => placeIn(page.frameLocator("iframe"));

  test("iframe: the portal's address invites, and a guest is who the page's table says", async () => {
    const { url, portal } = await servePortal();
    const open = await newProfile();
    const first = await open(portal);
    const { code } = await framed(first);
    await expect.poll(() => first.url(), PATIENCE).toBe(`${portal}/?match=${code}`);
    const invite = first.url();

    const second = await open(invite);
    expect(await framed(second)).toEqual({ code, seat: 1 });
    await second.reload();
    expect(await framed(second)).toEqual({ code, seat: 1 });
    await Promise.all([first.close(), second.close()]);
    // With shared storage, this would be the first guest, whose tab has closed.
    const direct = await open(`${url}/?match=${code}`);
    expect(await placeIn(direct)).toEqual({ code, seat: 2 });
    expect(await framed(await open(invite))).toEqual({ code, seat: 0 });

    const sandboxed = await open(`${portal}/sandbox?match=${code}`);
    expect(await framed(sandboxed)).toEqual({ code, seat: 3 });
    await sandboxed.reload();
    expect(await framed(sandboxed)).toEqual({ code, seat: 4 });
  });

  test("iframe: keys steer after a click, do not scroll the portal, and are let go with the focus", async () => {
    const { url, portal, game } = await servePortal();
    const page = await (await newProfile())(portal);
    const watcher = await enter(createClient(url).watch(game, (await framed(page)).code));
    const hint = page.frameLocator("iframe").locator("#hint");
    const y = () => watcher.confirmed.players.of(0).y;
    async function distanceInTenTicks() {
      const [from, tick] = [y(), watcher.tick];
      await expect.poll(() => watcher.tick, PATIENCE).toBeGreaterThan(tick + 10);
      return y() - from;
    }

    await page.keyboard.down("ArrowUp");
    expect(await distanceInTenTicks()).toBe(0);
    await page.keyboard.up("ArrowUp");
    await hint.click();
    await hint.waitFor({ state: "hidden" });
    await page.keyboard.down("ArrowDown");
    await expect.poll(y, PATIENCE).toBeGreaterThan(400);
    expect(await page.evaluate("scrollY")).toBe(0);
    await page.click("h1");
    await hint.waitFor();
    await expect.poll(distanceInTenTicks, PATIENCE).toBe(0);
    // It stopped by itself, and not at the world's edge.
    expect(y()).toBeLessThan(800);
  });
});
