// What the server reads and writes. client-codec.ts is its mirror.
import { BitReader, BitWriter, bitLength, malformed } from "../codec/bits.ts";
import { readValue, writeValue } from "../codec/value.ts";
import type { Layout } from "../schema/layout.ts";
import { INPUT, packAt, unpack } from "../schema/pack.ts";
import type { StampedInput } from "../simulation/input-queue.ts";
import { VIEW_STEPS } from "../simulation/state.ts";
import * as wire from "./messages.ts";

/** Every platform has this class, but the core is compiled with no platform's types. */
declare const TextDecoder: new () => { decode(bytes: Uint8Array): string };

const MAX_HELLO_BYTES = 1024;
const MAX_STREAM_LENGTH = 32;
/** Ten seconds at the highest tick rate. */
const MAX_ITEMS_A_PACKET = 1280;

export function decodeHello(bytes: Uint8Array): wire.Hello {
  if (bytes[0] !== wire.HELLO || bytes.length > MAX_HELLO_BYTES) malformed("The first message must be a hello.");
  let hello: Partial<wire.Hello> | null;
  try {
    // Unlike `decodeUtf8`, this drops a byte order mark, which some languages' encoders write and JSON.parse refuses.
    hello = JSON.parse(new TextDecoder().decode(bytes.subarray(1))) as typeof hello;
  } catch {
    malformed("The hello is not JSON.");
  }
  if (typeof hello?.protocol !== "number") malformed("The hello has no protocol version.");
  // Another version's hello may have any shape; the caller refuses it by its number.
  if (hello.protocol !== wire.PROTOCOL_VERSION) return hello as wire.Hello;
  const { token, stream, resume = [0, 0], capabilities = [] } = hello;
  const resumable = Array.isArray(resume) && resume.length === 2 && resume.every(Number.isSafeInteger);
  if (typeof token !== "string" || typeof stream !== "string" || stream.length > MAX_STREAM_LENGTH || !resumable) {
    malformed("The hello needs a token and a stream.");
  }
  if (!Array.isArray(capabilities) || capabilities.some((name) => typeof name !== "string"))
    malformed("The hello's capabilities must be a list of names.");
  return hello as wire.Hello;
}

/** Inputs come out clamped. Commands are only parsed, since an invalid one is refused and closes nothing. */
export function decodePacket(layout: Layout, bytes: Uint8Array): wire.Packet {
  const input = new BitReader(bytes);
  if (input.bits(8) !== wire.PACKET) malformed(`A message cannot start with ${bytes[0]}.`);
  const serial = input.bits(8);
  const tick = input.unsigned(12);
  const viewLag = input.unsigned(6) / VIEW_STEPS;
  const receipt = input.flag() ? input.bits(16) : null;
  const inputs = input.list((): StampedInput => {
    const stamp = tick - input.signed();
    const given = unpack(layout.input, readValue(input, layout.input));
    const values = packAt(layout.input, given, INPUT, "input", "bad_message");
    const presses = input.unsigned();
    if (presses >= 1 << layout.presses.length) malformed("The input has a press that the game does not.");
    return { tick: stamp, values, presses, viewLag: presses ? input.unsigned(6) / VIEW_STEPS : viewLag };
  }, MAX_ITEMS_A_PACKET);
  const hasCommands = input.flag();
  const answered = hasCommands ? input.unsigned() : 0;
  const readCommand = (): wire.NumberedCommand => {
    const number = answered + input.unsigned();
    const index = input.unsigned();
    return {
      number,
      index,
      payload: readValue(input, (layout.commands[index] ?? malformed(`There is no command ${index}.`)).wire),
    };
  };
  const commands = hasCommands ? input.list(readCommand, wire.MAX_PENDING_COMMANDS) : [];
  const check = input.flag()
    ? {
        lastTick: input.unsigned(12),
        hashes: input.list(() => input.bits(32), MAX_ITEMS_A_PACKET),
        field: input.text(),
      }
    : null;
  if (input.remainingBits >= 8) malformed("The message goes on past its end.");
  return { serial, tick, viewLag, receipt, inputs, commands, answered, check };
}

/** The receipt that a client returns for a piece, or null if the message is something else. */
export function decodePieceReceipt(bytes: Uint8Array): number | null {
  return bytes.length === wire.PIECE_HEADER_BYTES && bytes[0] === 0 ? (bytes[2]! << 8) | bytes[3]! : null;
}

