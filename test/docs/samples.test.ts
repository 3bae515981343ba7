// Runs the games of README.md and the tutorial, from the pages' own blocks.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import { build } from "esbuild";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { sampleErrors } from "../../scripts/docs/samples.ts";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { startWorkerd } from "../worker/workerd.ts";
import { blockWith, filesOf, projectOf, stepsOf } from "./pages.ts";

const TUTORIAL = "docs/tutorial.md";
const PATIENCE = { timeout: 20_000 };

function project(files) {
  const folder = projectOf(files);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Serves the folder's worker.ts from workerd, and seats two players in its game. */
async function twoPlayersOf(folder) {
  const { outputFiles } = await build({
    entryPoints: [join(folder, "worker.ts")],
    alias: ENTRY_POINTS,
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:workers"],
  });
  const workerd = await startWorkerd({ source: outputFiles[0].text });
  const matches = [];
  onTestFinished(async () => {
    for (const match of matches) match.leave();
    await workerd.close();
  });
  const { game } = await import(join(folder, "game.ts"));
  while (matches.length < 2) matches.push(await createClient(workerd.url).quickPlay(game));
  return matches;
}

describe("the tutorial", async () => {
  const steps = stepsOf(TUTORIAL);
  const folder = project({
    ...filesOf(TUTORIAL),
    "src/worker.ts": readFileSync(join(ROOT, "templates/common/src/worker.ts"), "utf8"),
  });

  test("its steps add up to the whole game that it lists", () => {
    expect(steps).toHaveLength(6);
    expect(steps.at(-1)).toEqual(filesOf(TUTORIAL));
  });

  const listings = steps.flatMap((files) => ["game", "rules", "main"].map((name) => files[`src/${name}.ts`]));
  const root = project({ "steps.md": listings.map((code) => `\`\`\`ts\n${code}\`\`\`\n`).join("\n") });
  test("its game compiles after every step", () => {
    expect(sampleErrors(root, ["steps.md"])).toEqual([]);
  });

  test("its Worker serves a match, in which a trap is hidden and works", async () => {
    const [ada, bob] = await twoPlayersOf(join(folder, "src"));
    await ada.command("bury");
    const trapIn = (match) => match.confirmed.players.of(ada.seat).trap;
    expect([trapIn(ada), trapIn(bob)]).toEqual([{ x: 55, y: 40 }, undefined]);
    bob.setInput({ move: { x: -1, y: 0 } });
    await expect.poll(() => trapIn(ada), PATIENCE).toBeNull();
  });

  // The page's own tests join this suite.
  await import(join(folder, "src/game.test.ts"));
});

describe("README.md's game", async () => {
  const folder = project({
    ...filesOf("README.md"),
    "game.test.ts": blockWith("docs/testing.md", `from "vitest"`),
    "cost.ts": blockWith("docs/deploying.md", "estimateCost"),
  });

  test("its Worker serves a match, in which one player sees the other move", async () => {
    const [ada, bob] = await twoPlayersOf(folder);
    ada.setInput({ move: { x: 1, y: 0 } });
    await expect.poll(() => bob.view().players.of(ada.seat)?.x, PATIENCE).toBeGreaterThan(420);
    expect(bob.confirmed.coins.size).toBe(1);
  });

  test("the cost sample prices ten minutes of it at a little over an awake object's floor", async () => {
    const log = vi.spyOn(console, "log").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await import(join(folder, "cost.ts"));
    const [usage, dollarsPerMatchHour, freeHoursPerDay] = log.mock.calls[0];
    expect(usage.awakeMs).toBeGreaterThanOrEqual(600_000);
    expect(dollarsPerMatchHour).toBeGreaterThan(0.00576);
    expect(dollarsPerMatchHour).toBeLessThan(0.012);
    expect(freeHoursPerDay).toBeGreaterThan(12);
  });

  await import(join(folder, "game.test.ts"));
});

describe("docs/backend.md's game", async () => {
  const folder = project(filesOf("docs/backend.md"));

  // The page's own test joins this suite. test/worker/backend.test.ts runs its Worker.
  await import(join(folder, "game.test.ts"));
});
