// Replays with changed bits and a good checksum. Each reader gives an answer or a documented error, and none hangs.
import { readFileSync } from "node:fs";
import { playReplay } from "edgetick";
import { checkDeterminism, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { describeReplay } from "../../src/cli/replay/inspect.ts";
import { BitWriter } from "../../src/core/codec/bits.ts";
import { peek, wrap } from "../../src/core/formats/envelope.ts";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { writeSegmentV1 } from "../../src/core/formats/segment-codec.ts";
import { encodeChunk } from "../../src/core/formats/segment.ts";
import { Stream } from "../../src/core/math/random.ts";
import { MODES, fixtureRules } from "../fixtures/matches/game.ts";

const MUTANTS = 150;
const fixture = (name) => new Uint8Array(readFileSync(new URL(`../fixtures/matches/${name}.replay`, import.meta.url)));

function readersOf(rules) {
  return {
    verify: (bytes) => verifyReplay(rules, bytes),
    determinism: (bytes) => checkDeterminism(rules, bytes),
    inspect: (bytes) => JSON.stringify(describeReplay(bytes)),
    play(bytes) {
      const player = playReplay(rules, bytes);
      for (const share of [0.9, 0.3, 1, 0]) {
        player.seek(share * player.lastTick);
        JSON.stringify([player.view(0), player.view(700), player.roster, player.options, player.time]);
      }
    },
  };
}

test.each(MODES.flatMap((mode) => [1, 2].map((format) => [mode, format])))(
  "a %s replay in format %i",
  (mode, format) => {
    const readers = readersOf([1, 2].map((version) => fixtureRules(mode, version)));
    const { version, content } = peek(fixture(`${mode}-${format}`));
    const random = new Stream([format, MODES.indexOf(mode)]);
    const below = (count) => random.word() % count;
    const [codes, faults] = [new Set(), []];
    for (let mutant = 0; mutant < MUTANTS; mutant++) {
      const changed = content.slice(0, -4);
      for (let edits = 1 + below(2); edits > 0; edits--)
        changed[below(changed.length)] ^= below(4) ? 1 << below(8) : 1 + below(255);
      const bytes = wrap({ magic: "ETRP", version }, below(20) ? changed : changed.subarray(0, below(changed.length)));
      for (const [name, read] of Object.entries(readers)) {
        try {
          read(bytes);
        } catch (error) {
          codes.add(error.code);
          // A record can be well formed and still make a rule throw, as when its command is from an empty seat.
          if (!["bad_replay", "wrong_rules", "rule_error"].includes(error.code))
            faults.push(`${mutant} ${name} ${error.stack}`);
        }
      }
    }
    expect(faults).toEqual([]);
    expect(codes).toContain("bad_replay");
  },
);

test.each([
  ["an input for a seat that would take gigabytes", { elapsed: 1, inputs: [[2 ** 31, null, 0, 0]] }],
  ["a command that the game lacks", { elapsed: 1, commands: [[0, 99, []]] }],
  ["a seat that is no number", { elapsed: 1, leaves: ["all"] }],
])("%s is a bad replay to every reader", (_, record) => {
  const [first] = decodeReplay(fixture("realtime-1"));
  const out = new BitWriter();
  out.list([{ ...first, chunks: [encodeChunk([[record, 0]])] }], (segment) => writeSegmentV1(out, segment));
  const bytes = wrap({ magic: "ETRP", version: 1 }, out.finish());
  for (const read of Object.values(readersOf(fixtureRules("realtime", 1))))
    expect(() => read(bytes)).toThrow(expect.objectContaining({ code: "bad_replay" }));
});
