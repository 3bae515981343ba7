// If one of these fails, a change has broken matches or replays that are already stored. See docs/formats.md.
import { readFileSync } from "node:fs";
import { playReplay } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { rowKey } from "../../src/core/formats/rows.ts";
import { decodeStored, encodeStored } from "../../src/core/formats/stored-match.ts";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { fixtureRules } from "../fixtures/matches/game.ts";
import { largeRules } from "../fixtures/matches/large-game.ts";
import { encodeStoredV1 } from "../support/format-1.ts";
import { plain } from "../support/tag.ts";
import { host, stored } from "./support.ts";

/** The same matches were recorded in both formats. Their states are small, so the two hashes are equal. */
const MATCHES = [
  { mode: "realtime", fingerprint: 465056848, hash: 1230171567, ticks: 158, purses: [23, 55] },
  { mode: "lockstep", fingerprint: 592206547, hash: 2814579476, ticks: 158, purses: [39, 63] },
  { mode: "turns", fingerprint: 2845072768, hash: 374640501, ticks: 38, purses: [23, 55] },
];
const FIXTURES = [1, 2].flatMap((format) => MATCHES.map((match) => ({ format, ...match })));
/** Just after the fixtures' last write, on the simulator's clock. */
const RECORDED_AT_MS = 30_000;

const read = (name) => new Uint8Array(readFileSync(new URL(`../fixtures/matches/${name}`, import.meta.url)));

describe.each(FIXTURES)(
  "format version $format in $mode mode",
  ({ format, mode, fingerprint, hash, ticks, purses }) => {
    const rules = [fixtureRules(mode, 1), fixtureRules(mode, 2)];

    function restored(withRules) {
      const sim = host(withRules);
      sim.object.crash();
      sim.object.rows.clear();
      sim.object.rows.set(rowKey(2, 0), read(`${mode}-${format}.segment`));
      sim.clock.nowMs = RECORDED_AT_MS;
      return sim;
    }

    test("the fingerprint, the state's hash and the bytes are what they were", () => {
      const { segment, room } = decodeStored(read(`${mode}-${format}.segment`));
      expect([rules[1].game.layout.fingerprint, segment.definition.fingerprint]).toEqual([fingerprint, fingerprint]);
      expect([segment.hashVersion, hashState(segment.state, format)]).toEqual([format, hash]);
      expect((format === 1 ? encodeStoredV1 : encodeStored)(segment, room)).toEqual(read(`${mode}-${format}.segment`));
    });

    test("a match that is made today stores the same keys, so a new one cannot slip in without a new version", async () => {
      const sim = host(rules[1], { options: { goal: 5 } });
      await sim.join();
      // `registry` is an optional key of version 2. A match without it is one that no index has heard of.
      const keysOf = ({ segment, room: { registry: _, ...room } }) =>
        [segment, segment.definition, segment.constants, segment.state, room, room.init, room.seats[0]].map((part) =>
          Object.keys(part).sort(),
        );
      const [today] = sim.object.lastSegmentRows.values();
      expect(keysOf(decodeStored(today))).toEqual(keysOf(decodeStored(read(`${mode}-${format}.segment`))));
    });

    test.each([2, 3])("the stored match opens under version %i of its game, and plays to its end", async (version) => {
      const sim = restored(fixtureRules(mode, version));
      expect(stored(sim).migrated).toBe(version === 3);
      const [zoe, li] = [await sim.join(), await sim.join()];
      expect(li.match.roster.map(({ name, team }) => `${name} ${team}`)).toEqual(["Zoë red", "李 blue"]);
      expect([li.match.options, li.match.confirmed.counts]).toEqual([{ goal: 5 }, { hi: 1, "héllo 👋": 1 }]);
      const { wide } = sim.world;
      // The stored match had players connected, so its overdue timer waits 10 s for them.
      await sim.run(mode === "turns" ? 12_000 : 2000);
      expect(sim.world.wide).toBeLessThan(wide);
      await sim.until(zoe.match.command("say", { text: "end" }));
      await sim.run(100);
      expect(sim.neighbours.reports[0].players.map(({ name }) => name)).toEqual(["Zoë", "李", "Cy"]);
    });

    test("the replay verifies", () => {
      expect(verifyReplay(rules, read(`${mode}-${format}.replay`))).toEqual({ ok: true, ticks });
    });

    test("the replay plays from its first tick to the world that it ended on", () => {
      const player = playReplay(rules, read(`${mode}-${format}.replay`));
      const said = [];
      player.on("said", ({ text }) => said.push(text));
      for (let nowMs = 0; !player.paused; nowMs += 500) player.view(nowMs);
      const { players, leader } = plain(player.view(0));
      expect([said, leader, players.map(({ purse }) => purse)]).toEqual([["héllo 👋", "hi", "end"], 2, purses]);
      expect(player.result.ranks.map(({ name }) => name)).toEqual(["李", "Zoë"]);
    });
  },
);

describe("a large state in format version 2", () => {
  test("its segment and keyframe open, its hashes are what they were, and it plays to its end", async () => {
    const sim = host(largeRules(2));
    sim.object.crash();
    sim.object.rows.clear();
    sim.object.rows.set(rowKey(4, 0), read("large-2.segment"));
    sim.object.rows.set(rowKey(2, 0, "keyframe:"), read("large-2.keyframe"));
    sim.clock.nowMs = 51_000;
    const { state } = stored(sim).simulation;
    expect([state.tick, hashState(state, 1), hashState(state, 2)]).toEqual([99, 3046046538, 2690891412]);
    const { match } = await sim.join();
    await sim.until(match.command("end"));
    expect([match.result.outcome, match.confirmed.trees.size, match.confirmed.tiles[400]]).toEqual([
      "finished",
      2500,
      10,
    ]);
  });

  test("its replay verifies, and seeks", () => {
    const rules = [largeRules(1), largeRules(2)];
    expect(verifyReplay(rules, read("large-2.replay"))).toEqual({ ok: true, ticks: 102 });
    const player = playReplay(rules, read("large-2.replay"));
    player.pause();
    const grown = [95, 10, 55].map(
      (tick) => (player.seek(tick), [...player.view(0).trees].filter(({ age }) => age).length),
    );
    expect(grown).toEqual([47, 4, 27]);
  });
});
