import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { estimateCost, simulate } from "edgetick/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { randomValue } from "../../src/cli/load/random-value.ts";
import { projectUsage } from "../../src/cli/load/usage.ts";
import { Stream, withConveniences } from "../../src/core/random.ts";
import { STRICT, pack } from "../../src/core/schema/pack.ts";
import { edgetick } from "../support/command.ts";
import { type ExampleServer, startExampleServer } from "../support/example-server.ts";
import { tagRules } from "../support/tag.ts";
import { everything, fourInARow } from "./games/rules.ts";

const GAMES = join(import.meta.dirname, "games");
let server: ExampleServer;

beforeAll(async () => {
  server = await startExampleServer(GAMES);
});
afterAll(() => server.close());

const load = (url: string, line: string) => edgetick(GAMES, "load", url, "--rules", ...line.split(" "));

async function report(line: string) {
  const { status, stdout, stderr } = await load(server.url, `rules.ts --json --seconds 3 --game ${line}`);
  expect(stderr).toMatch(/\d\/3 s: \d\/\d bots seated/);
  return { status, ...JSON.parse(stdout) };
}

test.concurrent.each(["coins", "sumo"])("the rules' bot plays %s, and the run is measured", async (game) => {
  const run = await report(`${game} --players 4 --per-match 2`);
  expect(run).toMatchObject({ status: 0, whyRandom: null, joins: { count: 4 }, matches: { made: 2, started: 2 } });
  expect(run.snapshotGapMs).toMatchObject({ expected: 33.3, p50: expect.any(Number) });
  expect(run.perPlayerSecond.bytesDown).toBeGreaterThan(0);
  expect(run.perPlayerSecond.messagesUp).toBeGreaterThan(0);
  expect(run.cost.dollarsPerMatchHour).toBeGreaterThan(0.005);
});

test.concurrent("with no bot, the host starts the match and random commands play it", async () => {
  const run = await report("everything --players 2 --rate 5");
  expect(run).toMatchObject({ status: 0, whyRandom: "the rules have no bot", snapshotGapMs: null });
  expect(run.matches.finished).toBeGreaterThan(0);
});

test.concurrent("a bot plays sealed rounds", async () => {
  const run = await report("duel --players 2 --rate 5");
  expect(run).toMatchObject({ status: 0, whyRandom: null, commands: { refused: 0 } });
  expect(run.matches.finished).toBeGreaterThan(0);
});

test.concurrent("a bot that needs hidden state gives way to random input, and the report says so", async () => {
  expect(await report("peeking --players 2")).toMatchObject({
    status: 0,
    whyRandom: expect.stringContaining("length"),
  });
});

test.concurrent("a match that ends on a rule's error fails the run", async () => {
  const { status, stdout } = await load(server.url, "rules.ts --game broken --players 1 --seconds 2");
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Lost +\d rule_error/m);
});

test("a server that is down gets one clear message", async () => {
  const stopped = createServer().listen(0, "127.0.0.1");
  await once(stopped, "listening");
  const url = `http://127.0.0.1:${(stopped.address() as AddressInfo).port}`;
  // It keeps the port, so that nothing else can be listening there, and hangs up on every caller.
  stopped.on("connection", (socket) => socket.destroy());
  const outcome = await load(url, "rules.ts --game coins");
  stopped.close();
  expect(outcome).toEqual({
    status: 4,
    stdout: "",
    stderr: `error: No edgetick server answered at ${url}. Check the address, and that the server is running (npm start).\n`,
  });
});

test("a module with several games asks which", async () => {
  expect(await load(server.url, "rules.ts")).toMatchObject({ status: 2, stderr: expect.stringContaining("--game") });
});

test("random values are valid for every kind of field", () => {
  const stream = new Stream([1]);
  const random = withConveniences(() => stream.fraction());
  const { type } = everything.game.layout.commands[0]!;
  const values = Array.from({ length: 500 }, () => randomValue(type, random, { seats: [0, 1], ids: [0, 7] }));
  expect(new Set(values.map((value) => JSON.stringify(pack(type, value, STRICT)))).size).toBe(500);
});

function projectedOverBilled(game, { usage, tick }) {
  const projected = projectUsage(game, { matchMs: usage.elapsedMs, matchTicks: tick, messagesUp: usage.messagesIn });
  return estimateCost(projected).dollarsPerMatchHour / estimateCost(usage).dollarsPerMatchHour;
}

test("a ticking match's projected cost is within 5% of what the simulator bills", async () => {
  const rules = tagRules();
  const sim = simulate(rules);
  await sim.join();
  await sim.run(120_000);
  expect(projectedOverBilled(rules.game, sim)).toBeCloseTo(1, 1);
});

test("a turn-based match's projected cost is within 25% of what the simulator bills", async () => {
  const sim = simulate(fourInARow);
  const players = [await sim.join(), await sim.join()];
  for (const [turn, column] of [..."010101101010232323323232"].entries()) {
    await sim.until(players[turn % 2]!.match.command("drop", { column: Number(column) }));
    await sim.run(1000);
  }
  const ratio = projectedOverBilled(fourInARow.game, sim);
  expect(Math.abs(ratio - 1)).toBeLessThan(0.25);
});
