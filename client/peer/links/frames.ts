// The bytes on a direct link. docs/peer-protocol.md describes them.
import { MAX_LINK_MESSAGE_BYTES } from "./ports.ts";

/** A reliable frame starts with one of these, and then its channel's id. */
export const OPEN = 0;
export const PART = 1;
export const MESSAGE = 2;
export const CLOSE = 3;
export const FRAME_HEADER_BYTES = 2;
/** A longer message goes as PARTs of exactly this size, and then a MESSAGE with the rest. */
export const PART_BYTES = MAX_LINK_MESSAGE_BYTES - FRAME_HEADER_BYTES;
/** The lane's index, and the term as a float64. */
export const OPEN_BODY_BYTES = 9;

/** A datagram starts with one of these, or with its channel's id. */
export const PING = 0;
export const PONG = 1;
/** The caller's channels have even ids, and the other end's have odd ones. */
export const FIRST_CHANNEL_ID = 2;
export const CHANNEL_IDS_PER_END = 127;

export function withHeader(header: readonly number[], body: ArrayLike<number> = []): Uint8Array {
  const bytes = new Uint8Array(header.length + body.length);
  bytes.set(header);
  bytes.set(body, header.length);
  return bytes;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
