// The console's page, in Chromium against real workerd. With CONSOLE_SCREENSHOTS=folder, it also saves pictures there.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { verifyReplay } from "edgetick/testing";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { eventually } from "../worker/hosted.ts";
import { bazaar, duel } from "./games.ts";
import { SECRET, consoleServer } from "./support.ts";

const MARKUP = `<img src=x onerror=alert(1)>`;

describe.runIf(hasChromium)("the console's page", () => {
  const server = consoleServer();
  const { keep, as } = server;
  const troubles = [];
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());
  afterEach(() => expect(troubles.splice(0)).toEqual([]));

  async function open(hash = `#secret=${SECRET}`, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
    onTestFinished(() => page.close());
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => troubles.push(error.message));
    page.on("dialog", () => troubles.push("A script ran."));
    page.on("console", (line) => /Content.Security|Trusted/i.test(line.text()) && troubles.push(line.text()));
    page.on(
      "request",
      (request) =>
        /^(blob:|data:)/.test(request.url()) || request.url().startsWith(server.url) || troubles.push(request.url()),
    );
    await page.goto(`${server.url}/admin${hash}`);
    return page;
  }

  async function shoot(page, name) {
    const folder = process.env.CONSOLE_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
  }
  const click = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
  const confirm = (page, name) => page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  const sees = (page, text) => page.getByText(text).first().waitFor();
  async function downloaded(page, name) {
    const [download] = await Promise.all([page.waitForEvent("download"), click(page, name)]);
    return readFileSync(await download.path());
  }

  test("it asks for the secret, keeps it for the tab, and signs out", async () => {
    const page = await open("#/audit");
    await page.getByLabel("Secret").fill("wrong");
    await page.keyboard.press("Enter");
    await sees(page, "That secret was refused.");
    await page.getByLabel("Secret").fill(SECRET);
    await page.keyboard.press("Enter");
    await sees(page, "Nothing has been done yet.");
    await page.reload();
    await click(page, "Sign out");
    await page.reload();
    await page.getByLabel("Secret").waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });

  test("an operator finds a match by keyboard, watches it, signals, kicks, bans and ends it", async () => {
    const ada = await keep(as("u-1041", "Otter").create(bazaar));
    const [bo, cy] = [
      await keep(as("u-2210", "Heron").join(bazaar, ada.code)),
      await keep(as("u-3377", "Lynx").join(bazaar, ada.code)),
    ];
    await keep(as("u-4096", "Marten", "weur").quickPlay(bazaar));
    await eventually(async () => expect((await server.get("metrics")).now.players).toBe(4));
    const page = await open();
    await sees(page, "4 now");
    expect(page.url()).not.toContain(SECRET);
    await page.keyboard.press("/");
    await sees(page, "Marten");
    await shoot(page, "matches");
    await page.keyboard.type("heron");
    await page.getByText("Marten").waitFor({ state: "detached" });
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await eventually(async () => expect(await page.getByText(/^[\d,]+ ms$/).count()).toBe(3));

    await page.getByRole("button", { name: /^traders/ }).click();
    await page.getByRole("button", { name: "Kick Heron" }).focus();
    await ada.command("say", { text: "Two for the silk?" });
    await sees(page, "Two for the silk?");
    expect(await page.evaluate(() => document.activeElement.ariaLabel)).toBe("Kick Heron");
    expect(await page.getByRole("button", { name: /^traders/ }).getAttribute("aria-expanded")).toBe("true");
    await shoot(page, "console");

    await click(page, "Send a signal");
    await page.getByRole("dialog").getByRole("combobox").selectOption("sale");
    await page.getByLabel("loud").check();
    await page.getByLabel("ware").selectOption("tea");
    await page.getByLabel("at, as JSON").fill("[1, 20]");
    await confirm(page, "Send");
    await sees(page, "sale.at[1] is 20");
    await shoot(page, "signal");
    await page.getByLabel("at, as JSON").fill("[1, 2]");
    await confirm(page, "Send");
    await eventually(() => expect(ada.confirmed.said[1]).toBe('{"percent":10,"loud":true,"ware":"tea","at":[1,2]}'));

    await click(page, "Kick Heron");
    await page.keyboard.type("Spam\n");
    await eventually(() => expect(bo.error?.message).toBe("Spam"));
    await click(page, "Ban Lynx");
    await confirm(page, "Ban");
    await eventually(() => expect(cy.error?.code).toBe("banned"));
    expect(JSON.parse(await downloaded(page, "Download whole state")).secret).toEqual({ bargain: "saffron" });
    await click(page, "End match");
    await confirm(page, "End match");
    await sees(page, "An operator ended this match.");
    expect(verifyReplay(bazaar, await downloaded(page, "Download replay"))).toMatchObject({ ok: true });

    await page.keyboard.press("5");
    const actions = page.locator("td[data-label=Action]");
    await eventually(async () =>
      expect(await actions.allTextContents()).toEqual(["replay", "end", "ban", "kick", "signal", "signal"]),
    );
    await shoot(page, "audit");
  });

  test("a player's page shows their rating and history, and bans, unbans and erases them", async () => {
    const [winner] = await Promise.all(
      [as("u-7001", "Puffin"), as("u-7002", "Stoat")].map((client) => keep(client.queue(duel))),
    );
    await eventually(() => expect(winner.status).toBe("playing"));
    await winner.command("win");
    await eventually(async () => expect((await server.get("player?player=u-7001")).games[1].items).toHaveLength(1));
    // Counts reach the console a little later, and its graphs reload only every 20 s.
    await eventually(async () =>
      expect((await server.get("metrics")).points.some(({ meanWaitMs }) => meanWaitMs !== null)).toBe(true),
    );
    const page = await open();
    await sees(page, "lately");
    await page.getByLabel(/^Queue waits/).press("ArrowLeft");
    await sees(page, /longest, .* mean/);
    await shoot(page, "overview");
    await page.keyboard.press("3");
    await page.getByLabel("Player's id").fill("u-7001");
    await page.keyboard.press("Enter");
    await sees(page, "1 of 2");
    await sees(page, "Rated matches");
    await click(page, "Ban");
    await confirm(page, "Ban");
    await sees(page, "Banned until");
    await shoot(page, "player");
    await click(page, "Lift ban");
    await confirm(page, "Lift ban");
    await page.getByText("Banned until").waitFor({ state: "detached" });
    await click(page, "Erase");
    await page.keyboard.type("erase\n");
    await sees(page, "No past matches.");
    expect(await page.locator("main").textContent()).not.toContain("Puffin");
  });

  test("players' text stays text on every page, and every page fits a phone", async () => {
    const match = await keep(as(MARKUP, MARKUP).create(bazaar));
    await match.command("say", { text: MARKUP });
    const broken = await keep(as("u-9").create(bazaar));
    await broken.command("trip", { text: MARKUP }).catch(() => {});
    await server.post("player/ban", { player: `${MARKUP}2`, reason: MARKUP.repeat(4) });
    const page = await open(undefined, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await sees(page, "in the last hour");
    expect(await overflow()).toBe(0);
    await shoot(page, "phone-overview");
    const id = encodeURIComponent(MARKUP);
    for (const hash of [
      "matches",
      `match?game=bazaar&code=${match.code}`,
      "players",
      `player?id=${id}`,
      "audit",
      "errors",
    ]) {
      await page.goto(`${server.url}/admin#/${hash}`);
      await sees(page, MARKUP);
      expect([hash, await page.locator("img").count(), await overflow()]).toEqual([hash, 0, 0]);
      await shoot(page, `phone-${hash.split("?")[0]}`);
    }
    await sees(page, "tripOver");
    expect(verifyReplay(bazaar, await downloaded(page, "Download replay")).error).toContain(MARKUP);
  });

  test("a page on another origin can neither frame it nor call its routes, even with the secret", async () => {
    const other = createServer((_, response) =>
      response.setHeader("content-type", "text/html").end(`<iframe src="${server.url}/admin"></iframe>`),
    );
    await new Promise((resolve) => other.listen(0, "127.0.0.1", resolve));
    const page = await browser.newPage();
    onTestFinished(async () => (await page.close(), void other.close()));
    const lines = [];
    page.on("console", (line) => lines.push(line.text()));
    await page.goto(`http://127.0.0.1:${other.address().port}/`);
    await eventually(() => expect(lines.join()).toContain("frame-ancestors"));
    const outcome = await page.evaluate(
      ([url, secret]) => {
        const headers = { authorization: `Bearer ${secret}`, "content-type": "application/json" };
        return fetch(`${url}/v1/admin/player/ban`, { method: "POST", headers, body: '{"player":"victim"}' }).then(
          () => "answered",
          () => "blocked",
        );
      },
      [server.url, SECRET],
    );
    expect([outcome, (await server.get("player?player=victim")).ban]).toEqual(["blocked", null]);
  });
});
