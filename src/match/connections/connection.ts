import type { Game } from "../../core/game/game.ts";
import { BANS, PEERS } from "../../core/protocol/capabilities.ts";
import type { CloseReason } from "../../core/protocol/close-codes.ts";
import { InputBuffer } from "../inputs/input-buffer.ts";
import { invariant } from "../invariant.ts";
import type { ConnectionId } from "../ports.ts";
import type { Participant } from "../room/seat.ts";
import { FlowControl } from "./flow-control.ts";

const HELLO_TIMEOUT_MS = 10_000;
/** Longer than any stall that a match could be played through. */
const SILENCE_MS = 10_000;
/** An idle client pings, and a hidden tab may get a timer only once a minute. */
const IDLE_SILENCE_MS = 90_000;
/** A TCP stall delivers its backlog at once, so the bucket must hold a whole stall. */
const MESSAGE_BURST_MS = 5000;

/** Several times what a client sends, even one whose clock runs three times too fast. */
export function messagesASecond({ tickRate }: Game): number {
  return 4 * tickRate + 120;
}

/**
 * ```
 * greeting ──▶ joining ──▶ idle ◀──▶ ticking        Any state can become closed.
 *     ╰──▶ resumed ─┴───────╯
 * ```
 * A connection that must be welcomed again goes back to `joining`.
 *
 * - `greeting`: it has not said hello.
 * - `joining`: its hello was accepted, and it waits for its welcome.
 * - `resumed`: it stayed open while the match was out of memory, and has neither spoken nor been welcomed since.
 * - `idle` and `ticking`: it was welcomed, and was last told that the match is not, or is, ticking.
 */
type ConnectionState =
  | { readonly is: "greeting" | "closed"; readonly participant: null }
  | { readonly is: "joining" | "resumed" | "idle" | "ticking"; readonly participant: Participant };

export interface PacketArrival {
  readonly serial: number;
  readonly atMs: number;
}

/** One socket: its state, its rate limit, and when it was last heard. */
export class Connection {
  readonly id: ConnectionId;
  readonly flow = new FlowControl();
  readonly inputs: InputBuffer;
  readonly #messageCostMs: number;
  #state: ConnectionState = { is: "greeting", participant: null };
  #heardAtMs: number;
  #lastPacket: PacketArrival | null = null;
  #spentUntilMs = 0;
  #wasResumed = false;
  #knowsBans = false;
  #isPeer = false;
  #isServed = true;

  constructor(game: Game, id: ConnectionId, heardAtMs: number) {
    this.id = id;
    this.inputs = new InputBuffer(game);
    this.#messageCostMs = 1000 / messagesASecond(game);
    this.#heardAtMs = heardAtMs;
  }

  get state(): ConnectionState["is"] {
    return this.#state.is;
  }

  get participant(): Participant | null {
    return this.#state.participant;
  }

  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  /** Whether its client can play over direct links. */
  get isPeer(): boolean {
    return this.#isPeer;
  }

  /** False while it is sent no play and its packets are ignored, because the match runs elsewhere. */
  get isServed(): boolean {
    return this.#isServed;
  }

  noteCapabilities(capabilities: readonly string[] = []): void {
    this.#isPeer = capabilities.includes(PEERS);
    this.#knowsBans = capabilities.includes(BANS);
  }

  /** The nearest reason that this client knows. It would reconnect after a close code that it does not. */
  knownReason(reason: CloseReason): CloseReason {
    return reason === "banned" && !this.#knowsBans ? "kicked" : reason;
  }

  /** When its rate limit will have recovered from all that it has sent. */
  get spentUntilMs(): number {
    return this.#spentUntilMs;
  }

  /** Whether the socket is older than this boot of the match, so that it may return receipts which nobody remembers. */
  get wasResumed(): boolean {
    return this.#wasResumed;
  }

  /** Null for a resumed connection that has not sent one yet. */
  get lastPacket(): PacketArrival | null {
    return this.#lastPacket;
  }

  /** When it counts as dead, unless it is heard before then. */
  get silentAtMs(): number {
    const { is } = this.#state;
    return this.#heardAtMs + (is === "greeting" ? HELLO_TIMEOUT_MS : is === "ticking" ? SILENCE_MS : IDLE_SILENCE_MS);
  }

  /** Charges for that many messages, and returns whether the connection is still within its rate. */
  charge(messages: number, nowMs: number): boolean {
    this.#spentUntilMs = Math.max(this.#spentUntilMs, nowMs) + messages * this.#messageCostMs;
    return this.#spentUntilMs - nowMs <= MESSAGE_BURST_MS;
  }

  bind(participant: Participant, is: "joining" | "resumed", spentUntilMs: number): void {
    invariant(this.#state.is === "greeting", "a connection is bound once");
    this.#spentUntilMs = Math.max(this.#spentUntilMs, spentUntilMs);
    this.#wasResumed = is === "resumed";
    this.#state = { is, participant };
  }

  /** The hello counts as packet 0. */
  packetArrived(serial: number, atMs: number): void {
    this.#heardAtMs = atMs;
    this.#lastPacket = { serial, atMs };
    if (this.#state.is === "resumed") this.#become("joining");
  }

  /** A ping does not put off the deadline for the hello. */
  pinged(atMs: number): void {
    if (this.participant) this.#heardAtMs = Math.max(this.#heardAtMs, atMs);
  }

  /** The client has been told whether the match is ticking, in its welcome or later. */
  notified(isTicking: boolean, nowMs: number): void {
    this.#become(isTicking ? "ticking" : "idle");
    // An idle client is allowed a longer silence, which must not count against it now.
    if (isTicking) this.#heardAtMs = nowMs;
  }

  /** Its client plays elsewhere, or waits for the match to come back. */
  standBy(): void {
    this.#isServed = false;
    this.#become("idle");
    this.flow.forgive();
  }

  /** The client must be welcomed again. */
  rejoin(): void {
    this.#isServed = true;
    this.#become("joining");
  }

  close(): void {
    this.#state = { is: "closed", participant: null };
  }

  #become(is: "joining" | "idle" | "ticking"): void {
    const { participant } = this.#state;
    invariant(participant, "only a bound connection is welcomed");
    this.#state = { is, participant };
  }
}
