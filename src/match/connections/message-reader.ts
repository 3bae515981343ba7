import { EdgetickError, fail } from "../../core/errors.ts";
import { CLOSE_CODES, type CloseReason, PING } from "../../core/protocol/close-codes.ts";
import { LEAVE, type LockstepCheck, MAX_MESSAGE_BYTES, type Packet } from "../../core/protocol/messages.ts";
import { decodeHello, decodePacket } from "../../core/protocol/server-codec.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import type { ConnectionRegistry } from "./connection-registry.ts";
import { type Connection, messagesASecond } from "./connection.ts";
import type { Handshake } from "./handshake.ts";

export interface MessageListener {
  pinged(connection: Connection): void;
  /** The participant has proved that it received everything up to this tick. */
  acknowledged(participant: Participant, tick: number): void;
  checked(participant: Participant, check: LockstepCheck): void;
  leaving(): void;
}

/** Checks and decodes each message from a client, and hands its parts to their owners. A bad one closes its sender. */
export class MessageReader {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #connections: ConnectionRegistry;
  readonly #handshake: Handshake;
  readonly #listener: MessageListener;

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
      if (!connection.charge(data.length, nowMs))
        fail("rate_limited", `Over ${messagesASecond(game)} messages a second.`);
      if (data === PING) this.#listener.pinged(connection);
      else if (typeof data === "string") fail("bad_message", "Messages must be binary, not text.");
      else if (!participant) this.#handshake.accept(connection, decodeHello(data), nowMs);
      else if (data.length === 1 && data[0] === LEAVE) this.#leave(connection, participant, nowMs);
      else this.#readPacket(connection, participant, decodePacket(game.layout, data), nowMs);
    } catch (error) {
      if (!(error instanceof EdgetickError && error.code in CLOSE_CODES)) throw error;
      this.#connections.close(connection, error.code as CloseReason, error.message, nowMs);
    }
  }

  #leave(connection: Connection, participant: Participant, nowMs: number): void {
    this.#connections.close(connection, "left", "You left the match.", nowMs);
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
    if (!(participant instanceof Seat) || this.#room.lifecycle.ended) return;
    connection.inputs.receive(packet, this.#simulation.state.tick + 1);
    if (packet.commands.length > 0) participant.commands.receive(packet.commands, packet.answered);
  }
}
