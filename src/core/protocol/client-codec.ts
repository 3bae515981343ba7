// What a client writes and reads. server-codec.ts is its mirror.
import { BitReader, BitWriter } from "../codec/bits.ts";
import { encodeUtf8 } from "../codec/utf8.ts";
import { readValue, writeValue } from "../codec/value.ts";
import type { Layout } from "../schema/layout.ts";
import { VIEW_STEPS } from "../simulation/state.ts";
import * as wire from "./messages.ts";

/** A lockstep check comes as the function that writes it, so that other games do not bundle that code. */
export type CheckWriter = (out: BitWriter) => void;
export type OutgoingPacket = Omit<wire.Packet, "check"> & { readonly check?: CheckWriter | null | undefined };

export function encodeHello(hello: wire.Hello): Uint8Array {
  return Uint8Array.of(wire.HELLO, ...encodeUtf8(JSON.stringify(hello)));
}

export function encodePacket(layout: Layout, packet: OutgoingPacket): Uint8Array {
  const out = new BitWriter();
  const writeLag = (ticks: number): void => out.unsigned(Math.max(0, Math.round(ticks * VIEW_STEPS)), 6);
  out.bits(wire.PACKET, 8);
  out.bits(packet.serial, 8);
  out.unsigned(packet.tick, 12);
  writeLag(packet.viewLag);
  if (out.flag(packet.receipt !== null)) out.bits(packet.receipt!, 16);
  out.list(packet.inputs, (input) => {
    out.signed(packet.tick - input.tick);
    writeValue(out, layout.input, input.values);
    out.unsigned(input.presses);
    if (input.presses) writeLag(input.viewLag);
  });
  if (out.flag(packet.commands.length)) {
    out.unsigned(packet.answered);
    out.list(packet.commands, ({ number, index, payload }) => {
      out.unsigned(number - packet.answered);
      out.unsigned(index);
      writeValue(out, layout.commands[index]!.wire, payload);
    });
  }
  if (out.flag(packet.check)) packet.check!(out);
  return out.finish();
}

/** `body` is left at the start of the body, if there is one. */
export function decodeMessage(layout: Layout, bytes: Uint8Array): { header: wire.Header; body: BitReader | null } {
  const input = new BitReader(bytes);
  const parts = input.bits(8);
  const header: wire.Header = { shifted: (parts & wire.SHIFTED) > 0 };
  if (parts & wire.HAS_NOTICE) header.notice = JSON.parse(input.text()) as wire.Notice;
  if (parts & wire.HAS_REPORT) header.report = [input.bits(8), input.signed(6)];
  if (parts & wire.HAS_RECEIPT) header.receipt = input.bits(16);
  if (parts & wire.HAS_PRESSES) header.pressesDone = input.unsigned(4);
  if (parts & wire.HAS_BIRTHS) {
    header.births = input.list(() => ({ table: input.unsigned(), id: input.unsigned(6), age: input.unsigned() }));
  }
  if (parts & wire.HAS_EVENTS) {
    header.events = input.list(() => {
      const [age, index, late] = [input.unsigned(), input.unsigned(), input.unsigned()];
      const mover = late && input.unsigned();
      return {
        age,
        index,
        lateTicks: late ? late - 1 : null,
        mover,
        payload: readValue(input, layout.events[index]!.type),
      };
    });
  }
  input.align();
  return { header, body: parts & wire.HAS_BODY ? input : null };
}
