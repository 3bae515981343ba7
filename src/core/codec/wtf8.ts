// The coding of text in a stored tree: UTF-8, except that a lone surrogate keeps its own three bytes (WTF-8).
// TextEncoder and TextDecoder cannot do this job, because they turn a lone surrogate into U+FFFD.
// Stored matches hold them, as when the length limit cuts a result's reason in the middle of an emoji, and a replay
// verifies only if that reason is read back exactly.
import type { BitWriter } from "./bits.ts";
import { decodeUtf8 } from "./utf8.ts";

const NOT_ASCII = /[^\0-\x7f]/;
/** From this length, the platform's decoder is faster than a loop, although it must first be made. */
const LONG_TEXT_BYTES = 64;

export function encodeWtf8(text: string): number[] {
  const bytes: number[] = [];
  // Not `text.codePointAt(index)`: once V8 has optimised it, it reads past the end of a slice that ends in half a pair.
  for (const character of text) {
    const point = character.codePointAt(0)!;
    let extra = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    bytes.push(extra ? ((0xff80 >> extra) | (point >> (6 * extra))) & 0xff : point);
    while (extra-- > 0) bytes.push(0x80 | ((point >> (6 * extra)) & 0x3f));
  }
  return bytes;
}

/** Writes text as `BitWriter.text` does. A room is mostly ASCII keys and ids, which go three bytes at a time. */
export function writeWtf8(out: BitWriter, text: string): void {
  if (NOT_ASCII.test(text)) {
    const bytes = encodeWtf8(text);
    out.unsigned(bytes.length, 3);
    for (const byte of bytes) out.bits(byte, 8);
    return;
  }
  out.unsigned(text.length, 3);
  let at = 0;
  for (; at + 3 <= text.length; at += 3)
    out.bits((text.charCodeAt(at) << 16) | (text.charCodeAt(at + 1) << 8) | text.charCodeAt(at + 2), 24);
  for (; at < text.length; at++) out.bits(text.charCodeAt(at), 8);
}

/** Bytes that are not UTF-8 give some other text, never an error. */
export function decodeWtf8(bytes: Uint8Array): string {
  // Only a surrogate, or a character of Hangul's last blocks, starts with this byte.
  if (bytes.length >= LONG_TEXT_BYTES && !bytes.includes(0xed)) return decodeUtf8(bytes);
  const characters: string[] = [];
  for (let index = 0; index < bytes.length;) {
    const first = bytes[index++]!;
    let extra = first < 0xc0 ? 0 : first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
    let point = extra ? first & (0x3f >> extra) : first;
    while (extra-- > 0) point = (point << 6) | (bytes[index++]! & 0x3f);
    characters.push(String.fromCodePoint(point > 0x10ffff ? 0xfffd : point));
  }
  return characters.join("");
}
