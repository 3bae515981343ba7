// The wrapping of everything stored: four letters, a format version, a length, the content and a checksum.
import { BitReader } from "../codec/bits.ts";
import { mix } from "../codec/hash.ts";
import { encodeUtf8 } from "../codec/utf8.ts";
import { EdgetickError, fail, messageOf } from "../errors.ts";

export interface Format<Value = unknown> {
  readonly magic: string;
  /** The version that is written, which is the newest. */
  readonly version: number;
  /** A reader for each released version. Each returns today's in-memory types. */
  readonly readers: Readonly<Record<number, (input: BitReader) => Value>>;
  /** The format's name in an error message, and that error's code. */
  readonly noun: string;
  readonly errorCode: string;
}

const VERSION_AT = 4;
const LENGTH_AT = 5;
const CONTENT_AT = 9;
const CHECKSUM_BYTES = 4;

/** Takes `bytes` into a checksum. `before` is the checksum of all that precedes them. */
function checksum(bytes: Uint8Array, before = 0): number {
  let hash = before | 0;
  for (let index = 0; index < bytes.length; index++) hash = mix(hash, bytes[index]! + 1);
  return hash >>> 0;
}

/** The bytes of a buffer, or of any view of one. */
export function bytesOf(source: ArrayBufferView | ArrayBuffer): Uint8Array {
  return ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
}

export function lengthOf(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((total, piece) => total + piece.length, 0);
}

export function concatenate(pieces: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(lengthOf(pieces));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

/** Wraps content piece by piece, so that it need not all be in memory. `length` is that of the whole content. */
export function* wrapPieces(
  { magic, version }: Pick<Format, "magic" | "version">,
  length: number,
  content: Iterable<Uint8Array>,
): Generator<Uint8Array> {
  const head = new Uint8Array(CONTENT_AT);
  head.set([...encodeUtf8(magic), version]);
  new DataView(head.buffer).setUint32(LENGTH_AT, length);
  let sum = checksum(head);
  yield head;
  for (const piece of content) {
    sum = checksum(piece, sum);
    yield piece;
  }
  const tail = new Uint8Array(CHECKSUM_BYTES);
  new DataView(tail.buffer).setUint32(0, sum);
  yield tail;
}

export function wrap(format: Pick<Format, "magic" | "version">, ...content: Uint8Array[]): Uint8Array<ArrayBuffer> {
  return concatenate([...wrapPieces(format, lengthOf(content), content)]);
}

/** The version and the start of the content, with nothing checked. */
export function peek(bytes: Uint8Array): { version: number; content: Uint8Array } {
  return { version: bytes[VERSION_AT] ?? 0, content: bytes.subarray(CONTENT_AT) };
}

/** Checks the envelope, and returns its content and a version for which the format has a reader. */
export function unwrap(
  { magic, version, readers, noun, errorCode }: Format,
  bytes: Uint8Array,
): { version: number; content: Uint8Array } {
  const refuse = (problem: string): never => fail(errorCode, `The ${noun} ${problem}.`);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (encodeUtf8(magic).some((byte, index) => index < bytes.length && bytes[index] !== byte)) {
    refuse(`is not in edgetick's format: it does not start with "${magic}"`);
  }
  if (bytes.length < CONTENT_AT) refuse(`is truncated: it has only ${bytes.length} bytes`);
  const found = view.getUint8(VERSION_AT);
  if (found > version)
    refuse(`has format version ${found}, which is newer than this edgetick reads (${version}). Update edgetick`);
  const end = CONTENT_AT + view.getUint32(LENGTH_AT);
  if (bytes.length < end + CHECKSUM_BYTES)
    refuse(`is truncated: it has ${bytes.length} of its ${end + CHECKSUM_BYTES} bytes`);
  if (bytes.length > end + CHECKSUM_BYTES || view.getUint32(end) !== checksum(bytes.subarray(0, end))) {
    refuse("is corrupt: its checksum does not match");
  }
  if (!readers[found]) refuse(`is corrupt: there is no format version ${found}`);
  return { version: found, content: bytes.subarray(CONTENT_AT, end) };
}

/** Runs work that reads a format's content, and gives whatever it throws the format's error code. */
export function reading<Value>({ noun, errorCode }: Format, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    if (error instanceof EdgetickError && error.code === errorCode) throw error;
    return fail(errorCode, `The ${noun} is corrupt. ${messageOf(error)}`);
  }
}

/** Unwraps the bytes, and reads them with their version's reader. Every failure has the format's error code. */
export function readFormat<Value>(format: Format<Value>, bytes: Uint8Array): Value {
  const { version, content } = unwrap(format, bytes);
  return reading(format, () => format.readers[version]!(new BitReader(content)));
}
