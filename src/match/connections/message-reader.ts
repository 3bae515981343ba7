import { EdgetickError, fail } from "../../core/errors.ts";
import { CLOSE_CODES, type CloseReason, PING } from "../../core/protocol/close-codes.ts";
import { HELLO, LEAVE, type LockstepCheck, MAX_MESSAGE_BYTES, type Packet } from "../../core/protocol/messages.ts";
import { CHECKPOINT_PIECE, TO_ANCHOR } from "../../core/protocol/peer/anchor-messages.ts";
import { decodeHello, decodePacket, decodePieceReceipt } from "../../core/protocol/server-codec.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { CommandInbox } from "../inputs/command-inbox.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import type { ConnectionRegistry } from "./connection-registry.ts";
import { type Connection, messagesASecond } from "./connection.ts";
import type { Handshake } from "./handshake.ts";

/** A message counts as one more message for each of these that it holds. */
const BYTES_A_MESSAGE = 1024;
/**
 * So it does for each of these inputs, or commands that are ignored, since they take longer to read than their bytes
 * show. A client sends one input a tick, and repeats its commands once after a welcome.
 */
const ITEMS_A_MESSAGE = 8;
/**
 * A match that is not ticking deals with commands as they come, so their rate is what bounds its work. A ticking one
 * takes at most 64 of a seat's in a tick, and so never reaches this.
 */
const COMMANDS_A_TICK = 64;
const MIN_COMMANDS_A_SECOND = 2000;
const COMMAND_BURST_MS = 1000;

export interface MessageListener {
  pinged(connection: Connection): void;
  /** The participant has proved that it received everything up to this tick. */
  acknowledged(participant: Participant, tick: number): void;
  checked(participant: Participant, check: LockstepCheck): void;
  leaving(): void;
  /** A page has sent something for the anchor. This throws what closes the sender. */
  toAnchor(connection: Connection, bytes: Uint8Array): void;
}

/** Checks and decodes each message from a client, and hands its parts to their owners. A bad one closes its sender. */
export class MessageReader {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #connections: ConnectionRegistry;
  readonly #handshake: Handshake;
  readonly #listener: MessageListener;
  readonly #commandsSpentUntilMs = new WeakMap<CommandInbox, number>();

  constructor(
    simulation: Simulation,
    room: Room,
    connections: ConnectionRegistry,
    handshake: Handshake,
    listener: MessageListener,
  ) {
    this.#simulation = simulation;
    this.#room = room;
    this.#connections = connections;
    this.#handshake = handshake;
    this.#listener = listener;
  }

  read(connection: Connection, data: Uint8Array | string, nowMs: number): void {
    const { game } = this.#room;
    const { participant } = connection;
    try {
      if (data.length > MAX_MESSAGE_BYTES)
        fail("too_large", `A message may have ${MAX_MESSAGE_BYTES} bytes, not ${data.length}.`);
      const pieceReceipt = typeof data === "string" ? null : decodePieceReceipt(data);
      // The server decides how many pieces there are, so their receipts are free.
      if (pieceReceipt !== null && connection.flow.confirmPiece(pieceReceipt, nowMs)) return connection.pinged(nowMs);
      this.#charge(connection, 1 + Math.floor(data.length / BYTES_A_MESSAGE), nowMs);
      if (data === PING) this.#listener.pinged(connection);
      else if (typeof data === "string") fail("bad_message", "Messages must be binary, not text.");
      else if (!participant) this.#handshake.accept(connection, decodeHello(data), nowMs);
      else if (data.length === 1 && data[0] === LEAVE) this.#leave(connection, participant, nowMs);
      else if (connection.isPeer && (data[0] === TO_ANCHOR || data[0] === CHECKPOINT_PIECE))
        this.#listener.toAnchor(connection, data);
      else if (connection.isPeer && data[0] === HELLO)
        this.#handshake.accept((connection = this.#connections.reopen(connection, nowMs)), decodeHello(data), nowMs);
      // What was sent before the match moved is sent again where it runs now.
      else if (!connection.isServed) return;
      else if (pieceReceipt !== null && connection.wasResumed) this.#readOldPieceReceipt(connection, nowMs);
      else this.#readPacket(connection, participant, decodePacket(game.layout, data), nowMs);
    } catch (error) {
      if (!(error instanceof EdgetickError && error.code in CLOSE_CODES)) throw error;
      this.#connections.close(connection, error.code as CloseReason, error.message, nowMs);
    }
  }

  #charge(connection: Connection, messages: number, nowMs: number): void {
    if (!connection.charge(messages, nowMs))
      fail("rate_limited", `Over ${messagesASecond(this.#room.game)} messages a second.`);
  }

  #readOldPieceReceipt(connection: Connection, nowMs: number): void {
    connection.pinged(nowMs);
    connection.flow.progressed(nowMs);
  }

  #leave(connection: Connection, participant: Participant, nowMs: number): void {
    this.#connections.close(connection, "left", "You left the match.", nowMs);
    // After the end a spectator keeps their place, as a player does, because it lets them ask for the rematch.
    if (this.#room.lifecycle.ended && !(participant instanceof Seat)) return;
    participant.beginLeaving();
    this.#listener.leaving();
  }

  #readPacket(connection: Connection, participant: Participant, packet: Packet, nowMs: number): void {
    connection.packetArrived(packet.serial, nowMs);
    if (packet.receipt !== null) {
      const tick = connection.flow.confirm(packet.receipt, nowMs);
      if (tick !== null) this.#listener.acknowledged(participant, tick);
      if (connection.flow.isGuessing) fail("bad_message", "This client returns receipts that were never sent.");
    }
    if (packet.check) this.#listener.checked(participant, packet.check);
    const { inputs, commands } = packet;
    const inbox = this.#room.lifecycle.ended ? null : participant.commands;
    const isPlaying = inbox && participant instanceof Seat;
    const queued = inbox && commands.length > 0 ? this.#queueCommands(inbox, packet, nowMs) : 0;
    const items = inputs.length + commands.length - queued;
    if (items >= ITEMS_A_MESSAGE) this.#charge(connection, Math.floor(items / ITEMS_A_MESSAGE), nowMs);
    if (isPlaying) connection.inputs.receive(packet, this.#simulation.state.tick + 1);
  }

  /** Returns how many of them have yet to run. */
  #queueCommands(inbox: CommandInbox, { commands, answered }: Packet, nowMs: number): number {
    const spentUntilMs = Math.max(this.#commandsSpentUntilMs.get(inbox) ?? 0, nowMs);
    // The client reconnects after this close, and sends them again, so no command is lost.
    if (spentUntilMs - nowMs > COMMAND_BURST_MS) fail("silent", "Commands are coming too fast. Say hello again.");
    inbox.receive(commands, answered);
    const unrun = commands.filter(({ number }) => number > inbox.lastRun).length;
    const aSecond = Math.max(MIN_COMMANDS_A_SECOND, COMMANDS_A_TICK * this.#room.game.tickRate);
    this.#commandsSpentUntilMs.set(inbox, spentUntilMs + (1000 * unrun) / aSecond);
    return unrun;
  }
}