/** The piece of a message that begins at `start`. */
export function encodePiece(message: Uint8Array, start: number, receipt: number): Uint8Array {
  const content = message.subarray(start, start + wire.PIECE_BYTES);
  const piece = new Uint8Array(wire.PIECE_HEADER_BYTES + content.length);
  piece.set([0, start + content.length < message.length ? wire.MORE_PIECES : wire.LAST_PIECE, receipt >> 8, receipt]);
  piece.set(content, wire.PIECE_HEADER_BYTES);
  return piece;
}

/** Fewer events than this are quicker to write again than to remember. */
const MIN_SHARED_EVENTS = 4;
/** The bits of each list of events that was written, followed by a one that marks their end. */
const writtenEvents = /* @__PURE__ */ new WeakMap<readonly wire.SentEvent[], Uint8Array>();

function writeEvents(out: BitWriter, layout: Layout, events: readonly wire.SentEvent[]): void {
  out.list(events, ({ age, index, lateTicks, mover, payload }) => {
    out.unsigned(age);
    out.unsigned(index);
    out.unsigned(lateTicks === null ? 0 : lateTicks + 1);
    if (lateTicks !== null) out.unsigned(mover);
    writeValue(out, layout.events[index]!.type, payload);
  });
}

/** Encodes a list of events once, and copies its bits into each message that has the same list. */
function writeSharedEvents(out: BitWriter, layout: Layout, events: readonly wire.SentEvent[]): void {
  let bytes = writtenEvents.get(events);
  if (!bytes) {
    const alone = new BitWriter();
    writeEvents(alone, layout, events);
    alone.flag(true);
    writtenEvents.set(events, (bytes = alone.finish()));
  }
  let at = 0;
  for (; at + 3 < bytes.length; at += 3) out.bits((bytes[at]! << 16) | (bytes[at + 1]! << 8) | bytes[at + 2]!, 24);
  for (; at + 1 < bytes.length; at++) out.bits(bytes[at]!, 8);
  const spareBits = bitLength(bytes[at]! & -bytes[at]!);
  out.bits(bytes[at]! >> spareBits, 8 - spareBits);
}

/**
 * Caches the last message that had nothing but a body and events.
 * Many connections get the same one, and buffers are slow to make.
 */
let lastShared:
  | { readonly body: Uint8Array | null; readonly events: unknown; readonly message: Uint8Array }
  | undefined;

/** Lent to the writer of each message, which then allocates only its result. */
const messageBuffer = /* @__PURE__ */ new Uint8Array(8192);

/** The result may be shared, so it must not be changed. */
export function encodeMessage(layout: Layout, header: wire.Header, body: Uint8Array | null): Uint8Array {
  const { notice, report, receipt, pressesDone, births = [], events = [] } = header;
  const parts =
    (notice ? wire.HAS_NOTICE : 0) |
    (report ? wire.HAS_REPORT : 0) |
    (receipt === undefined ? 0 : wire.HAS_RECEIPT) |
    (pressesDone === undefined ? 0 : wire.HAS_PRESSES) |
    (births.length > 0 ? wire.HAS_BIRTHS : 0) |
    (events.length > 0 ? wire.HAS_EVENTS : 0) |
    (body ? wire.HAS_BODY : 0) |
    (header.shifted ? wire.SHIFTED : 0);
  const isShared = (parts & ~wire.HAS_EVENTS) === wire.HAS_BODY;
  const sharedEvents = events.length > 0 && events;
  if (isShared && lastShared?.body === body && lastShared.events === sharedEvents) return lastShared.message;
  const out = new BitWriter(messageBuffer);
  out.bits(parts, 8);
  if (notice) out.text(JSON.stringify(notice));
  if (report) {
    out.bits(report[0], 8);
    out.signed(report[1], 6);
  }
  if (receipt !== undefined) out.bits(receipt, 16);
  if (pressesDone !== undefined) out.unsigned(pressesDone, 4);
  if (births.length > 0) {
    out.list(births, ({ table, id, age }) => {
      out.unsigned(table);
      out.unsigned(id, 6);
      out.unsigned(age);
    });
  }
  if (events.length >= MIN_SHARED_EVENTS) writeSharedEvents(out, layout, events);
  else if (events.length > 0) writeEvents(out, layout, events);
  if (body) out.append(body);
  const message = out.finish();
  if (isShared) lastShared = { body, events: sharedEvents, message };
  return message;
}
