import { createCipheriv } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Stream, chachaBlock, withConveniences } from "../../src/core/math/random.ts";

const wordsOf = (hex) => [...new Uint32Array(Uint8Array.from(Buffer.from(hex, "hex")).buffer)];
const hexOf = (words) => Buffer.from(Uint32Array.from(words).buffer).toString("hex");
const COUNTING_KEY = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

describe("the generator is ChaCha20", () => {
  test("its block is that of RFC 8439, section 2.3.2", () => {
    expect(hexOf(chachaBlock(wordsOf(COUNTING_KEY), [1, ...wordsOf("000000090000004a00000000")]))).toBe(
      "10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e" +
        "d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e",
    );
  });

  test("its stream is vectors 1 and 2 of RFC 8439, appendix A.1", () => {
    const stream = new Stream([]);
    expect(hexOf(Array.from({ length: 32 }, () => stream.word()))).toBe(
      "76b8e0ada0f13d90405d6ae55386bd28bdd219b8a08ded1aa836efcc8b770dc7" +
        "da41597c5157488d7724e03fb8d84a376a43b8f41518a11cc387b669b2ee6586" +
        "9f07e7be5551387a98ba977c732d080dcb0f29a048e3656912c6533e32ee7aed" +
        "29b721769ce64e43d57133b074d839d531ed1f28510afb45ace10a1f4b794d6f",
    );
  });

  test("it agrees with Node's cipher, and goes on from any position", () => {
    const nonce = "0badc0de12345678fedcba98";
    const cipher = createCipheriv("chacha20", Buffer.from(COUNTING_KEY, "hex"), Buffer.from(`00000000${nonce}`, "hex"));
    const expected = wordsOf(cipher.update(Buffer.alloc(4000)).toString("hex"));
    const stream = new Stream(wordsOf(COUNTING_KEY), wordsOf(nonce));
    expect(expected.map(() => stream.word())).toEqual(expected);
    stream.position = 37;
    expect(stream.word()).toBe(expected[37]);
  });
});

describe("its conveniences", () => {
  const stream = new Stream([1]);
  const random = withConveniences(() => stream.fraction());

  function expectEven(draw, outcomes) {
    const counts = {};
    for (let draws = 0; draws < 1000 * outcomes.length; draws++) {
      const outcome = draw();
      counts[outcome] = (counts[outcome] ?? 0) + 1;
    }
    expect(Object.keys(counts).sort()).toEqual(outcomes.map(String).sort());
    // Four standard deviations.
    for (const count of Object.values(counts)) expect(Math.abs(count - 1000)).toBeLessThan(125);
  }

  test("give each outcome its fair share", () => {
    expectEven(() => Math.floor(random() * 4), [0, 1, 2, 3]);
    expectEven(() => random.int(-2, 2), [-2, -1, 0, 1, 2]);
    expectEven(() => Math.floor(random.range(-1, 2)), [-1, 0, 1]);
    expectEven(() => random.pick(["a", "b", "c"]), ["a", "b", "c"]);
    expectEven(() => random.shuffle([1, 2, 3]).join(""), [123, 132, 213, 231, 312, 321]);
  });

  test("stay within their bounds at the ends of the generator's range", () => {
    const [least, most] = [0, 1 - 2 ** -53].map((fraction) => withConveniences(() => fraction));
    expect([least.int(3, 9), most.int(3, 9), least.range(3, 9), most.pick([1, 2, 3])]).toEqual([3, 9, 3, 3]);
  });

  test("shuffle in place, and refuse to pick from nothing", () => {
    const deck = [1, 2, 3];
    expect(random.shuffle(deck)).toBe(deck);
    expect(() => random.pick([])).toThrow("at least one item");
  });
});
