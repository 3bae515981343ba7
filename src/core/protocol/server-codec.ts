// What the server reads and writes. client-codec.ts is its mirror.
import { BitReader, BitWriter, malformed } from "../codec/bits.ts";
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

/**
 * Caches the last message that had a body and no header.
 * Many connections get the same one, and buffers are slow to make.
 */
let lastBodyOnly: { readonly body: Uint8Array | null; readonly message: Uint8Array } | undefined;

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
  if (parts === wire.HAS_BODY && lastBodyOnly?.body === body) return lastBodyOnly.message;
  const out = new BitWriter();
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
  if (events.length > 0) {
    out.list(events, ({ age, index, lateTicks, mover, payload }) => {
      out.unsigned(age);
      out.unsigned(index);
      out.unsigned(lateTicks === null ? 0 : lateTicks + 1);
      if (lateTicks !== null) out.unsigned(mover);
      writeValue(out, layout.events[index]!.type, payload);
    });
  }
  if (body) out.append(body);
  const message = out.finish();
  if (parts === wire.HAS_BODY) lastBodyOnly = { body, message };
  return message;
}
