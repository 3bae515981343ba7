import { fail } from "../../core/errors.ts";
import { CAPABILITIES, PEERS, agreeOn } from "../../core/protocol/capabilities.ts";
import { type Hello, PROTOCOL_VERSION } from "../../core/protocol/messages.ts";
import type { Attachment, Effects, SurvivingSocket } from "../ports.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import type { ConnectionRegistry } from "./connection-registry.ts";
import type { Connection } from "./connection.ts";

/** Hears of each connection that has been bound to its participant. One that was taken back has no `hello`. */
export type ConnectListener = (connection: Connection, agreed: Attachment, hello?: Hello) => void;

/** Binds connections to their participants, on a first connection and on every reconnection. */
export class Handshake {
  readonly #room: Room;
  readonly #connections: ConnectionRegistry;
  readonly #capabilities: readonly string[];
  readonly #onConnect: ConnectListener;
  readonly #attachments: Effects["attachments"][number][] = [];

  constructor(room: Room, connections: ConnectionRegistry, hasAnchor: boolean, onConnect: ConnectListener) {
    this.#capabilities = hasAnchor ? [...CAPABILITIES, PEERS] : CAPABILITIES;
    this.#room = room;
    this.#connections = connections;
    this.#onConnect = onConnect;
  }

  /** Throws `"update_needed"`, `"bad_token"`, `"banned"` or `"replaced"`. */
  accept(connection: Connection, hello: Hello, nowMs: number): void {
    this.#checkVersions(hello);
    const { token, stream, capabilities } = hello;
    const agreed = capabilities ? { token, capabilities: agreeOn(capabilities, this.#capabilities) } : { token };
    connection.noteCapabilities(agreed.capabilities);
    const ban = this.#room.banOf(token);
    if (ban !== undefined) fail("banned", ban);
    const participant =
      this.#room.participantWith(token) ??
      fail("bad_token", "This token holds no seat here. The seat may have expired.");
    this.#continueCommands(participant, stream, nowMs);
    connection.packetArrived(0, nowMs);
    this.#connections.bind(connection, participant, "joining", nowMs);
    this.#attachments.push([connection.id, agreed]);
    this.#onConnect(connection, agreed, hello);
  }

  /** Takes back a socket that stayed open while the match was out of memory. It needs no new hello. */
  takeBack({ id, attachment, heardAtMs }: SurvivingSocket, nowMs: number): void {
    const connection = this.#connections.open(id, nowMs, (attachment && heardAtMs) ?? nowMs);
    if (!attachment) return;
    connection.noteCapabilities(attachment.capabilities);
    const participant = this.#room.participantWith(attachment.token);
    if (!participant) return this.#connections.close(connection, "bad_token", "The seat has expired.", nowMs);
    this.#connections.bind(connection, participant, "resumed", nowMs);
    this.#onConnect(connection, attachment);
  }

  takeAttachments(): Effects["attachments"] {
    return this.#attachments.splice(0);
  }

  #checkVersions(hello: Hello): void {
    const { name, version, fingerprint } = this.#room.game;
    if (hello.protocol !== PROTOCOL_VERSION)
      fail("update_needed", "Update needed: the server speaks another protocol version. Reload the page.");
    if (hello.game === name && hello.version === version && hello.fingerprint === fingerprint) return;
    if (hello.leaving === true) return;
    fail(
      "update_needed",
      `Update needed: the server has another definition of the game (version ${version}). Reload the page.`,
    );
  }

  /** A reconnection goes on numbering its commands. A new page starts again. */
  #continueCommands(participant: Participant, stream: string, nowMs: number): void {
    const { commands } = participant;
    if (!commands) return;
    const hasArrived = participant instanceof Seat ? participant.hasArrived : commands.stream !== "";
    // This page was offline when a newer one took its seat. Taking the seat back could run its commands twice.
    if (commands.wasReplaced(stream)) fail("replaced", "This seat was opened somewhere else.");
    if (!hasArrived || commands.stream !== stream) commands.startStream(stream, hasArrived);
    if (!hasArrived && participant instanceof Seat) this.#room.noteArrival(participant, nowMs);
  }
}
