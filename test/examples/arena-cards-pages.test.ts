import { type Match, createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";
import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Arena, game as arena } from "../../examples/arena/game.ts";
import { rules as arenaRules } from "../../examples/arena/rules.ts";
import { fits, game as cards, rankOf, suitOf } from "../../examples/cards/game.ts";
import { hasChromium } from "../support/browser.ts";
import { builtExamples, filesLoadedBy } from "../support/example-bundles.ts";
import { eventually, leaving, playing, press, useExamplePages, waiting } from "../support/example-pages.ts";
import { PHONE, expectToFitPhones } from "../support/layout.ts";

const pages = useExamplePages();
const MARKUP = "<img src=x onerror=x()>";

/** Opens a page whose console errors fail the test. */
async function open(path: string, options?: Parameters<typeof pages.open>[1]) {
  const page = await pages.open("about:blank", options);
  const errors: string[] = [];
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  onTestFinished(() => expect(errors).toEqual([]));
  await page.goto(pages.url() + path);
  if (path.includes("?code=")) await press(page, "Join");
  return page;
}

test("the pages hold no rules and no server code, and the replay viewers hold the rules", async () => {
  const { metafile } = await builtExamples();
  const serverSideIn = (entry: string) =>
    filesLoadedBy(metafile, `examples/${entry}`).filter((path) => /rules\.ts|bot\.ts|src\/(match|worker)/.test(path));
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
    expect(await page.locator(".help").innerText()).toMatch(/^Drag anywhere to fly/);
    await eventually(() => page.tap("#rail").then(railed)).toBe(true);
    const { x, y, width, height } = (await page.locator("#aim").boundingBox())!;
    const touchPoints = [{ x: x + width / 2, y: y + height * 0.8 }];
    const screen = await page.context().newCDPSession(page);
    await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
    await eventually(() => firesDown(match)).toBe(true);
  });

  test("a click between two ticks fires and is heard, until the sound is muted, which is remembered", async () => {
    const page = await open("/arena/?create&start=host");
    await page.evaluate(() => {
      const start = Reflect.get(OscillatorNode.prototype, "start");
      OscillatorNode.prototype.start = function (when) {
        window.tones = [...(window.tones ?? []), this.type];
        Reflect.apply(start, this, [when]);
      };
    });
    await press(page, "Start");
    await playing(page);
    /** Presses and releases in one task, and says whether the server's ship then reloads. */
    const click = () =>
      page.evaluate(async () => {
        for (const [type, buttons] of [
          ["pointerdown", 1],
          ["pointerup", 0],
        ])
          document
            .querySelector("canvas")
            .dispatchEvent(
              new PointerEvent(type, { buttons, clientX: 999 * Math.random(), clientY: 999 * Math.random() }),
            );
        for (const until = match.tick + 30; match.tick < until; await new Promise(match.onSnapshot))
          if (match.confirmed.ships.of(match.seat).reload.blaster > 0) return true;
        return false;
      });
    // Bots are about, and a wreck cannot fire. So each is tried again.
    await eventually(click).toBe(true);
    await eventually(() => click().then(() => page.evaluate("window.tones"))).toContain("square");

    await press(page, "Mute");
    await page.evaluate("tones = []");
    for (let shots = 0; shots < 3; shots++) await eventually(click).toBe(true);
    expect(await page.evaluate("tones")).toEqual([]);
    await page.reload();
    await page.getByRole("button", { name: "Mute", pressed: true }).waitFor();
  });

  test("on a phone, the result has each pilot's kills, and the player's own row in sight", async () => {
    const host = await leaving(
      createClient(pages.url()).create(arena, { start: "host", options: { roundSeconds: 5 } }),
    );
    // They have nothing to their names either, and so put the page's row far down.
    for (let count = 0; count < 6; count++) await leaving(createClient(pages.url()).join(arena, host.code));
    const page = await open(`/arena/?code=${host.code}`, PHONE);
    await waiting(page);
    await host.start();
    await eventually(() => page.locator(".board li").first().textContent()).toBe("PilotKillsDeaths");
    const own = page.locator(".dialog ol .mine");
    expect(await own.textContent()).toMatch(/you · 0 kills · \d deaths?$/);
    const [row, list] = [await own.boundingBox(), await page.locator(".dialog ol").boundingBox()];
    expect(row.y + row.height).toBeLessThanOrEqual(list.y + list.height + 1);
    await expectToFitPhones(page);
  });

  test("the viewer counts down a respawn, and plays a replay file to its final scores, with names as text", async () => {
    const sim = simulate(arenaRules, { options: { roundSeconds: 10 } });
    const { match } = await sim.join({ name: MARKUP });
    let fall;
    match.on("kill", ({ victim }, { tick }) => (fall ??= { victim, tick }));
    await sim.run(10_500);
    const page = await open("/arena/replay.html");
    await page.setInputFiles("input", { name: "a.replay", mimeType: "", buffer: Buffer.from(sim.replay()) });
    await press(page, "Pause");
    await page.getByLabel("Position").fill(String(fall.tick + 20));
    for (let seat = 0; seat < fall.victim; seat++) await page.locator("canvas").dispatchEvent("click");
    await eventually(() => page.getByRole("timer").textContent()).toBe("Back in 2");
    for (let seat = fall.victim; seat < 12; seat++) await page.locator("canvas").dispatchEvent("click");
    await press(page, "Play");
    await page.getByLabel("Speed").selectOption("8");
    await eventually(() => page.textContent(".clock")).toBe("0:00");
    const best = Math.max(...[...sim.world.scores].map(({ kills }) => kills));
    expect(best).toBeGreaterThan(0);
    await eventually(() => page.locator(".board b").first().textContent()).toBe(String(best));
    expect(await page.textContent(".board .mine bdi")).toBe(MARKUP);
    expect(await page.locator(".dialog li").first().textContent()).toContain(`${best} kill`);
  });
});

describe.runIf(hasChromium)("cards in Chromium", () => {
  test("a double click makes one move, and a hand of fifteen still suits a thumb", async () => {
    const rival = await leaving(createClient(pages.url()).create(cards));
    const page = await open(`/cards/?code=${rival.code}`, PHONE);
    await waiting(page);
    // This rival answers at once, so it is the page's turn again before a second click.
    rival.onSnapshot(
      () => rival.status === "playing" && rival.confirmed.turn === 0 && rival.command("draw").catch(() => {}),
    );
    await rival.start();
    const deck = page.locator('.deck[aria-disabled="false"]');
    const cardsHeld = () => page.locator(".own .card").count();
    for (let held = 8; held <= 15; held++) {
      await deck.dispatchEvent("click", { detail: 1 });
      await eventually(cardsHeld).toBe(held);
      await deck.dispatchEvent("click", { detail: 2 });
    }
    await expectToFitPhones(page);
    expect(rival.confirmed.hands.of(1).count).toBe(15);
  });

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
