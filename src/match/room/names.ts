import { hashText } from "../../core/codec/hash.ts";

/** Enough for a full name in a script with many marks, and small enough to send with every roster. */
export const MAX_NAME_CODE_POINTS = 32;

/** Controls and direction overrides would garble the text around a name. Joiners stay: scripts and emoji need them. */
const UNSAFE = /[\p{Cc}\p{Cs}\u202A-\u202E\u2066-\u2069\uFEFF]/gu;
/** Letters and symbols that draw as a gap: the empty Braille cell, Hangul fillers, and placeholders of other kinds. */
const BLANK = /[\u2800\u303F\u3164\uFFA0\uFFFC\u{13441}\u{13442}\u{1D159}]/gu;
/** Private-use characters and noncharacters have no shape that other players' fonts agree on. */
const VISIBLE = /[^\p{Z}\p{Cf}\p{M}\p{Co}\p{Noncharacter_Code_Point}\p{Default_Ignorable_Code_Point}]/u;

/** Cleans a player's name for display. The result is plain text, and must not be shown as markup. */
export function displayName(given: string | undefined, player: string): string {
  const text = (given ?? "")
    .replace(/[\t\n\r\u2028\u2029]+/g, " ")
    .replace(BLANK, " ")
    .replace(UNSAFE, "")
    .trim();
  let name = "";
  // Cut between whole characters, so that a letter keeps its marks and an emoji its parts.
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if ([...name, ...segment].length > MAX_NAME_CODE_POINTS) break;
    name += segment;
  }
  return VISIBLE.test(name) ? name.trimEnd() : `Player ${1000 + ((hashText(player) >>> 0) % 9000)}`;
}
