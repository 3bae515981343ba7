// If one of these fails, a change has broken matches or replays that are already stored. See docs/formats.md.
import { readFileSync } from "node:fs";
import { playReplay } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { rowKey } from "../../src/core/formats/rows.ts";
import { decodeStored, encodeStored } from "../../src/core/formats/segment.ts";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { fixtureRules } from "../fixtures/matches/game.ts";
import { plain } from "../support/tag.ts";
import { host, stored } from "./support.ts";

const VERSION_1 = [
  { mode: "realtime", fingerprint: 465056848, hash: 1230171567, ticks: 158, purses: [23, 55] },
  { mode: "lockstep", fingerprint: 592206547, hash: 2814579476, ticks: 158, purses: [39, 63] },
  { mode: "turns", fingerprint: 2845072768, hash: 374640501, ticks: 38, purses: [23, 55] },
];
/** Just after the fixtures' last write, on the simulator's clock. */
const RECORDED_AT_MS = 30_000;

const read = (name) => new Uint8Array(readFileSync(new URL(`../fixtures/matches/${name}`, import.meta.url)));

describe.each(VERSION_1)("format version 1 in $mode mode", ({ mode, fingerprint, hash, ticks, purses }) => {
  const rules = [fixtureRules(mode, 1), fixtureRules(mode, 2)];

  function restored(withRules) {
    const sim = host(withRules);
    sim.object.crash();
    sim.object.rows.clear();
    sim.object.rows.set(rowKey(2, 0), read(`${mode}-1.segment`));
    sim.clock.nowMs = RECORDED_AT_MS;
    return sim;
  }

  test("the fingerprint, the state's hash and the bytes are what they were", () => {
    const { segment, room } = decodeStored(read(`${mode}-1.segment`));
    expect([rules[1].game.layout.fingerprint, segment.definition.fingerprint]).toEqual([fingerprint, fingerprint]);
    expect(hashState(segment.state)).toBe(hash);
    expect(encodeStored(segment, room)).toEqual(read(`${mode}-1.segment`));
  });

  test("a match that is made today stores the same keys, so a new one cannot slip in without a new version", async () => {
    const sim = host(rules[1], { options: { goal: 5 } });
    await sim.join();
    const keysOf = ({ segment, room }) =>
      [segment, segment.definition, segment.constants, segment.state, room, room.init, room.seats[0]].map((part) =>
        Object.keys(part).sort(),
      );
    const [today] = sim.object.lastSegmentRows.values();
    expect(keysOf(decodeStored(today))).toEqual(keysOf(decodeStored(read(`${mode}-1.segment`))));
  });

  test.each([2, 3])("the stored match opens under version %i of its game, and plays to its end", async (version) => {
    const sim = restored(fixtureRules(mode, version));
    expect(stored(sim).migrated).toBe(version === 3);
    const [zoe, li] = [await sim.join(), await sim.join()];
    expect(li.match.roster.map(({ name, team }) => `${name} ${team}`)).toEqual(["Zoë red", "李 blue"]);
    expect([li.match.options, li.match.confirmed.counts]).toEqual([{ goal: 5 }, { hi: 1, "héllo 👋": 1 }]);
    const { wide } = sim.world;
    await sim.run(2000);
    expect(sim.world.wide).toBeLessThan(wide);
    await sim.until(zoe.match.command("say", { text: "end" }));
    await sim.run(100);
    expect(sim.object.reports[0].players.map(({ name }) => name)).toEqual(["Zoë", "李", "Cy"]);
  });

  test("the replay verifies", () => {
    expect(verifyReplay(rules, read(`${mode}-1.replay`))).toEqual({ ok: true, ticks });
  });

  test("the replay plays from its first tick to the world that it ended on", () => {
    const player = playReplay(rules, read(`${mode}-1.replay`));
    const said = [];
    player.on("said", ({ text }) => said.push(text));
    for (let nowMs = 0; !player.paused; nowMs += 500) player.view(nowMs);
    const { players, leader } = plain(player.view(0));
    expect([said, leader, players.map(({ purse }) => purse)]).toEqual([["héllo 👋", "hi", "end"], 2, purses]);
    expect(player.result.ranks.map(({ name }) => name)).toEqual(["李", "Zoë"]);
  });
});
