// A client written from docs/protocol.md alone, as one for Godot would be. It must import nothing from the engine.
import { createHash } from "node:crypto";
import { columnsOf, readSnapshot, showRow } from "./protocol-snapshots.ts";
import {
  Reader,
  Writer,
  object,
  oneOf,
  optional,
  readValue,
  ref,
  seat,
  string,
  writeValue,
} from "./protocol-values.ts";

const ROOM_COMMAND = object({ action: oneOf("ready", "team", "start", "lock", "kick"), value: seat });

export const sealed = (fields) => object({ round: ref, text: string, payload: optional(fields) });

export function sealOf({ id, round, seat, salt }, fields, payload) {
  const writer = new Writer();
  writeValue(writer, fields, fields.code(payload));
  return createHash("sha256").update(`${id}\n${round}\n${seat}\n${salt}\n`).update(writer.bytes()).digest("hex");
}

export class ProtocolClient {
  /** The notices since the welcome, merged. */
  notice = {};
  events = [];
  births = [];
  refusals = [];
  reports = [];
  pressesDone = 0;
  /** Which of the page's branches the server has taken. */
  met = new Set();
  last;
  #older;
  #schema;
  #tables;
  #pieces = [];
  #serial = 0;
  #receipt = null;
  #answered = 0;
  #commandCount = 0;
  #unanswered = [];

  constructor(schema) {
    this.#schema = schema;
    this.#tables = [schema.fields, ...Object.values(schema.tables)].map((fields) => columnsOf(fields));
  }

  get owesReceipt() {
    return this.#receipt !== null;
  }

  get world() {
    const world = showRow(this.#tables[0], this.last.rows[0][0].cells);
    for (const [index, name] of Object.keys(this.#schema.tables).entries()) {
      world[name] = this.last.rows[index + 1].map(({ id, owner, cells }) => ({
        id,
        owner: owner < 0 ? null : owner,
        ...showRow(this.#tables[index + 1], cells),
      }));
    }
    return world;
  }

  hello(token, changes = {}) {
    const { game, version, fingerprint } = this.#schema;
    const resume = this.last && [this.notice.welcome.epoch, this.last.tick];
    const hello = { protocol: 1, game, version, fingerprint, token, stream: "by-hand", resume, ...changes };
    [this.#serial, this.#receipt] = [0, null];
    return Uint8Array.of(1, ...new TextEncoder().encode(JSON.stringify(hello)));
  }

  /** Gives the command's number. It goes out with the next packet. */
  command(name, payload) {
    const commands = { ...this.#schema.commands, room: ROOM_COMMAND };
    const [field, which] = [commands[name], Object.keys(commands).indexOf(name)];
    this.#unanswered.push({ number: ++this.#commandCount, which, field, cell: field.code(payload), sent: false });
    return this.#commandCount;
  }

  get serial() {
    return this.#serial % 256;
  }

  /** Each input is `{ tick, held, presses }`. */
  packet(tick, inputs = []) {
    const { held, presses } = this.#schema;
    const writer = new Writer();
    writer.bits(8, 2);
    writer.bits(8, ++this.#serial % 256);
    writer.u(12, tick);
    writer.u(6, 0);
    if (writer.flag(this.#receipt !== null)) writer.bits(16, this.#receipt);
    this.#receipt = null;
    writer.list(inputs, (input) => {
      const mask = (input.presses ?? []).reduce((sum, name) => sum + 2 ** presses.indexOf(name), 0);
      writer.s(0, tick - input.tick);
      writeValue(writer, held, held.code(input.held));
      writer.u(0, mask);
      if (mask) writer.u(6, 0);
    });
    const commands = this.#unanswered.filter(({ sent }) => !sent);
    if (writer.flag(commands.length > 0)) {
      writer.u(0, this.#answered);
      writer.list(commands, (command) => {
        writer.u(0, command.number - this.#answered);
        writer.u(0, command.which);
        writeValue(writer, command.field, command.cell);
        command.sent = true;
      });
    }
    writer.flag(false);
    return writer.bytes();
  }

  /** Says whether the message held a snapshot. `reply` sends a piece's header back. */
  receive(bytes, reply) {
    if (bytes[0] === 0) {
      reply(bytes.slice(0, 4));
      this.#pieces.push(bytes.slice(4));
      return bytes[1] === 2 && this.receive(Buffer.concat(this.#pieces.splice(0)));
    }
    const reader = new Reader(bytes, this.notice.welcome?.capabilities?.includes("edits"));
    const parts = reader.bits(8);
    if (parts & 1) this.#takeNotice(JSON.parse(reader.text()));
    const report = parts & 2 && { serial: reader.bits(8), ageMs: reader.s(6) };
    if (parts & 4) this.#receipt = reader.bits(16);
    if (parts & 8) this.pressesDone = reader.u(4);
    const births = parts & 16 ? reader.list(() => ({ table: reader.u(0), id: reader.u(6), ago: reader.u(0) })) : [];
    const events = parts & 32 ? reader.list(() => this.#readEvent(reader)) : [];
    if (parts & 64) {
      reader.align();
      const snapshot = readSnapshot(reader, this.#tables, this.last, this.#older, (branch) => this.met.add(branch));
      [this.#older, this.last] = [this.last, snapshot];
    }
    reader.end();

    const { tick } = this.last;
    if (report) this.reports.push({ ...report, tick });
    for (const { ago, ...birth } of births) this.births.push({ ...birth, inputTick: tick - ago });
    for (const { ago, ...event } of events) this.events.push({ ...event, tick: tick - ago });
    return (parts & 64) !== 0;
  }

  #readEvent(reader) {
    const ago = reader.u(0);
    const [name, field] = Object.entries(this.#schema.events)[reader.u(0)];
    const origin = reader.u(0);
    if (origin) reader.u(0);
    return { ago, name, origin, payload: field.show(readValue(reader, field)) };
  }

  #takeNotice(notice) {
    if (notice.welcome) {
      [this.last, this.#older] = [{ tick: 0, rows: this.#tables.map(() => []) }, undefined];
      [this.notice, this.pressesDone] = [{ inputEvery: 1, locked: false, roster: [] }, 0];
      for (const command of this.#unanswered) command.sent = false;
    }
    const { roster = [], left = [], refusals = [], answered = 0 } = notice;
    const stale = [...left, ...roster.map((entry) => entry.seat)];
    const kept = this.notice.roster.filter((entry) => !stale.includes(entry.seat));
    Object.assign(this.notice, notice, { roster: [...kept, ...roster].sort((a, b) => a.seat - b.seat) });
    this.refusals.push(...refusals);
    this.#answered = Math.max(this.#answered, answered);
    this.#unanswered = this.#unanswered.filter(({ number }) => number > this.#answered);
  }
}
