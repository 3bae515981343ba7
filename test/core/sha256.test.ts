import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { sha256 } from "../../src/core/codec/sha256.ts";

const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

test.each([
  ["no bytes", "", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"],
  ["one block", "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"],
  [
    "two blocks",
    "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
    "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
  ],
  ["a million bytes", "a".repeat(1e6), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"],
])("sha256 gives NIST's digest for %s", (_, message, digest) => {
  expect(hex(sha256(Buffer.from(message)))).toBe(digest);
});

test("sha256 agrees with node:crypto at every length across four blocks, on a view into a larger buffer", () => {
  const buffer = Uint8Array.from({ length: 300 }, (_, i) => i * 167 + 13);
  for (let length = 0; length <= 260; length++) {
    const message = buffer.subarray(7, 7 + length);
    const expected = createHash("sha256").update(message).digest("hex");
    expect(hex(sha256(message))).toBe(expected);
  }
});
