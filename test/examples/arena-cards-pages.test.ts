import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Match, createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";
import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Arena, game as arena } from "../../examples/arena/game.ts";
import { rules as arenaRules } from "../../examples/arena/rules.ts";
import { fits, game as cards, rankOf, suitOf } from "../../examples/cards/game.ts";
import { buildExamples } from "../../scripts/build-examples.ts";
import { hasChromium } from "../support/browser.ts";
import { eventually, useExamplePages } from "../support/example-pages.ts";

const pages = useExamplePages();
const MARKUP = "<img src=x onerror=x()>";

/** Opens a page whose console errors fail the test. */
async function open(path: string, options?: Parameters<typeof pages.open>[1]) {
  const page = await pages.open("about:blank", options);
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  onTestFinished(() => expect(errors).toEqual([]));
  await page.goto(pages.url() + path);
  return page;
}

test("the pages hold no rules and no server code, and the replay viewers hold the rules", async () => {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-pages-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const outputs = Object.values((await buildExamples(folder)).outputs);
  const serverSideIn = (entry: string) =>
    Object.entries(outputs.find(({ entryPoint }) => entryPoint === `examples/${entry}`)!.inputs)
      .filter(([path, { bytesInOutput }]) => bytesInOutput > 0 && /rules\.ts|bot\.ts|src\/(match|worker)/.test(path))
      .map(([path]) => path);
  expect([...serverSideIn("arena/main.ts"), ...serverSideIn("cards/main.tsx")]).toEqual([]);
  expect(serverSideIn("arena/replay.ts")).toContain("examples/arena/rules.ts");
  expect(serverSideIn("cards/replay.tsx")).toContain("examples/cards/rules.ts");
});

describe.runIf(hasChromium)("arena in Chromium", () => {
  /** Watches the page's match from Node, to see what its input did on the server. */
  async function watch(page: Page) {
    await page.locator(".board .mine").waitFor();
    const match = await createClient(pages.url()).watch(arena, new URL(page.url()).searchParams.get("code")!);
    onTestFinished(() => match.leave());
    const beams: number[] = [];
    match.on("beam", ({ seat }) => beams.push(seat));
    return { match, railed: () => beams.includes(0) };
  }
  const firesDown = ({ confirmed }: Match<Arena>) =>
    [...confirmed.bullets].some(({ owner, heading }) => owner === 0 && Math.abs(heading - Math.PI / 2) < 0.2);

  test("keys and the mouse fly, aim and fire", async () => {
    const page = await open("/arena/?create");
    const { match, railed } = await watch(page);
    const { x } = match.confirmed.ships.of(0)!;
    await page.keyboard.down("d");
    await eventually(() => match.confirmed.ships.of(0)!.x).not.toBe(x);
    await page.mouse.move(320, 450);
    await page.mouse.down();
    await eventually(() => firesDown(match)).toBe(true);
    await page.mouse.up();
    await eventually(() => page.mouse.click(320, 450, { button: "right" }).then(railed)).toBe(true);
  });

  test("on a phone, the pad aims and fires and the button fires the rail", async () => {
    const page = await open("/arena/?create", {
      viewport: { width: 360, height: 640 },
      hasTouch: true,
      isMobile: true,
    });
    const { match, railed } = await watch(page);
    await eventually(() => page.tap("#rail").then(railed)).toBe(true);
    const { x, y, width, height } = (await page.locator("#aim").boundingBox())!;
    const touchPoints = [{ x: x + width / 2, y: y + height * 0.8 }];
    const screen = await page.context().newCDPSession(page);
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
    await eventually(() => firesDown(match)).toBe(true);
  });

  test("the viewer plays a replay file to its final scores, with names as text", async () => {
    const sim = simulate(arenaRules, { options: { roundSeconds: 10 } });
    await sim.join({ name: MARKUP });
    await sim.run(10_500);
    const page = await open("/arena/replay.html");
    await page.setInputFiles("input", { name: "a.replay", mimeType: "", buffer: Buffer.from(sim.replay()) });
    await page.getByLabel("Speed").selectOption("8");
    await eventually(() => page.textContent(".clock")).toBe("0:00");
    const best = Math.max(...[...sim.world.scores].map(({ kills }) => kills));
    expect(best).toBeGreaterThan(0);
    await eventually(() => page.locator(".board b").first().textContent()).toBe(String(best));
    expect(await page.textContent(".board .mine bdi")).toBe(MARKUP);
  });
});

describe.runIf(hasChromium)("cards in Chromium", () => {
  test("a page plays on after a reload, wins when its rival leaves, and sees both hands in the replay", async () => {
    const rival = await createClient(pages.url(), { name: MARKUP }).create(cards);
    onTestFinished(() => rival.leave());
    const page = await open(`/cards/?code=${rival.code}`);
    await page.getByText("Waiting room").waitFor();
    await rival.start();
    await page.getByRole("timer").waitFor();
    await page.reload();
    await eventually(() => page.locator(".near .card:not(.back)").count()).toBe(7);
    expect(await page.locator(".others .card.back").count()).toBe(7);
    expect(await page.textContent(".others bdi")).toBe(MARKUP);

    // Too few moves for either to play all seven cards.
    for (let moves = 0; moves < 6; moves++) {
      const { confirmed } = rival;
      const card = confirmed.hands.of(0)!.cards!.find((one) => fits(one, confirmed));
      if (confirmed.turn === 0) await (card === undefined ? rival.command("draw") : rival.command("play", { card }));
      else {
        // After a queen it is the page's turn again, so it must have drawn the last move before it makes the next.
        await page.locator(`.pile [aria-label="${rankOf(confirmed.top)} of ${suitOf(confirmed.top)}"]`).waitFor();
        await page.locator(".deck", { hasText: `Draw${confirmed.deckCount} left` }).waitFor();
        const choice = page.locator(".playable").first();
        const isWild = (await choice.getAttribute("aria-label"))?.startsWith("8 ");
        await choice.dispatchEvent("click");
        if (isWild) await page.getByRole("button", { name: "hearts", exact: true }).click();
      }
      await expect
        .poll(() => rival.confirmed.deadline !== confirmed.deadline, { timeout: 20_000, interval: 5 })
        .toBe(true);
    }
    rival.leave();
    await page.getByText("You win!").waitFor();

    await page.getByRole("link", { name: "Watch the replay" }).click();
    await page.locator(".others .card:not(.back)").first().waitFor();
    expect(await page.locator(".near .card:not(.back)").count()).toBeGreaterThan(0);
  });
});
