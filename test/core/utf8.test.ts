import { defineRules, playReplay } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BitReader, BitWriter } from "../../src/core/codec/bits.ts";
import { decodeWtf8, encodeWtf8, writeWtf8 } from "../../src/core/codec/wtf8.ts";
import { encodeHello } from "../../src/core/protocol/client-codec.ts";
import { decodeHello } from "../../src/core/protocol/server-codec.ts";
import { MAX_REASON_LENGTH } from "../../src/core/simulation/ranks.ts";
import { tagGame } from "../support/tag.ts";

test("well-formed text has TextEncoder's bytes, and is read back", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "binary" }), async (text) => {
      expect(encodeWtf8(text)).toEqual([...new TextEncoder().encode(text)]);
      expect(decodeWtf8(new TextEncoder().encode(text))).toBe(text);
    }),
    { seed: 1 },
  );
});

test("text of any length is read back exactly, with its lone surrogates and byte order marks", async () => {
  const unit = fc.constantFrom("a", "é", "퀴", "😀", "\ufeff", "\ud83d");
  const texts = fc
    .tuple(unit, fc.nat(100), fc.string({ unit }))
    .map(([first, count, rest]) => first.repeat(count) + rest);
  await fc.assert(
    fc.property(texts, (text) => {
      expect(decodeWtf8(Uint8Array.from(encodeWtf8(text)))).toBe(text);
    }),
    { seed: 1 },
  );
});

test.each([
  ["a lone high surrogate", "\ud83d", [0xed, 0xa0, 0xbd]],
  ["a lone low surrogate", "\ude00", [0xed, 0xb8, 0x80]],
  ["a leading byte order mark", "\ufeffa", [0xef, 0xbb, 0xbf, 0x61]],
])("%s keeps its released bytes, which TextDecoder would not read back", (_, text, bytes) => {
  expect(encodeWtf8(text)).toEqual(bytes);
  expect(decodeWtf8(Uint8Array.from(bytes))).toBe(text);
  expect(new TextDecoder().decode(Uint8Array.from(bytes))).not.toBe(text);
});

test("a slice that ends in half an emoji has the same bytes after the engine has optimised the coder", () => {
  const endings = new Set();
  for (let run = 0; run < 5000; run++) {
    // A whole pair too, so that the optimised code handles pairs itself.
    encodeWtf8(`é😀${run}`);
    const cut = `${"x".repeat(499)}😀${run}`.slice(0, 500);
    endings.add(encodeWtf8(cut).slice(499).join());
  }
  expect([...endings]).toEqual([[0xed, 0xa0, 0xbd].join()]);
});

test("a replay verifies when the length limit has cut its result's reason in the middle of an emoji", async () => {
  const start = "x".repeat(MAX_REASON_LENGTH - 1);
  const rules = defineRules(tagGame(), { step: (_, ctx) => ctx.end({ reason: `${start}😀` }) });
  const sim = simulate(rules);
  await sim.join();
  await sim.run(1000);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  expect(playReplay(rules, sim.replay()).result.reason).toBe(`${start}\ud83d`);
});

test("a hello is well-formed UTF-8 whatever its stream holds, since JSON escapes a lone surrogate", () => {
  const hello = { protocol: 1, game: "tag", version: 1, fingerprint: 7, token: "t", stream: "é😀\ud83d" };
  expect(encodeHello(hello).subarray(1)).toEqual(new TextEncoder().encode(JSON.stringify(hello)));
  expect(decodeHello(encodeHello(hello))).toEqual(hello);
});

test("a hello may begin with a byte order mark", () => {
  const hello = { protocol: 1, token: "t", stream: "s" };
  const [kind, ...json] = encodeHello(hello);
  expect(decodeHello(Uint8Array.of(kind, 0xef, 0xbb, 0xbf, ...json))).toEqual(hello);
});

test("a field's text keeps a leading byte order mark", () => {
  const out = new BitWriter();
  out.text("\ufeffa");
  expect(new BitReader(out.finish()).text()).toBe("\ufeffa");
});

test("a tree's text has the bits of a field's", async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.string({ unit: "binary-ascii" }), fc.string({ unit: "binary" })), async (text) => {
      const [tree, field] = [new BitWriter(), new BitWriter()];
      writeWtf8(tree, text);
      field.text(text);
      expect(tree.finish()).toEqual(field.finish());
    }),
    { seed: 1 },
  );
});
