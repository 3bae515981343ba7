// The first release recorded these matches. A difference is a change to what pages in the wild get, or to what is stored.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as current from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test, vi } from "vitest";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { openStored } from "../../src/match/persistence/opening.ts";
import { WriteScheduler } from "../../src/match/persistence/write-scheduler.ts";
import { Recovery } from "../../src/match/room/recovery.ts";
import { Seat } from "../../src/match/room/seat.ts";
import * as released from "../fixtures/release-1/client.js";
import { offering } from "../support/capabilities.ts";
import { goldenRules } from "./game.ts";
import { contentOf, parseLine, refusedIn, splitReveals } from "./line-content.ts";
import { SCENARIOS, goldenFile, playScenario } from "./scenario.ts";

// Three of the release's faults are put back here, since mending them moves every later message: it showed a change to the
// secret before storing it, welcomed a player back before storing that, and ran a turn's timer at once after a crash.
// mixed-clients.test.ts plays without them.
vi.spyOn(Seat.prototype, "isStoredAsConnected", "get").mockImplementation(function () {
  return this.isArrivalStored;
});
vi.spyOn(WriteScheduler.prototype, "commit").mockImplementation(() => {});
vi.spyOn(Recovery.prototype, "postpone").mockImplementation((timerMs) => timerMs);

/** Here the release lost a reveal with a link. Today it comes with the next welcome, and nothing else differs. */
const REGAINED_REVEAL = { variant: "turns", seed: 1, line: 330, round: 2 };

describe.each(SCENARIOS)("$variant, seed $seed", (scenario) => {
  const golden = gunzipSync(readFileSync(goldenFile(scenario)))
    .toString()
    .split("\n");
  const rules = [1, 2].map((version) => goldenRules(current, scenario.variant, version));

  test("every row that the release stored opens, and its replay verifies", () => {
    const rows = new Map();
    for (const { what, name, bytes } of golden.map(parseLine).filter((line) => line.what === "stored")) {
      rows.set(name, bytes);
      expect(openStored(rules[1], rows, 0).room.init.code, `${what} ${name}`).toBeTypeOf("string");
    }
    const verdict = verifyReplay(rules, parseLine(golden.at(-1)).bytes);
    expect(verdict).toEqual({ ok: true, ticks: expect.any(Number) });
    expect(replayFromRows(rows, 1)).toEqual(parseLine(golden.at(-1)).bytes);
    expect(verifyReplay(rules, replayFromRows(rows, 2))).toEqual(verdict);
  });

  test.each([
    // mixed-clients.test.ts compares this run with one in which the capabilities are agreed.
    ["no capabilities in today's", { ...current, openMatch: offering() }],
    ["the released", released],
  ])("with %s client, what is sent and what is stored are the release's", async (_, library) => {
    const { lines, replay, players } = await playScenario(scenario, library);
    lines.push(`0 replay file ${Buffer.from(replay).toString("base64")}`);
    const { game } = rules[0];
    const refused = refusedIn(rules, parseLine(golden.at(-1)).bytes);
    golden.forEach((line, index) => {
      const { variant, seed, line: regainedAt, round } = REGAINED_REVEAL;
      if (scenario.variant === variant && scenario.seed === seed && index === regainedAt)
        expect(splitReveals(game, lines[index])).toEqual([[round], line]);
      else if (line !== lines[index])
        expect(contentOf(game, lines[index]), `line ${index}`).toEqual(contentOf(game, line, refused));
    });
    expect(lines).toHaveLength(golden.length);
    expect(players.map(({ match }) => match.result.reason)).toEqual(["Said so.", "Said so."]);
  });
});
