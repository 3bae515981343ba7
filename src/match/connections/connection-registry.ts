import { EdgetickError, fail } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import { CLOSE_CODES, type CloseReason, PING } from "../../core/protocol/close-codes.ts";
import * as wire from "../../core/protocol/messages.ts";
import { decodeHello, decodePacket } from "../../core/protocol/server-codec.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Attachment, ConnectionId, Effects } from "../ports.ts";
import type { Room } from "../room/room.ts";
import { Connection, messagesASecond } from "./connection.ts";
import { Member } from "./member.ts";

const HELLO_TIMEOUT_MS = 10_000;
/** Twice the most seats, so that everyone can reconnect at once. The oldest makes way. */
const MAX_UNGREETED = 512;
/** Longer than any stall that a match could be played through. */
const SILENCE_MS = 10_000;
/** An idle client pings, and a hidden tab may get a timer only once a minute. */
const IDLE_SILENCE_MS = 90_000;
/** A client that talks but returns no receipt for this long has stopped reading. */
const TOO_SLOW_MS = 15_000;
const REMEMBERED_STREAMS = 8;

/** What the gate needs from the rest of the match. */
export interface GateListener {
  nextTick(): number;
  /** Someone connected or dropped. `stored` is true for a socket that storage already counts as connected. */
  presenceChanged(stored: boolean): void;
  /** A reserved seat's player has connected for the first time. */
  arrived(): void;
  left(token: string): void;
  checked(connection: Connection, check: wire.LockstepCheck): void;
}

/** The match's sockets: it greets them, reads them, and closes those that misbehave or fall silent. */
export class ConnectionRegistry {
  readonly connections = new Map<ConnectionId, Connection>();
  readonly attachments: Effects["attachments"] = [];
  readonly closes: Effects["closes"] = [];
  /** Names this run of ticks. It is random and not counted, since the write that counted it could be lost. */
  epoch: number;
  readonly #members = new Map<string, Member>();
  readonly #ungreeted = new Set<Connection>();
  readonly #game: Game;
  readonly #room: Room;
  readonly #listener: GateListener;
  #knowsPings = false;

  constructor(game: Game, room: Room, epoch: number, listener: GateListener) {
    this.#game = game;
    this.#room = room;
    this.epoch = epoch;
    this.#listener = listener;
    for (const seat of room.seats)
      if (seat.player !== null && seat.arrived) this.#members.set(seat.token, new Member(seat));
  }

  get members(): Iterable<Member> {
    return this.#members.values();
  }

