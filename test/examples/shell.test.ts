// What examples/common gives every game: waiting rooms, names, spectators, rematches, replays and room for a thumb.
import { createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { game as arena } from "../../examples/arena/game.ts";
import { game as cards } from "../../examples/cards/game.ts";
import { rules as cardsRules } from "../../examples/cards/rules.ts";
import { game as flag } from "../../examples/flag/game.ts";
import { rulesOnPlayer } from "../../examples/flag/rules.ts";
import { game as quiz } from "../../examples/quiz/game.ts";
import { rules as skirmish } from "../../examples/skirmish/rules.ts";
import { hasChromium } from "../support/browser.ts";
import { eventually, follow, leaving, playing, press, useExamplePages, waiting } from "../support/example-pages.ts";
import { PHONE, expectToFitPhones, layoutFaults } from "../support/layout.ts";

const LONG_NAME = "Bartholomew with a very long name";
const inviteOf = (page) => page.getByRole("link", { name: "Invite", exact: true }).evaluate((link) => link.href);

describe.runIf(hasChromium)("the shell", () => {
  const { url, open, visit } = useExamplePages();
  const create = (game, options = {}) => leaving(createClient(url(), { name: "Rival" }).create(game, options));

  test("an invitation to flag asks for a name, and leads to a waiting room with teams that keeps the focus", async () => {
    const host = await open("/");
    await follow(host, "Invite friends");
    await waiting(host);
    const friend = await visit(await inviteOf(host));
    await friend.getByLabel("Your name").fill("Bo");
    await friend.keyboard.press("Enter");
    await press(friend, "Join red");
    await host.getByRole("listitem").filter({ hasText: "Bo" }).getByText("red").waitFor();

    const focused = () => host.evaluate("document.activeElement.textContent");
    await host.getByRole("button", { name: "Ready" }).focus();
    await press(friend, "Ready");
    await host.getByText("red · ready").waitFor();
    expect(await focused()).toBe("Ready");
    await host.keyboard.press("Enter");
    await eventually(focused).toBe("Not ready");

    // The name is asked for once.
    await friend.reload();
    await waiting(friend);
    await press(host, "Start");
    await playing(friend);
    const teams = () => friend.evaluate("match.roster.map(({ team, bot }) => (bot ? 'bot ' : '') + team)");
    await eventually(teams).toEqual(["red", "red", "bot blue", "bot blue"]);
  });

  test.each([
    ["flag", flag, {}],
    ["arena", arena, {}],
    ["cards", cards, {}],
    ["skirmish", skirmish, { options: { units: 8 } }],
    ["quiz", quiz, { options: { answerSeconds: 120 } }],
  ])("%s fits small phones, offers the dev tools, and keeps a closed tab's seat", async (name, game, options) => {
    const host = await create(game, { start: "host", ...options });
    const first = await visit(`/${name}/?code=${host.code}`, PHONE);
    await first.getByLabel("Your name").fill(LONG_NAME);
    await press(first, "Join");
    await waiting(first);
    await expectToFitPhones(first);
    await host.start();
    const seated = await playing(first);

    const [context, address] = [first.context(), first.url()];
    await first.close();
    const page = await context.newPage();
    const scripts = [];
    page.on("request", (request) => request.resourceType() === "script" && scripts.push(request.url()));
    await page.goto(address);
    await press(page, "Join");
    expect(await playing(page)).toEqual(seated);
    await expectToFitPhones(page);

    const before = scripts.length;
    await press(page, "Dev tools");
    await eventually(() => page.getByLabel("Round trip").textContent()).toMatch(/ ms$/);
    expect(scripts.length).toBe(before + 1);
    await press(page, "Disconnect 3 s");
    await page.locator(".bar").getByText("Lost the server").waitFor();
    await press(page, "Dev tools");
    await page.getByLabel("Round trip").waitFor({ state: "hidden" });
    expect(await layoutFaults(page)).toEqual([]);

    await follow(page, "Leave");
    await eventually(() => page.locator('nav [aria-current="true"]').getAttribute("href")).toBe(`#${name}`);
  });

  test("in the playground on a laptop, the dev tools leave the field free", async () => {
    const page = await open("/playground/?game=flag", { viewport: { width: 1366, height: 768 } });
    const frame = page.frameLocator("iframe").first();
    await press(frame, "Dev tools");
    const panel = await frame.locator("edgetick-devtools").boundingBox();
    const field = await frame.locator("main > canvas").boundingBox();
    expect(field.y + field.height).toBeLessThanOrEqual(panel.y);
    expect(field.height).toBeGreaterThan(360);
  });

  test("a spectator invites others to watch, reloads on the result, and follows the rematch", async () => {
    const host = await create(cards);
    const rival = await leaving(createClient(url()).join(cards, host.code));
    await host.start();
    // A match that takes no more players can still be watched.
    const first = await open(`/cards/?code=${host.code}`);
    await follow(first, "Watch it");
    await playing(first);
    const page = await visit(await inviteOf(first));
    expect(await playing(page)).toEqual({ code: host.code, seat: -1 });

    rival.leave();
    await page.getByRole("heading", { name: "Rival wins" }).waitFor();
    await page.reload();
    await page.getByRole("heading", { name: "Rival wins" }).waitFor();
    const next = await leaving(host.rematch());
    await press(page, "Watch the rematch");
    await page.waitForURL(`**/?watch=${next.code}`);
    await waiting(page);
  });

  test.each([
    ["skirmish", skirmish, { options: { units: 8 } }],
    ["cards", cards, {}],
  ])("in %s, a rival who leaves is named, and a double click on Rematch joins once", async (name, game, options) => {
    const rival = await create(game, options);
    const page = await open(`/${name}/?code=${rival.code}`);
    await waiting(page);
    await rival.start();
    await playing(page);
    rival.leave();
    await page.getByText("Rival has left").waitFor();
    await page.getByText("Everyone else has left.").waitFor();

    const joins = [];
    page.context().on("request", (request) => request.url().endsWith("/rematch") && joins.push(request));
    // These have no click count, as two presses of Enter have none.
    await page.getByRole("button", { name: "Rematch" }).evaluate((button) => (button.click(), button.click()));
    await waiting(page);
    // A slow double click's second half lands on whatever has come up.
    await page.getByRole("button", { name: "Start" }).dispatchEvent("click", { detail: 2 });
    await press(page, "Ready");
    await page.getByRole("button", { name: "Not ready" }).waitFor();
    expect([joins.length, await page.evaluate("match.status")]).toEqual([1, "waiting"]);
    expect(await page.evaluate("match.roster.length")).toBe(1);
  });

  test("a replay file finds its own game, opens on the deal, and ends on the result", async () => {
    const sim = simulate(cardsRules, { seed: 1 });
    const [ada, bo] = [await sim.join({ name: "Ada" }), await sim.join({ name: "Bo" })];
    await sim.until(ada.match.start());
    await sim.run(1000);
    bo.match.leave();
    await sim.run(1000);
    const carried = simulate(rulesOnPlayer, { options: { seconds: 1 } });
    await carried.join();
    await carried.run(5000);

    const page = await open("/");
    const choose = (replay) =>
      page.getByLabel("Replay file").setInputFiles({ name: "a.replay", mimeType: "", buffer: Buffer.from(replay) });
    await page.addInitScript(() => {
      const note = () => {
        if (document.querySelector(".table"))
          document.body.dataset.dealt ??= document.querySelectorAll(".fan .card").length;
      };
      new MutationObserver(note).observe(document, { childList: true, subtree: true });
    });
    await follow(page, "Open a replay file");
    await choose(sim.replay());
    await page.getByRole("heading", { name: "Ada wins" }).waitFor();
    expect(page.url()).toContain("/cards/replay");
    expect(await page.locator("body").getAttribute("data-dealt")).toBe("14");

    await page.goto(`${url()}/arena/replay.html`);
    await choose(carried.replay());
    await page.getByText("Red 0, blue 0.").waitFor();
    expect(page.url()).toMatch(/\/flag\/replay.*on=player/);
  });
});
