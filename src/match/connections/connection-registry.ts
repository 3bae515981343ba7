import type { Game } from "../../core/game/game.ts";
import type { CloseReason } from "../../core/protocol/close-codes.ts";
import type { Deadlines } from "../deadlines.ts";
import type { ConnectionId, Effects } from "../ports.ts";
import type { Participant } from "../room/seat.ts";
import { Connection } from "./connection.ts";

/** Twice the most seats, so that everyone can reconnect at once. Past it, the oldest is closed. */
const MAX_GREETING = 512;
/** A client that sends but returns no receipt for this long has stopped reading. */
const TOO_SLOW_MS = 15_000;
const SEAT_IS_GONE: readonly CloseReason[] = ["left", "bad_token"];

/** A match's open connections, and which participant has which. It closes those that fall silent or stop reading. */
export class ConnectionRegistry {
  readonly #game: Game;
  readonly #onDisconnect: (participant: Participant) => void;
  readonly #byId = new Map<ConnectionId, Connection>();
  readonly #byParticipant = new Map<Participant, Connection>();
  readonly #greeting = new Set<Connection>();
  /** What each participant's last connection had used of its rate, so that reconnecting does not refill it. */
  readonly #spentUntilMs = new WeakMap<Participant, number>();
  readonly #closes: Effects["closes"][number][] = [];
  readonly #heldCloses: Effects["closes"][number][] = [];

  constructor(game: Game, onDisconnect: (participant: Participant) => void) {
    this.#game = game;
    this.#onDisconnect = onDisconnect;
  }

  /** In the order that they opened. */
  get all(): Iterable<Connection> {
    return this.#byId.values();
  }

  get size(): number {
    return this.#byId.size;
  }

  get hasCloses(): boolean {
    return this.#closes.length > 0;
  }

  /** When the oldest socket that has not said hello must be closed. */
  get helloDeadlineMs(): number {
    for (const connection of this.#greeting) return connection.silentAtMs;
    return Infinity;
  }

  get(id: ConnectionId): Connection | undefined {
    return this.#byId.get(id);
  }

  of(participant: Participant): Connection | undefined {
    return this.#byParticipant.get(participant);
  }

  open(id: ConnectionId, nowMs: number, heardAtMs = nowMs): Connection {
    const connection = new Connection(this.#game, id, heardAtMs);
    const [oldest] = this.#greeting;
    if (this.#greeting.size >= MAX_GREETING)
      this.close(oldest!, "silent", "Too many sockets are waiting to say hello.", nowMs);
    this.#byId.set(id, connection);
    this.#greeting.add(connection);
    return connection;
  }

  /** Gives a participant this connection, and closes the one that they had. */
  bind(connection: Connection, participant: Participant, state: "joining" | "resumed", nowMs: number): void {
    const old = this.of(participant);
    if (old) this.close(old, "replaced", "This seat was opened somewhere else.", nowMs);
    this.#greeting.delete(connection);
    this.#byParticipant.set(participant, connection);
    connection.bind(participant, state, this.#spentUntilMs.get(participant) ?? 0);
    participant.connect();
  }

  /** Begins a new connection on the same socket, for a peer's second hello. */
  reopen({ id }: Connection, nowMs: number): Connection {
    this.remove(id, nowMs);
    return this.open(id, nowMs);
  }

  close(connection: Connection, reason: CloseReason, message: string, nowMs: number): void {
    this.#closes.push([connection.id, connection.knownReason(reason), message]);
    this.remove(connection.id, nowMs);
  }

  /** Forgets a socket. A replaced socket is forgotten already, so its late close changes nothing. */
  remove(id: ConnectionId, nowMs: number): void {
    const connection = this.#byId.get(id);
    if (!connection) return;
    const { participant } = connection;
    connection.close();
    this.#byId.delete(id);
    this.#greeting.delete(connection);
    if (!participant) return;
    this.#byParticipant.delete(participant);
    this.#spentUntilMs.set(participant, connection.spentUntilMs);
    participant.disconnect(nowMs);
    this.#onDisconnect(participant);
  }

  /** Closes dead connections. With `wakesForThem`, the match also wakes when the next one would count as dead. */
  closeDead(deadlines: Deadlines, wakesForThem: boolean): void {
    const { nowMs } = deadlines;
    for (const connection of this.#byId.values()) {
      const { participant, silentAtMs, flow } = connection;
      if (wakesForThem && participant && silentAtMs > nowMs) deadlines.wakeAt(silentAtMs);
      if (silentAtMs <= nowMs) this.close(connection, "silent", "Nothing was heard from this client.", nowMs);
      else if (flow.stalledMs(nowMs) > TOO_SLOW_MS)
        this.close(connection, "too_slow", "This client has stopped reading.", nowMs);
    }
  }

  /** Closes the connections that know the result. Someone who has only just come back is told it first. */
  closeAfterEnd(nowMs: number): void {
    for (const connection of this.#byId.values()) {
      if (connection.participant && connection.state !== "joining")
        this.close(connection, "ended", "This match has ended.", nowMs);
    }
  }

  /** A close that says that a seat is gone waits until `isStored`, since a crash could bring the seat back. */
  takeCloses(isStored: boolean): Effects["closes"] {
    const closes = this.#closes.splice(0);
    if (isStored) return [...this.#heldCloses.splice(0), ...closes];
    this.#heldCloses.push(...closes.filter(([, reason]) => SEAT_IS_GONE.includes(reason)));
    return closes.filter(([, reason]) => !SEAT_IS_GONE.includes(reason));
  }
}
