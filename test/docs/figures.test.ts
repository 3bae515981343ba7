// Numbers that the docs copy from the code, work out from it, or repeat from a benchmark's table.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineGame, defineRules, t } from "edgetick";
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { estimateCost, simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { TELEMETRY_SHARDS } from "../../src/admin/services.ts";
import { ERROR_SPREAD_MS } from "../../src/admin/telemetry.ts";
import { heapBytes } from "../../src/core/codec/value-size.ts";
import { EventLog, MAX_EVENT_LOG_BYTES } from "../../src/match/replication/event-log.ts";
import { MATCHMAKING, REGISTRY } from "../../src/runtime/cost.ts";
import { host } from "../match/support.ts";
import { advance, started } from "../rapier/bare.ts";
import { pit } from "../rapier/games.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const numberOf = (text) => Number(text.replace(/[^\d.]/g, ""));
const rounded = (value, digits) => Number(value.toPrecision(digits));

/** The numbers that a page has where the phrase has `#`. */
function stated(page, phrase) {
  const pattern = phrase.replace(/[$.()[\]]/g, "\\$&").replaceAll("#", "(\\d[\\d,]*(?:\\.\\d+)?)");
  const found = new RegExp(pattern).exec(read(page).replace(/\s+/g, " "));
  if (!found) throw new Error(`${page} no longer says "${phrase}".`);
  return found.slice(1).map(numberOf);
}

/** One column of a section's first table in docs/performance.md, from the rows that start as `rows` says. */
function measured(section, column, rows) {
  const [, table] = read("docs/performance.md").split(`<!-- bench:${section} -->`)[1].split("\n\n");
  const [head, ...lines] = table.replace(/ +/g, " ").split("\n");
  const place = head.split("| ").findIndex((name) => name.trim() === column);
  return lines.filter((line) => rows.test(line.slice(2))).map((line) => numberOf(line.split("| ")[place]));
}

const rulesOf = (state, hooks) => defineRules(defineGame({ name: "figures", seats: { min: 1, max: 1 }, state }), hooks);

async function bytesATick(state, hooks) {
  const sim = simulate(rulesOf(state, hooks));
  const { link } = await sim.join();
  await sim.run(200);
  const [bytes, tick] = [link.bytesDown, sim.tick];
  await sim.run(500);
  return (link.bytesDown - bytes) / (sim.tick - tick);
}

test("the table of matchmaking's cost has the counts that estimateCost prices", () => {
  const [, section] = read("docs/deploying.md").split(/^### (?:The cost of matchmaking|Estimating.*)$/m);
  const rows = section.match(/(\| +\d+ ){4}(?=\|$)/gm).map((row) => row.match(/\d+/g).map(Number));
  const priced = [MATCHMAKING.perMatch, MATCHMAKING.perJoin, REGISTRY.perJoin, REGISTRY.perUpdate];
  expect(rows).toEqual(priced.map((use) => [use.workerRequests, use.objectRequests, use.rowsRead, use.rowsWritten]));
});

test("the docs name the tarball that npm pack writes", () => {
  const pages = globSync(["README.md", "docs/**/*.md"], { cwd: ROOT });
  const named = pages.flatMap((page) => read(page).match(/edgetick-\S+\.tgz/g) ?? []);
  expect(new Set(named)).toEqual(new Set([`edgetick-${JSON.parse(read("package.json")).version}.tgz`]));
});

test("the prices of matchmaking and of an object that stays awake are estimateCost's", () => {
  const hour = { alarms: 0, rowsWritten: 0, messagesIn: 0, awakeMs: 0, elapsedMs: 3_600_000 };
  const price = (usage, digits) => rounded(estimateCost({ ...hour, ...usage }).dollarsPerMatchHour, digits);
  const [two, eight] = [price({ matches: 1, joins: 2 }, 1), price({ matches: 1, joins: 8 }, 2)];
  const phrase = "about $# for a match of two players, and $# for eight. An update costs about $#";
  expect(stated("docs/deploying.md", phrase)).toEqual([two, eight, price({ indexUpdates: 1 }, 1)]);
  expect(stated("README.md", "and [$#]")).toEqual([eight]);
  expect(stated("docs/deploying.md", "stays awake costs $# an hour")).toEqual([price({ awakeMs: 3_600_000 }, 3)]);
});

test("the README's figures are those of the benchmarks' tables", () => {
  const rangeOf = (values) => [Math.min(...values), Math.max(...values)];
  const sizes = measured("sizes", "Smaller than Colyseus", /^(arena|crowd|scatter|football) \|/);
  expect(stated("README.md", "# to # times smaller")).toEqual(rangeOf(sizes));
  const [own, theirs] = measured("bundle", "Gzipped (KB)", /^(edgetick \||Colyseus)/);
  expect(stated("README.md", "# KB; Colyseus with prediction is # KB")).toEqual([own, Math.round(theirs)]);
  const [onEdge] = measured("cost", "A match-hour", /^Lease/);
  expect(stated("README.md", "About $# a match-hour, and")).toEqual([rounded(onEdge, 2)]);
  const [onPage] = stated("docs/performance.md", "A match-hour of eight players costs $#");
  expect(stated("README.md", "on a player's page \\| About $#")).toEqual([rounded(onPage, 1)]);
  const cpu = rangeOf(measured("cpu", "edgetick takes", /\| Colyseus/)).map((ratio) => Math.round(ratio * 10) / 10);
  expect(stated("README.md", "# to # times Colyseus's")).toEqual(cpu);
});

test("a changed byte of t.bytes, and a block of them, cost what the API's page says", async () => {
  const changing = (places) =>
    bytesATick(
      { terrain: t.bytes(65_536) },
      {
        setup: (world) => void (world.terrain = new Uint8Array(65_536)),
        step(world, { random }) {
          for (let count = 0; count < places; count++) world.terrain[random.int(0, 65_535)] = random.int(1, 255);
        },
      },
    );
  const [none, one, many] = [await changing(0), await changing(1), await changing(1000)];
  const range = [Math.floor((many - none) / 1000), Math.ceil(one - none)];
  expect(stated("docs/api.md", "at # to # bytes for each place")).toEqual(range);
  const blockBytes = heapBytes(Array.from({ length: 256 }, () => 0));
  expect(stated("docs/api.md", "A block takes about # KB")).toEqual([rounded(blockBytes / 1000, 1)]);
});

test("a teleport adds what the netcode page says", async () => {
  const hopping = (teleports) =>
    bytesATick(
      { frogs: t.table({ x: t.int(0, 1000) }) },
      {
        setup: (world) => void Array.from({ length: 100 }, () => world.frogs.spawn({})),
        step(world) {
          for (const frog of world.frogs) if (++frog.x && teleports) world.frogs.teleport(frog);
        },
      },
    );
  const added = ((await hopping(true)) - (await hopping(false))) / 100;
  expect(stated("docs/netcode.md", "It adds about # bytes")).toEqual([Math.round(added)]);
});

test("the default maxRewindMs covers the round trip that the netcode page says", async () => {
  const [rttMs] = stated("docs/netcode.md", "allows a round trip of about # ms");
  const [maxRewindMs] = stated("docs/netcode.md", "`maxRewindMs`, # by default");
  const sim = host(rulesOf({}, {}));
  const { match } = await sim.join({ rttMs, jitterMs: 10 });
  for (let frame = 0; frame < 200; frame++) await sim.run(16).then(() => match.view());
  const { connections, room } = sim.object.match.inside;
  const lagMs = (connections.of(room.seats[0]).inputs.viewLag * 1000) / 30;
  expect(lagMs).toBeGreaterThan(maxRewindMs - 100);
  expect(lagMs).toBeLessThan(maxRewindMs);
});

test.each([flat, solid])("a body in a pile of $dimensions dimensions saves as the limits say", (space) => {
  const [least, most] = stated("docs/limits.md", "a body in a pile takes # to # KB");
  const simulation = started(pit(space, {}, { step() {} }));
  const { boxes } = advance(simulation, 120);
  const kilobytes = simulation.state.engine.bytes.length / boxes.size / 1000;
  expect(kilobytes).toBeGreaterThan(least);
  expect(kilobytes).toBeLessThan(most);
});

test("the event log holds as many events of two numbers as the limits say", () => {
  const log = new EventLog();
  const events = Array.from({ length: 40 }, () => ({ payload: [1, 2], cause: { seat: -1 } }));
  log.addEvents(1, 0, events, []);
  const held = (events.length * MAX_EVENT_LOG_BYTES) / log.bytes;
  expect(stated("docs/limits.md", "about # small ones")).toEqual([rounded(held, 1)]);
});

test("the rate of error reports when every match throws follows from the shards and the spread", () => {
  const [matches] = stated("docs/performance.md", "multiplies one match by #");
  const seconds = ERROR_SPREAD_MS / 1000;
  const rate = rounded(matches / TELEMETRY_SHARDS / seconds, 2);
  expect(stated("docs/operating.md", "spread over # s, at about # a second")).toEqual([seconds, rate]);
});
