// The "Bits" and "Values" sections of docs/protocol.md, as a stranger would write them. It must import nothing from
// the engine: when the format changes, change the page first, and then this file from the page.

export class Reader {
  #bytes;
  #at = 0;

  constructor(bytes, hasEdits = false) {
    this.#bytes = bytes;
    this.hasEdits = hasEdits;
  }

  #big(count) {
    let value = 0n;
    for (const end = this.#at + count; this.#at < end; this.#at++) {
      if (this.#at >= this.#bytes.length * 8) throw new Error("The message ended early.");
      value = value * 2n + BigInt((this.#bytes[this.#at >> 3] >> (7 - (this.#at & 7))) & 1);
    }
    return value;
  }

  #golomb(k) {
    let zeros = 0;
    while (!this.flag()) zeros++;
    this.#at--;
    return this.#big(zeros + k + 1) - 2n ** BigInt(k);
  }

  bits = (count) => Number(this.#big(count));
  flag = () => this.bits(1) === 1;
  u = (k) => Number(this.#golomb(k));
  list = (item) => Array.from({ length: this.u(0) }, item);
  text = (length = this.u(3)) => new TextDecoder().decode(Uint8Array.from({ length }, () => this.bits(8)));

  s(k) {
    const code = this.#golomb(k);
    return Number(code % 2n ? -(code + 1n) / 2n : code / 2n);
  }

  number() {
    return this.flag() ? this.s(3) : new Float64Array(BigUint64Array.of(this.#big(64)).buffer)[0];
  }

  align() {
    if (this.bits(-this.#at & 7) !== 0) throw new Error("The padding is not zero.");
  }

  end() {
    this.align();
    if (this.#at !== this.#bytes.length * 8) throw new Error("The message has bytes left over.");
  }
}

export class Writer {
  #digits = "";

  bits(count, value) {
    if (count > 0) this.#digits += value.toString(2).padStart(count, "0");
  }

  flag(set) {
    this.bits(1, set ? 1 : 0);
    return set;
  }

  u(k, value) {
    const digits = (BigInt(value) + 2n ** BigInt(k)).toString(2);
    this.#digits += "0".repeat(digits.length - k - 1) + digits;
  }

  s(k, value) {
    this.u(k, value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value));
  }

  number(value) {
    if (this.flag(Number.isInteger(value) && Math.abs(value) <= 2 ** 48)) this.s(3, value);
    else this.bits(64, new BigUint64Array(Float64Array.of(value).buffer)[0]);
  }

  text(text) {
    const bytes = new TextEncoder().encode(text);
    this.u(3, bytes.length);
    for (const byte of bytes) this.bits(8, byte);
  }

  list(items, write) {
    this.u(0, items.length);
    for (const item of items) write(item);
  }

  bytes() {
    return Uint8Array.from(this.#digits.match(/.{1,8}/g) ?? [], (byte) => parseInt(byte.padEnd(8, "0"), 2));
  }
}

export const round = (x) => Math.floor(x) + (x - Math.floor(x) >= 0.5 ? 1 : 0);
export const wrap = (n) => ((((n + 32768) % 65536) + 65536) % 65536) - 32768;
const same = (x) => x;

// A value is kept as it is coded: each number as its `n`, and each object as an array. `show` and `code` convert.
function counted(low, high, show = same, code = same) {
  const kind = Math.max(-low, high) > 2 ** 48 ? "float" : "counted";
  return { kind, low, high, width: low === high ? 0 : (high - low).toString(2).length, show, code };
}

export const int = (min, max) => counted(min, max);
function timesDecimal(n, step) {
  const [whole, decimals = ""] = String(step).split(".");
  return decimals.length <= 9 ? (n * Number(whole + decimals)) / 10 ** decimals.length : n * step;
}
export const fixed = (min, max, step) =>
  counted(
    Math.ceil(min / step - 1e-6) + 0, // Never -0.
    Math.floor(max / step + 1e-6),
    (n) => (Number.isInteger(1 / step) ? n / (1 / step) : timesDecimal(n, step)),
    (x) => round(x / step),
  );
const ANGLE_STEP = (2 * Math.PI) / 65536;
export const angle = {
  ...counted(-32768, 32767),
  wraps: true,
  show: (n) => n * ANGLE_STEP,
  code: (x) => wrap(round(x / ANGLE_STEP)),
};
export const bool = counted(0, 1, Boolean, Number);
export const oneOf = (...names) => ({
  ...counted(0, names.length - 1),
  show: (n) => names[n],
  code: (name) => names.indexOf(name),
});
export const seat = counted(0, 255);
export const ref = { ...counted(0, 2 ** 48), golomb: true };
export const float = { kind: "float", show: same, code: same };
export const string = { kind: "string", show: same, code: same };
export const object = (fields) => ({
  kind: "object",
  fields,
  show: (cells) => Object.fromEntries(Object.entries(fields).map(([key, field], i) => [key, field.show(cells[i])])),
  code: (value) => Object.entries(fields).map(([key, field]) => field.code(value[key])),
});
export const stick = object({ x: fixed(-1, 1, 0.001), y: fixed(-1, 1, 0.001) });
export const optional = (inner) => ({
  kind: "optional",
  inner,
  show: (cell) => (cell === null ? null : inner.show(cell)),
  code: (value) => (value === null ? null : inner.code(value)),
});
export const list = (inner) => ({
  kind: "list",
  inner,
  show: (cells) => cells.map((cell) => inner.show(cell)),
  code: (values) => values.map((value) => inner.code(value)),
});
export const map = (value) => ({
  ...list(object({ key: string, value })),
  show: (pairs) => Object.fromEntries(pairs.map(([key, cell]) => [key, value.show(cell)])),
  code: (values) =>
    Object.keys(values)
      .sort()
      .map((key) => [key, value.code(values[key])]),
});

export function readValue(reader, field) {
  switch (field.kind) {
    case "counted":
      return field.golomb ? reader.u(6) : field.low + reader.bits(field.width);
    case "float":
      return reader.number();
    case "string":
      return reader.text();
    case "object":
      return Object.values(field.fields).map((each) => readValue(reader, each));
    case "optional":
      return reader.flag() ? readValue(reader, field.inner) : null;
    default:
      return reader.list(() => readValue(reader, field.inner));
  }
}

export function writeValue(writer, field, cell) {
  switch (field.kind) {
    case "counted":
      return field.golomb ? writer.u(6, cell) : writer.bits(field.width, cell - field.low);
    case "float":
      return writer.number(cell);
    case "string":
      return writer.text(cell);
    case "object":
      return Object.values(field.fields).forEach((each, i) => writeValue(writer, each, cell[i]));
    case "optional":
      return writer.flag(cell !== null) && writeValue(writer, field.inner, cell);
    default:
      return writer.list(cell, (item) => writeValue(writer, field.inner, item));
  }
}

export function readChange(reader, field, old) {
  switch (field.kind) {
    case "counted":
      return old + reader.s(2);
    case "float":
      return reader.flag() ? old + reader.s(2) : reader.number();
    case "string":
      return reader.hasEdits ? readSplices(reader, field, old) : reader.text();
    case "object":
      return Object.values(field.fields).map((each, i) => (reader.flag() ? readChange(reader, each, old[i]) : old[i]));
    case "optional":
      if (old === null) return readValue(reader, field.inner);
      return reader.flag() ? readChange(reader, field.inner, old) : null;
    default:
      return readScript(reader, field.inner, old);
  }
}

function readSplices(reader, { max }, old) {
  const length = reader.u(3);
  if (length <= 4 * max) return reader.text(length);
  let [text, next] = ["", 0];
  for (let left = length - 4 * max; left > 0; left--) {
    text += old.slice(next, (next += reader.u(0)));
    text += reader.text();
    next += reader.u(0);
  }
  return text + old.slice(next);
}

function readScript(reader, item, old) {
  const items = [];
  for (let next = 0; ;) {
    let [copied, repeats] = [reader.u(0), 1];
    if (reader.hasEdits && copied > old.length) [repeats, copied] = [copied - old.length, reader.u(0)];
    items.push(...old.slice(next, (next += copied)));
    const step = reader.bits(2);
    if (step === 0) return items;
    for (; repeats > 0; repeats--) {
      if (step === 1) next++;
      else items.push(step === 2 ? readValue(reader, item) : readChange(reader, item, old[next++]));
    }
  }
}
