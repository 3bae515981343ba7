import { simulate } from "edgetick/testing";
import { build } from "esbuild";
import { describe, expect, test } from "vitest";
import { featuresOf } from "../../client/devtools/features.ts";
import { controlsOf } from "../../client/devtools/tune.ts";
import { rules as cards } from "../../examples/cards/rules.ts";
import { rules as skirmish } from "../../examples/skirmish/rules.ts";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { hasChromium } from "../support/browser.ts";
import { eventually, playing, useExamplePages } from "../support/example-pages.ts";
import { RIGHT, tagRules } from "../support/tag.ts";

async function shaped() {
  const sim = simulate(tagRules(), { seed: 1 });
  const { match } = await sim.join({ rttMs: 40 });
  const statuses = [];
  match.onStatus((status) => statuses.push(status));
  await sim.run(1000);
  return { sim, match, statuses, controls: controlsOf(match) };
}

test("added latency shows in the round trip, and restoring takes it away", async () => {
  const { sim, match, controls } = await shaped();
  await controls.tune("latency", 300);
  await sim.run(10_000);
  expect(match.stats.rttMs).toBeCloseTo(340, -1);
  await controls.tune("latency", 0);
  await sim.run(10_000);
  expect(match.stats.rttMs).toBeCloseTo(40, -1);
});

test.each([
  ["turns", cards],
  ["lockstep", skirmish],
])("added latency delays a request in %s mode too", async (_mode, rules) => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 40 });
  async function answerMs(ready) {
    await sim.run(3000);
    const askedAt = sim.now;
    await sim.until(match.setReady(ready));
    return sim.now - askedAt;
  }
  const before = await answerMs(true);
  await controlsOf(match).tune("latency", 400);
  expect((await answerMs(false)) - before).toBeCloseTo(400, -2);
});

test("changing the latency never reorders or loses a message, and never reconnects", async () => {
  const { sim, match, controls, statuses } = await shaped();
  const sent = [];
  const heard = [];
  match.on("heard", ({ text }) => heard.push(text));
  match.setInput(RIGHT);
  for (let step = 0; step < 40; step++) {
    await controls.tune("latency", step % 2 ? 0 : 600);
    sent.push(String(step));
    void match.command("say", { text: String(step) });
    await sim.run(70);
  }
  await sim.run(3000);
  expect(heard).toEqual(sent);
  expect(statuses).toEqual([]);
});

test("a stall holds both directions and then delivers, on the same socket", async () => {
  const { sim, match, controls, statuses } = await shaped();
  await controls.tune("stall", 1000);
  await sim.run(400);
  const { tick } = match;
  void match.command("say", { text: "held" });
  await sim.run(500);
  expect([match.tick, sim.world.said, match.status]).toEqual([tick, [], "playing"]);
  await sim.run(700);
  expect(match.confirmed.said).toEqual(["held"]);
  expect(statuses).toEqual([]);
});

test("input that a stall holds up comes too late for the ticks that predicted it, and the field is named", async () => {
  const { sim, match, controls } = await shaped();
  expect(match.stats).toMatchObject({ corrections: 0, mispredicted: null });
  await controls.tune("stall", 1000);
  match.setInput(RIGHT);
  await sim.run(2000);
  expect(match.stats.corrections).toBeGreaterThan(0);
  expect(match.stats.mispredicted).toBe("players[1].x");
});

test("a disconnect lasts as long as it was asked to", async () => {
  const { sim, match, controls } = await shaped();
  await controls.tune("disconnect", 3000);
  await sim.run(2900);
  expect(match.status).toBe("reconnecting");
  await sim.run(1300);
  expect(match.status).toBe("playing");
});

test.each([
  ["a realtime player", tagRules(), 0, true, true],
  ["a spectator", tagRules(), -1, false, true],
  ["a game with no predicted code", tagRules({ control: undefined, move: undefined }), 0, false, true],
  ["a game with only physics", tagRules({ control: undefined, move: undefined, physics() {} }), 0, true, true],
  ["lockstep", tagRules({ mode: "lockstep" }), 0, false, true],
  ["rollback", tagRules({ mode: "lockstep", lockstep: { rollback: true } }), 0, true, true],
  ["a turn-based game", cards, 0, false, false],
])("the panel knows what applies to %s", (_name, { game }, seat, predicts, interpolates) => {
  expect(featuresOf(game, seat)).toEqual({ predicts, interpolates });
});

test("the dev tools add nothing to a bundle that leaves them out", async () => {
  async function bundle(code: string) {
    const contents = `import { createClient } from "edgetick/client"; const client = createClient("/"); ${code}`;
    const { outputFiles } = await build({
      stdin: { contents, resolveDir: ROOT },
      alias: ENTRY_POINTS,
      define: { DEV: "false" },
      bundle: true,
      minifySyntax: true,
      minifyWhitespace: true,
      format: "esm",
      write: false,
    });
    return outputFiles[0].text;
  }
  const imported = `import { mountDevtools } from "edgetick/devtools";`;
  const without = await bundle("");
  expect(without).not.toContain("edgetick-devtools");
  expect(await bundle(`${imported} if (DEV) mountDevtools(client);`)).toHaveLength(without.length);
  expect(await bundle(`${imported} mountDevtools(client);`)).toContain("edgetick-devtools");
});