  /** When the oldest socket that has not said hello must be closed. */
  get helloDeadlineMs(): number | null {
    for (const connection of this.#ungreeted) return connection.heardAtMs + HELLO_TIMEOUT_MS;
    return null;
  }

  member(token: string): Member | undefined {
    return this.#members.get(token);
  }

  open(id: ConnectionId, nowMs: number): Connection {
    const connection = new Connection(this.#game, id, nowMs);
    const [oldest] = this.#ungreeted;
    if (this.#ungreeted.size >= MAX_UNGREETED)
      this.close(oldest!, "silent", "Too many sockets are waiting to say hello.", nowMs);
    this.connections.set(id, connection);
    this.#ungreeted.add(connection);
    return connection;
  }

  /** Takes back a socket that outlived hibernation. */
  adopt(id: ConnectionId, attachment: Attachment | null, nowMs: number): void {
    const connection = this.open(id, nowMs);
    if (!attachment) return;
    connection.adopted = true;
    const member = this.#memberFor(attachment.token);
    if (member) this.#bind(connection, member, nowMs);
    else this.close(connection, "bad_token", "The seat has expired.", nowMs);
  }

  receive(id: ConnectionId, data: Uint8Array | string, nowMs: number): void {
    const connection = this.connections.get(id);
    if (!connection) return;
    connection.adopted = false;
    try {
      if (data.length > wire.MAX_MESSAGE_BYTES)
        fail("too_large", `A message may have ${wire.MAX_MESSAGE_BYTES} bytes, not ${data.length}.`);
      if (!connection.afford(data.length, nowMs))
        fail("rate_limited", `Over ${messagesASecond(this.#game)} messages a second.`);
      if (data === PING) this.pinged(id, nowMs);
      else if (typeof data === "string") fail("bad_message", "Messages must be binary, not text.");
      else if (!connection.member) this.#greet(connection, decodeHello(data), nowMs);
      else if (data.length === 1 && data[0] === wire.LEAVE) this.#leave(connection, connection.member, nowMs);
      else this.#read(connection, connection.member, decodePacket(this.#game.layout, data), nowMs);
    } catch (error) {
      if (!(error instanceof EdgetickError && error.code in CLOSE_CODES)) throw error;
      this.close(connection, error.code as CloseReason, error.message, nowMs);
    }
  }

  pinged(id: ConnectionId, atMs: number): void {
    const connection = this.connections.get(id);
    if (connection?.member) connection.heardAtMs = connection.adopted ? atMs : Math.max(atMs, connection.heardAtMs);
  }

  close(connection: Connection, reason: CloseReason, message: string, nowMs: number): void {
    this.closes.push([connection.id, reason, message]);
    this.drop(connection.id, nowMs);
  }

  /** Forgets a socket. A replaced one is forgotten already, so its late close changes nothing. */
  drop(id: ConnectionId, nowMs: number): void {
    const connection = this.connections.get(id);
    if (!connection) return;
    this.connections.delete(id);
    this.#ungreeted.delete(connection);
    if (!connection.member) return;
    connection.member.connection = null;
    connection.member.holder.awaySinceMs = nowMs;
    this.#listener.presenceChanged(false);
  }

  /** Forgets a member whose pass is no longer good. */
  evict(token: string, reason: CloseReason, message: string, nowMs: number): void {
    const connection = this.#members.get(token)?.connection;
    if (connection) this.close(connection, reason, message, nowMs);
    this.#members.delete(token);
  }

  /** The driver has just told of the pings that the platform answered. Only then can an idle link be judged. */
  pingsAreKnown(): void {
    this.#knowsPings = true;
  }

  /** `wakes` is false where noticing a dead link is not worth waking a hibernating match for. */
  closeSilent(deadlines: Deadlines, wakes: boolean): void {
    const { nowMs } = deadlines;
    for (const connection of this.connections.values()) {
      const { member, told, heardAtMs, flow } = connection;
      const silentAtMs = heardAtMs + (!member ? HELLO_TIMEOUT_MS : told?.shared.ticking ? SILENCE_MS : IDLE_SILENCE_MS);
      const mayHavePinged = member && !told?.shared.ticking && !this.#knowsPings;
      if (wakes && member && (mayHavePinged || silentAtMs > nowMs)) deadlines.wakeAt(silentAtMs);
      if (!mayHavePinged && silentAtMs <= nowMs)
        this.close(connection, "silent", "Nothing was heard from this client.", nowMs);
      else if (flow.waitedMs(nowMs) > TOO_SLOW_MS)
        this.close(connection, "too_slow", "This client has stopped reading.", nowMs);
    }
    this.#knowsPings = false;
  }

  /** A seat is freed only once the commands that came before its leaving have run. */
  releaseLeavers(): void {
    for (const { leaving, commands, holder } of this.#members.values())
      if (leaving && commands.length === 0) this.#listener.left(holder.token);
  }

  isLeaving(token: string): boolean {
    return this.#members.get(token)?.leaving === true;
  }

  /** A player who was leaving has been given the seat again, and that pass must stay good. */
  stay(token: string): void {
    const member = this.#members.get(token);
    if (member) member.leaving = false;
  }

  #leave(connection: Connection, member: Member, nowMs: number): void {
    member.leaving = true;
    this.close(connection, "left", "You left the match.", nowMs);
    this.releaseLeavers();
  }

  #memberFor(token: string): Member | undefined {
    const { seats, spectators } = this.#room;
    const holder = [...seats, ...spectators].find((one) => one.token === token && one.player !== null);
    if (holder && !this.#members.has(token)) this.#members.set(token, new Member(holder));
    return this.#members.get(token);
  }

  #bind(connection: Connection, member: Member, nowMs: number): void {
    if (member.connection) this.close(member.connection, "replaced", "This seat was opened somewhere else.", nowMs);
    this.#ungreeted.delete(connection);
    connection.member = member;
    member.connection = connection;
    member.leaving = false;
    member.holder.awaySinceMs = null;
    this.#listener.presenceChanged(connection.adopted);
  }

  #greet(connection: Connection, hello: wire.Hello, nowMs: number): void {
    const { name, version, layout } = this.#game;
    if (hello.protocol !== wire.PROTOCOL_VERSION)
      fail("update_needed", "Update needed: the server speaks another protocol version. Reload the page.");
    if (hello.game !== name || hello.version !== version || hello.fingerprint !== layout.fingerprint) {
      fail(
        "update_needed",
        `Update needed: the server has another definition of the game (version ${version}). Reload the page.`,
      );
    }
    const member =
      this.#memberFor(hello.token) ?? fail("bad_token", "This token holds no seat here. The seat may have expired.");
    const { seat } = member;
    // It was offline when it was replaced. Taking the seat back could run its commands twice.
    if (seat?.oldStreams.includes(hello.stream)) fail("replaced", "This seat was opened somewhere else.");
    if (seat && (!seat.arrived || seat.stream !== hello.stream)) {
      if (seat.arrived) seat.oldStreams = [...seat.oldStreams, seat.stream].slice(-REMEMBERED_STREAMS);
      else this.#listener.arrived();
      Object.assign(seat, { stream: hello.stream, lastCommand: 0, refusals: [], arrived: true });
      Object.assign(member, { commands: [], answered: 0 });
      this.#room.firstArrivalMs ??= nowMs;
    }
    const [epoch, tick] = hello.resume ?? [this.epoch, Infinity];
    if (epoch === this.epoch) member.forgetEventsUpTo((connection.resumeTick = tick));
    member.eventsSentTick = -1;
    connection.heardAtMs = nowMs;
    connection.lastPacket = { serial: 0, atMs: nowMs, reported: false };
    this.#bind(connection, member, nowMs);
    this.attachments.push([connection.id, { token: hello.token }]);
  }

  #read(connection: Connection, member: Member, packet: wire.Packet, nowMs: number): void {
    connection.heardAtMs = nowMs;
    connection.lastPacket = { serial: packet.serial, atMs: nowMs, reported: false };
    if (packet.receipt !== null) {
      member.forgetEventsUpTo(connection.flow.confirm(packet.receipt, nowMs) ?? -1);
      if (connection.flow.isGuessing) fail("bad_message", "This client returns receipts that were never sent.");
    }
    if (packet.check) this.#listener.checked(connection, packet.check);
    const { seat } = member;
    if (!seat || this.#room.ended) return;
    connection.takeInputs(packet, this.#listener.nextTick());
    if (packet.commands.length === 0) return;
    seat.refusals = seat.refusals.filter(([number]) => number > packet.answered);
    for (const command of packet.commands) {
      // After a reconnection, a client sends again whatever has had no answer.
      if (command.number > (member.commands.at(-1)?.number ?? seat.lastCommand)) member.commands.push(command);
    }
    if (member.commands.length + seat.refusals.length <= wire.MAX_PENDING_COMMANDS) return;
    member.commands = [];
    fail("rate_limited", `Over ${wire.MAX_PENDING_COMMANDS} commands are waiting for an answer.`);
  }
}
