// The wrapping of everything stored: four letters, a format version, a length, the content and a checksum.
import { BitReader } from "../codec/bits.ts";
import { mix } from "../codec/hash.ts";
import { encodeUtf8 } from "../codec/utf8.ts";
import { fail, messageOf } from "../errors.ts";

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

function checksum(bytes: Uint8Array): number {
  let hash = 0;
  for (let index = 0; index < bytes.length; index++) hash = mix(hash, bytes[index]! + 1);
  return hash >>> 0;
}

export function wrap({ magic, version }: Format, content: Uint8Array): Uint8Array<ArrayBuffer> {
  const end = CONTENT_AT + content.length;
  const bytes = new Uint8Array(end + CHECKSUM_BYTES);
  const view = new DataView(bytes.buffer);
  bytes.set(encodeUtf8(magic));
  view.setUint8(VERSION_AT, version);
  view.setUint32(LENGTH_AT, content.length);
  bytes.set(content, CONTENT_AT);
  view.setUint32(end, checksum(bytes.subarray(0, end)));
  return bytes;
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

/** Unwraps the bytes, and reads them with their version's reader. Every failure has the format's error code. */
export function readFormat<Value>(format: Format<Value>, bytes: Uint8Array): Value {
  const { version, content } = unwrap(format, bytes);
  try {
    return format.readers[version]!(new BitReader(content));
  } catch (error) {
    return fail(format.errorCode, `The ${format.noun} is corrupt. ${messageOf(error)}`);
  }
}
