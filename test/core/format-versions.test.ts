import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { encodeTree, readTree } from "../../src/core/codec/tree.ts";
import { readFormat, unwrap, wrap } from "../../src/core/formats/envelope.ts";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { rowKey } from "../../src/core/formats/rows.ts";
import { encodeChunk } from "../../src/core/formats/segment.ts";
import { decodeStored, encodeStored } from "../../src/core/formats/stored-match.ts";
import { checkpointFromV1, checkpointToV1 } from "../../src/core/protocol/lockstep/checkpoint.ts";
import { stateFromV1, stateToV1 } from "../../src/core/protocol/v1-conversions.ts";
import { encodeStoredV1 } from "../support/format-1.ts";

const fixture = (name) => new Uint8Array(readFileSync(join(ROOT, "test/fixtures/matches", name)));
const errorLike = (code, message) => expect.objectContaining({ code, message: expect.stringContaining(message) });

describe("a format with two versions", () => {
  const format = {
    magic: "TEST",
    version: 2,
    readers: { 1: (input) => ({ score: readTree(input), bonus: 0 }), 2: (input) => readTree(input) },
    noun: "score",
    errorCode: "bad_score",
  };

  test("writes the newest, and unwrapping gives the version with the content", () => {
    const content = encodeTree({ score: 3, bonus: 1 });
    expect(unwrap(format, wrap(format, content))).toEqual({ version: 2, content });
  });

  test("reads each version with its own reader", () => {
    expect(readFormat(format, wrap({ ...format, version: 1 }, encodeTree(3)))).toEqual({ score: 3, bonus: 0 });
    expect(readFormat(format, wrap(format, encodeTree({ score: 3, bonus: 1 })))).toEqual({ score: 3, bonus: 1 });
  });

  test("gives its own error for content that the reader cannot read", () => {
    const empty = wrap(format, new Uint8Array());
    expect(() => readFormat(format, empty)).toThrow(errorLike("bad_score", "The score is corrupt."));
  });
});

test.each([
  ["ETSG", "realtime-1.segment", decodeStored, "cannot_open"],
  ["ETRP", "realtime-1.replay", decodeReplay, "bad_replay"],
])(
  "%s opens in version 1, and is refused in version 0 or 3 although its checksum is right",
  (magic, name, decode, code) => {
    const inVersion = (version) => wrap({ magic, version }, fixture(name).slice(9, -4));
    expect(decode(inVersion(1))).toEqual(decode(fixture(name)));
    expect(() => decode(inVersion(0))).toThrow(errorLike(code, "there is no format version 0"));
    expect(() => decode(inVersion(3))).toThrow(errorLike(code, "format version 3, which is newer"));
  },
);

test.each(["realtime", "lockstep", "turns"])("a released %s replay is written back byte for byte", (mode) => {
  const segments = decodeReplay(fixture(`${mode}-1.replay`));
  for (const encode of [encodeStoredV1, encodeStored]) {
    const rows = new Map(segments.map((segment, number) => [rowKey(number, 0), encode(segment, {})]));
    expect(replayFromRows(rows, 1)).toEqual(fixture(`${mode}-1.replay`));
    expect(decodeReplay(replayFromRows(rows, 2))).toEqual(segments);
  }
});

describe("in-memory data with every part filled in, and its keys in the released order", () => {
  const stored = decodeStored(fixture("realtime-1.segment"));
  const { definition, constants } = stored.segment;
  const result = {
    outcome: "finished",
    reason: "Won.",
    ranks: [{ seat: 0, name: "Zoë", team: "red", bot: false, rank: 1 }],
  };
  const round = {
    round: 1,
    command: 0,
    seats: [0],
    span: 9,
    due: 20,
    revealing: true,
    commits: [[0, "ab"]],
    reveals: [[0, "cd", [1]]],
  };
  const state = { ...stored.segment.state, rounds: [round], result };
  const record = {
    elapsed: 1,
    leaves: [2],
    roster: state.roster,
    start: false,
    commands: [[0, 0, ["hi"]]],
    inputs: [[0, null, 1, 0]],
    rewinds: [],
  };
  const tree = {
    definition,
    constants,
    startTick: 4,
    start: { ...state, tick: 4 },
    state,
    failure: { message: "Oh.", record },
    result,
  };
  const segment = { ...tree, hashVersion: 1, chunks: [] };
  const skipped = [{ kind: 0, tick: 5, origin: 4, value: ["hi"], source: "[0]" }];
  const history = [{ tick: state.tick, frame: state.frame }];
  const checkpoint = { constants, state, history, evidence: { tick: 3, state, records: [record] }, skipped };

  /** As a later release might hold it: every object has one more field, and its keys are in another order. */
  function grown(value) {
    if (Array.isArray(value)) return value.map(grown);
    if (!value || typeof value !== "object" || value === definition) return value;
    const entries = Object.entries(value).map(([key, part]) => [key, grown(part)]);
    return { added: 1, ...Object.fromEntries(entries.reverse()) };
  }

  test("is stored as the release stored it, which was as a plain tree, and is read back", () => {
    const bytes = encodeStoredV1(segment, stored.room);
    const plain = encodeTree(tree).slice(0, -1);
    expect(bytes.slice(9, 9 + plain.length)).toEqual(plain);
    expect(decodeStored(bytes).segment).toEqual(segment);
    expect(decodeStored(encodeStored(segment, stored.room))).toEqual({ segment, room: stored.room });
  });

  test("is sent in a checkpoint as the release sent it, and is read back", () => {
    const released = [constants, { ...state, frame: null }, checkpoint.evidence, skipped];
    expect(encodeTree(checkpointToV1(checkpoint))).toEqual(encodeTree(released));
    expect(checkpointFromV1(checkpointToV1(checkpoint), history)).toEqual(checkpoint);
  });

  test("gives the same bytes when it gains fields", () => {
    for (const encode of [encodeStoredV1, encodeStored])
      expect(encode(grown(segment), stored.room)).toEqual(encode(segment, stored.room));
    expect(encodeChunk([[grown(record), 7]])).toEqual(encodeChunk([[record, 7]]));
    expect(encodeTree(checkpointToV1(grown(checkpoint)))).toEqual(encodeTree(checkpointToV1(checkpoint)));
  });

  test("shares its frame with its stored form", () => {
    expect(stateFromV1(stateToV1(state)).frame).toBe(state.frame);
  });
});
