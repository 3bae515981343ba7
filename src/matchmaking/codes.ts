// Join codes: short enough to read aloud, and tolerant of case, punctuation and lookalike characters.
import { fail } from "../core/errors.ts";

/** Crockford's base 32, which leaves out the letters that look like digits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
/** A billion codes, so that guessing one within the rate limit is hopeless. */
const CODE_LENGTH = 6;

/** Each character that a code may hold, and the Latin, Cyrillic and Greek capitals that look like it. */
const LOOKALIKES: Readonly<Record<string, string>> = {
  0: "OОΟØ",
  1: "ILІΙ|",
  3: "З",
  A: "АΑ",
  B: "ВΒ",
  C: "С",
  E: "ЕΕ",
  H: "НΗ",
  J: "Ј",
  K: "КΚ",
  M: "МΜ",
  N: "Ν",
  P: "РΡ",
  S: "Ѕ",
  T: "ТΤ",
  X: "ХΧ",
  Y: "УΥ",
  Z: "Ζ",
};

/** The value of a digit in any script. Unicode lays out each script's digits in runs of ten that start at zero. */
function digitValue(digit: string): number {
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0)! - before - 1))) before++;
  return before % 10;
}

function plainCharacter(character: string): string {
  if (/\p{Nd}/u.test(character)) return String(digitValue(character));
  return Object.keys(LOOKALIKES).find((plain) => LOOKALIKES[plain]!.includes(character)) ?? character;
}

/** Converts typed text to a code's normal form. Returns null if the text cannot be a code. */
export function normaliseCode(typed: string): string | null {
  // Decomposing turns full-width forms into plain ones. The long vowel mark is a Japanese keyboard's hyphen.
  const bare = typed.normalize("NFKD").replace(/[\p{Z}\p{P}\p{C}\p{M}`−ー]/gu, "");
  const characters = [...bare.toUpperCase()];
  if (characters.length !== CODE_LENGTH) return null;
  const plain = characters.map(plainCharacter);
  return plain.every((character) => ALPHABET.includes(character)) ? plain.join("") : null;
}

/** The code as it is stored. Throws `"not_found"` if no match could have it. */
export function checkCode(typed: unknown): string {
  const code = typeof typed === "string" ? normaliseCode(typed) : null;
  return code ?? fail("not_found", `There is no match with that code. A code has ${CODE_LENGTH} letters and digits.`);
}

/** `entropy` gives unguessable 32-bit integers. */
export function newCode(entropy: () => number): string {
  const bits = entropy();
  return Array.from({ length: CODE_LENGTH }, (_, place) => ALPHABET[(bits >>> (5 * place)) & 31]).join("");
}
