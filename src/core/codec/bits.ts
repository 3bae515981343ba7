// Reads and writes bits, most significant first. Numbers go up to 2^53, so wide ones use arithmetic and not shifts.
import { fail } from "../errors.ts";
import { MAX_COUNTED } from "./field-type.ts";
import { decodeUtf8, encodeUtf8 } from "./utf8.ts";

const scratch = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));
const CHUNK_BITS = 24;
const CHUNK = 0x1000000;

export function bitLength(value: number): number {
  return value < 0x100000000 ? 32 - Math.clz32(value) : 64 - Math.clz32(value / 0x100000000);
}

function powerOfTwo(exponent: number): number {
  return exponent < 30 ? 1 << exponent : 0x40000000 * (1 << (exponent - 30));
}

/** 0, -1, 1, -2... become 0, 1, 2, 3... */
export function zigzag(value: number): number {
  return value < 0 ? -2 * value - 1 : 2 * value;
}

export function isCountable(value: number): boolean {
  return Number.isInteger(value) && Math.abs(value) <= MAX_COUNTED && !Object.is(value, -0);
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}

export function malformed(problem: string): never {
  fail("bad_message", problem);
}

export class BitWriter {
  #bytes: Uint8Array;
  #length = 0;
  #pending = 0;
  #pendingBits = 0;

  /** `finish` gives a copy, so a caller that writes often can lend the same `buffer` each time. */
  constructor(buffer: Uint8Array = new Uint8Array(64)) {
    this.#bytes = buffer;
  }

  bits(value: number, count: number): void {
    if (count > CHUNK_BITS) {
      this.bits(Math.floor(value / CHUNK), count - CHUNK_BITS);
      return this.bits(value % CHUNK, CHUNK_BITS);
    }
    this.#reserve(4);
    const pending = (this.#pending << count) | value;
    let pendingBits = this.#pendingBits + count;
    while (pendingBits >= 8) this.#bytes[this.#length++] = pending >>> (pendingBits -= 8);
    this.#pending = pending & ((1 << pendingBits) - 1);
    this.#pendingBits = pendingBits;
  }

  /** Writes one bit and returns it, so that it can guard what follows. */
  flag(value: unknown): boolean {
    this.bits(value ? 1 : 0, 1);
    return Boolean(value);
  }

  /** Exp-Golomb of order `order`: small numbers take few bits, and none is too large. */
  unsigned(value: number, order = 0): void {
    const shifted = value + powerOfTwo(order);
    this.bits(shifted, 2 * bitLength(shifted) - order - 1);
  }

  signed(value: number, order = 0): void {
    this.unsigned(zigzag(value), order);
  }

  /** Writes any number without loss: a small integer in few bits, and any other as a double. */
  number(value: number): void {
    if (this.flag(isCountable(value))) return this.signed(value, 3);
    scratch.setFloat64(0, value);
    this.bits(scratch.getUint32(0), 32);
    this.bits(scratch.getUint32(4), 32);
  }

  text(value: string): void {
    const bytes = encodeUtf8(value);
    this.unsigned(bytes.length, 3);
    for (const byte of bytes) this.bits(byte, 8);
  }

  list<Item>(items: readonly Item[], write: (item: Item) => void): void {
    this.unsigned(items.length);
    for (const item of items) write(item);
  }

  /** Pads to a whole byte, then adds `bytes`. */
  append(bytes: Uint8Array): void {
    this.bits(0, -this.#pendingBits & 7);
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  finish(): Uint8Array {
    this.bits(0, -this.#pendingBits & 7);
    return this.#bytes.slice(0, this.#length);
  }

  #reserve(count: number): void {
    if (this.#length + count <= this.#bytes.length) return;
    const grown = new Uint8Array(2 * (this.#length + count));
    grown.set(this.#bytes);
    this.#bytes = grown;
  }
}

/** Reads what `BitWriter` wrote. Bytes that run out or make no sense throw `"bad_message"`. */
export class BitReader {
  readonly #bytes: Uint8Array;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get remainingBits(): number {
    return this.#bytes.length * 8 - this.#position;
  }

  bits(count: number): number {
    if (count > CHUNK_BITS) return this.bits(count - CHUNK_BITS) * CHUNK + this.bits(CHUNK_BITS);
    if (count > this.remainingBits) malformed("The data ends too soon.");
    const value = count === 0 ? 0 : this.#peek() >>> (32 - count);
    this.#position += count;
    return value;
  }

  flag(): boolean {
    return this.bits(1) === 1;
  }

  unsigned(order = 0): number {
    let zeros = 0;
    for (let run = CHUNK_BITS; run === CHUNK_BITS; zeros += run) {
      run = Math.min(CHUNK_BITS, Math.clz32(this.#peek()));
      this.#position += run;
      if (zeros + run + order > 52) malformed("A number is cut short or too large.");
    }
    return this.bits(zeros + order + 1) - powerOfTwo(order);
  }

  signed(order = 0): number {
    const value = this.unsigned(order);
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  number(): number {
    if (this.flag()) return this.signed(3);
    scratch.setUint32(0, this.bits(32));
    scratch.setUint32(4, this.bits(32));
    return scratch.getFloat64(0);
  }

  text(length = this.unsigned(3), decode = decodeUtf8): string {
    if (length * 8 > this.remainingBits) malformed("The data ends too soon.");
    const bytes = new Uint8Array(length);
    for (let at = 0; at < length; at++) bytes[at] = this.bits(8);
    return decode(bytes);
  }

  /** `max` defaults to what could fit, given that an item takes at least a bit. */
  list<Item>(read: () => Item, max = this.remainingBits): Item[] {
    const length = this.unsigned();
    if (length > max) malformed(`A list of ${length} is over its limit of ${max}.`);
    const items: Item[] = [];
    while (items.length < length) items.push(read());
    return items;
  }

  /** Reads what `append` wrote. */
  take(count: number): Uint8Array {
    this.align();
    if (count * 8 > this.remainingBits) malformed("The data ends too soon.");
    this.#position += count * 8;
    return this.#bytes.subarray(this.#position / 8 - count, this.#position / 8);
  }

  /** Skips to a whole byte. */
  align(): void {
    this.#position += -this.#position & 7;
  }

  /** At least the next 25 bits, at the top of a word. Past the end they are zero. */
  #peek(): number {
    const bytes = this.#bytes;
    const at = this.#position >>> 3;
    let word = 0;
    for (let next = at; next < at + 4; next++) word = (word << 8) | (next < bytes.length ? bytes[next]! : 0);
    return word << (this.#position & 7);
  }
}