describe.runIf(hasChromium)("the panel", () => {
  const { open } = useExamplePages();

  test("it measures flag's match, adds latency, switches prediction off, inspects the state and disconnects", async () => {
    const page = await open("/flag/?create");
    await playing(page);
    const read = async (name) => (await page.getByLabel(name, { exact: true }).textContent())!;
    const figure = async (name) => Number.parseFloat(await read(name));
    await page.getByText("Dev tools").click();
    await eventually(() => figure("Bytes down")).toBeGreaterThan(0);

    await page.getByText("Confirmed state").click();
    await page.getByLabel("Filter the state").pressSequentially("players[1]");
    await eventually(() => page.locator("pre").textContent()).toMatch(/^players\[1\] \{"owner":0,"x":180,[^\n]*$/);

    await page.getByLabel("Latency to add").fill("400");
    await eventually(() => figure("Round trip")).toBeGreaterThan(350);

    /** How far ahead of the server's last word this player is drawn. */
    const lead = () => page.evaluate<number>("match.view().players.of(0).y - match.confirmed.players.of(0).y");
    await page.evaluate("match.setInput({ move: { x: 0, y: 0.1 } })");
    await eventually(lead).toBeGreaterThan(4);
    await page.getByLabel("Predict", { exact: true }).uncheck();
    await eventually(lead).toBeLessThan(0);
    await page.getByLabel("Interpolate", { exact: true }).uncheck();
    await eventually(lead).toBe(0);
    await page.getByLabel("Predict", { exact: true }).check();
    // Prediction resumes with the next snapshot, which a stall would hold up.
    await eventually(lead).toBeGreaterThan(4);

    // A busy machine can sleep through a stall, so each try has its own.
    let y = 1;
    async function turnRoundInAStall() {
      y = -y;
      const tick = await page.getByRole("button", { name: "Stall" }).evaluate((stall: HTMLElement, towards) => {
        const match = Reflect.get(window, "match");
        stall.click();
        match.setInput({ move: { x: 0, y: towards } });
        return match.tick;
      }, y);
      await page.waitForFunction(`match.tick > ${tick + 45}`);
      return read("Last mispredicted");
    }
    await eventually(turnRoundInAStall).toMatch(/^players\[1\]\.[xy]$/);
    expect(await figure("Corrections")).toBeGreaterThan(0);

    await page.getByRole("button", { name: "Disconnect" }).click();
    await page.getByText("Lost the server").waitFor();
  });

  test("in an idle match of cards it shows only what applies, and follows latency and an outage", async () => {
    const page = (await open("/playground/?game=cards")).frameLocator("iframe").first();
    await page.getByText("Dev tools").click();
    await page.getByLabel("Round trip").waitFor();
    const names = page.locator("edgetick-devtools").locator(".row > span, label");
    expect(await names.allTextContents()).toEqual([
      "Round trip",
      "Bytes down",
      "Bytes up",
      "Status",
      "Topology",
      "Added latency",
      "Added loss",
    ]);
    const roundTrip = () => page.getByLabel("Round trip").textContent();
    await page.getByLabel("Latency to add").fill("400");
    await eventually(async () => Number.parseFloat(await roundTrip())).toBeGreaterThan(390);
    await page.getByRole("button", { name: "Disconnect" }).click();
    await eventually(roundTrip).toBe("no link");
    await eventually(roundTrip).toMatch(/ ms$/);
  });

  test("in the playground it controls skirmish's match, which runs in a Web Worker", async () => {
    const page = await open("/playground/?game=skirmish");
    const frame = page.frameLocator("iframe").first();
    await frame.getByText("Dev tools").click();
    await frame.getByRole("button", { name: "Disconnect" }).click();
    await frame.getByText("Lost the server").waitFor();
  });

  test("the ghost switch makes flag draw the server's position", async () => {
    const page = await open("/flag/?create");
    await playing(page);
    await page.evaluate(() => {
      const { prototype } = CanvasRenderingContext2D;
      const stroke = Reflect.get(prototype, "stroke");
      prototype.stroke = function () {
        // Only a ghost is drawn in translucent white.
        if ((this.strokeStyle as string).startsWith("rgba(255, 255, 255")) document.body.dataset.ghost = "drawn";
        Reflect.apply(stroke, this, []);
      };
    });
    const ghost = () => page.locator("body").getAttribute("data-ghost");
    await page.getByText("Dev tools").click();
    expect(await ghost()).toBeNull();
    await page.getByLabel("Ghost").check();
    await eventually(ghost).toBe("drawn");
  });
});
