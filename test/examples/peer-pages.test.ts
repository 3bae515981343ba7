// Flag on a player's page and Skirmish as a mesh, in Chromium over real data channels.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, playing } from "../support/example-pages.ts";
import { hasNetwork, useNetwork } from "../support/network/pages.ts";

/** Small, since Chromium draws in software here. */
const SMALL = { viewport: { width: 560, height: 480 } };
/** Drawing at full rate would starve a busy machine's pages, and a slow page gives its match to the edge. */
const DRAW_SELDOM = "requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 500)";

const click = (page, name, role = "link") => page.getByRole(role, { name, exact: true }).click();
const placeOn = (page) => eventually(() => page.getByTitle("Where the match runs").textContent());

describe.runIf(hasNetwork)("the examples over direct links", () => {
  const { open } = useNetwork(1, (network) =>
    network.serve(join(import.meta.dirname, "../support/example-server.ts"), "startExampleServer"),
  );

  /** Makes a match from the front page, brings a friend by its invite link, and starts. */
  async function invite(game, place) {
    const [host, friend] = await Promise.all([0, 1].map(() => open(0, `/#${game}`, SMALL)));
    for (const page of [host, friend]) await page.addInitScript(DRAW_SELDOM);
    await host.getByLabel("Your name").fill("Ada");
    await click(host, place);
    await host.locator("#ranked").waitFor({ state: "hidden" });
    await click(host, "Invite friends");
    // As if they had never seen the front page.
    await friend.evaluate("sessionStorage.clear()");
    await friend.goto(await host.getByRole("link", { name: "Invite", exact: true }).evaluate((link) => link.href));
    await click(friend, "Join", "button");
    await friend.getByRole("heading", { name: "Waiting room" }).waitFor();
    await click(host, "Start", "button");
    return [host, friend];
  }

  test("flag runs on a player, whom the dev tools can end, and plays on when the next one's tab closes", async () => {
    const pages = await invite("flag", "On a player");
    for (const page of pages) {
      await playing(page);
      await page.getByText("Dev tools").click();
    }
    // A busy machine may have moved the match already, so the pages say which of them has it.
    const duties = () => Promise.all(pages.map((page) => page.getByLabel("This page").textContent()));
    await eventually(duties).toEqual(expect.arrayContaining(["authority", "standby"]));
    const [first, second] = (await duties())[0] === "authority" ? pages : pages.toReversed();
    const { seat } = await playing(second);
    await placeOn(first).toBe("On you");
    await placeOn(second).toMatch(/^On (Ada|Guest)/);

    await first.getByLabel("Loss to add").fill("5");
    await click(first, "Authority leaves", "button");
    await eventually(() => first.getByLabel("Topology").textContent()).toBe(`player, seat ${seat}`);
    await placeOn(second).toBe("On you");

    await second.close();
    await placeOn(first).toBe("On you");
    const tick = await first.evaluate("match.tick");
    await first.waitForFunction(`match.tick > ${tick + 30}`);
    expect(first.url()).toMatch(/\/flag\/\?on=player&code=\w+$/);
  });

  test("skirmish plays as a mesh, and its rematch and replay keep that choice", async () => {
    const [host, friend] = await invite("skirmish", "As a mesh");
    for (const page of [host, friend]) await placeOn(page).toBe("Mesh");
    await click(friend, "All", "button");
    await friend.mouse.click(280, 240);
    await host.waitForFunction(
      "[...match.confirmed.units].some(({ owner, order }) => owner === 1 && order === 'attack')",
    );

    await click(friend, "Leave");
    await host.getByRole("heading", { name: "You win!" }).waitFor();
    const replay = await host.getByRole("link", { name: "Watch the replay" }).evaluate((link) => link.href);
    await click(host, "Rematch", "button");
    await host.getByRole("heading", { name: "Waiting room" }).waitFor();
    expect(host.url()).toMatch(/\?on=mesh&code=\w+$/);
    await host.goto(replay);
    await eventually(async () => Number(await host.getByLabel("Position").inputValue())).toBeGreaterThan(5);
  });
});
