import { readFileSync } from "node:fs";
import { defineGame, defineRules } from "edgetick";
import { simulate } from "edgetick/testing";
import { beforeAll, expect, test } from "vitest";
import { edgetick } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";
import { counter } from "./games/counter.ts";

/** An author's modules, in a folder with no edgetick of its own, and in styles that Node alone would refuse. */
const MODULES = {
  "counter.ts": readFileSync(new URL("games/counter.ts", import.meta.url)),
  "v1.ts": `import { counter } from "./counter.ts"; export const rules = counter(1, 1);`,
  "v2.ts": `import { counter } from "./counter"; enum Step { Two = 2 } export default counter(2, Step.Two);`,
  "changed.js": `import { counter } from "./counter.js"; export const all = [counter(1, 1), counter(2, 3)];`,
  "empty.ts": "export const rules = {};",
  "worker.ts": `import "edgetick/server";`,
};

let replay: Uint8Array;

beforeAll(async () => {
  const sim = simulate(counter(1, 1));
  const ada = await sim.join({ name: "Ada" });
  await sim.until(ada.match.command("wave"));
  await sim.restart(counter(2, 2));
  await ada.rejoin();
  await sim.run(10_000);
  replay = sim.replay();
});

function run(line: string, bytes = replay) {
  return edgetick(folderWith({ ...MODULES, "match.replay": bytes }), "replay", ...line.split(" "));
}

test("a replay verifies with the rules of each of its versions", async () => {
  expect(await run("verify --rules v1.ts --rules v2.ts match.replay")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^OK: all \d\d ticks agree/),
  });
});

test("rules that have changed exit with 1, and name the field", async () => {
  const { status, stdout } = await run("verify match.replay --json --rules changed.js");
  expect(status).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, field: "count" });
});

test.each([
  ["verify match.replay --rules v2.ts", "needs the rules of counter version 1"],
  ["verify match.replay --rules gone.ts", "There is no gone.ts"],
  ["verify match.replay --rules empty.ts", "empty.ts exports no rules"],
  ["verify match.replay --rules worker.ts", "Name the module that calls defineRules"],
  ["inspect gone.replay", "Could not read gone.replay"],
  ["inspect v1.ts", "not in edgetick's format"],
])("`replay %s` exits with 3 and says why", async (line, why) => {
  expect(await run(line)).toMatchObject({ status: 3, stderr: expect.stringContaining(why) });
});

test("inspect needs no rules to tell the versions, options, players and result", async () => {
  expect(JSON.parse((await run("inspect match.replay --json")).stdout)).toMatchObject({
    game: "counter",
    bytes: replay.length,
    versions: [{ version: 1, fromTick: 0 }, { version: 2 }],
    options: { goal: 90 },
    players: [{ seat: 0, name: "Ada", bot: false, leftAtTick: null }],
    commands: { wave: 1 },
    result: { outcome: "finished", reason: "Counted." },
  });
});

test("a replay's text cannot drive the terminal", async () => {
  const game = defineGame({ name: "shout", seats: { min: 1, max: 1 }, state: {} });
  const sim = simulate(
    defineRules(game, {
      step(_world, ctx) {
        ctx.end({ reason: "\u001b[2J" });
      },
    }),
  );
  await sim.join();
  await sim.run(1000);
  const { stdout } = await run("inspect match.replay", sim.replay());
  expect(stdout).toContain("finished: \\u001b[2J");
  expect(stdout).not.toContain("\u001b");
});
