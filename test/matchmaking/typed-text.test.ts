import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_NAME_CODE_POINTS, displayName } from "../../src/match/room/names.ts";
import { newCode, normaliseCode } from "../../src/matchmaking/codes.ts";

test.each([
  ["lower case", "ab01xk"],
  ["spaces", " AB0 1XK\n"],
  ["a hyphen", "AB0-1XK"],
  ["a word processor's dash and quotes", "“AB0–1XK”."],
  ["O for 0 and I for 1", "ABOIXK"],
  ["l for 1", "abolxk"],
  ["a Turkish i", "aboİxk"],
  ["a Turkish dotless i", "aboıxk"],
  ["full-width forms", "ａｂ０ー１ＸＫ　"],
  ["Cyrillic letters", "АВО1хк"],
  ["Greek letters", "ΑΒΟΙΧΚ"],
  ["Arabic digits", "AB٠١XK"],
  ["Persian digits with direction marks", "\u200fAB۰۱XK\u200e"],
  ["Devanagari digits", "AB०१XK"],
  ["a byte order mark and a no-break space", "\ufeffAB0\u00a01XK"],
  ["a chat's code formatting", "`AB01XK`"],
])("a code typed with %s is found", (_, typed) => {
  expect(normaliseCode(typed)).toBe("AB01XK");
});

test("every script's digits keep their values", () => {
  expect(["٢٣٤٧٨٩", "๒๓๔๗๘๙", "২৩৪৭৮৯", "𝟐𝟑𝟒𝟕𝟖𝟗"].map(normaliseCode)).toEqual(Array(4).fill("234789"));
});

test.each(["", "AB01X", "AB01XKK", "AB01XU", "AB01X😀", "../../x"])("%j is not a code", (typed) => {
  expect(normaliseCode(typed)).toBeNull();
});

test("a new code is its own normal form, and uses 30 bits", async () => {
  await fc.assert(
    fc.property(fc.nat(2 ** 30 - 1), fc.nat(29), (bits, flipped) => {
      const code = newCode(() => bits);
      expect(normaliseCode(code.toLowerCase())).toBe(code);
      expect(newCode(() => bits ^ (1 << flipped))).not.toBe(code);
    }),
    { seed: 1 },
  );
});

test.each([
  "Zoë",
  "Zoe\u0308",
  "李小龍",
  "محمد",
  "می\u200cخواهم",
  "प्रियंका",
  "👩‍👩‍👧‍👦",
  "O'Neil & <script>alert(1)</script>".slice(0, 32),
])("the name %s is kept as it is", (name) => {
  expect(displayName(name, "p")).toBe(name);
});

test("a name loses what would garble the text around it", () => {
  expect(displayName("\ufeff \u202eAda\r\nL\0\ud800 ", "p")).toBe("Ada L");
});

test("a long name is cut between whole characters", () => {
  const family = "👩‍👩‍👧‍👦";
  expect(displayName(family.repeat(9), "p")).toBe(family.repeat(Math.floor(MAX_NAME_CODE_POINTS / 7)));
});

test.each([undefined, "", "  ", "\u200b\u3164"])("the blank name %j becomes one that stays the same", (name) => {
  expect(displayName(name, "p")).toMatch(/^Player \d{4}$/);
  expect(displayName(name, "p")).toBe(displayName(undefined, "p"));
});

test.each([
  ["empty Braille cells", "\u2800\u2800\u2800"],
  ["Hangul fillers", "\u115f\u1160\u3164\uffa0"],
  ["a pasted picture's placeholder", "\ufffc"],
  ["a musical null notehead", "\u{1d159}"],
  ["blank hieroglyphs", "\u{13441}\u{13442}"],
  ["wide and no-break spaces", "\u3000\u303f\u00a0"],
  ["blanks with marks and joiners", "\u2800\u0301\u200d\u2800\ufe0f"],
  ["private-use characters", "\ue000\uffff"],
])("a name of %s gets the fallback", (_, name) => {
  expect(displayName(name, "p")).toBe(displayName(undefined, "p"));
});

test("blank symbols around a name are trimmed as spaces are, and Braille letters are kept", () => {
  expect(displayName(`${"\u2800".repeat(40)}Ada\u3164`, "p")).toBe("Ada");
  expect(displayName("⠁⠙⠁", "p")).toBe("⠁⠙⠁");
});
