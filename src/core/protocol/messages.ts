// The messages of a match's socket. docs/protocol.md gives their bits.
import type { Packed } from "../codec/field-type.ts";
import type { Result, RosterEntry } from "../game/context.ts";
import type { StampedInput } from "../simulation/input-queue.ts";
import type { Round } from "../simulation/sealed/round.ts";

export const PROTOCOL_VERSION = 1;

/** A client's commands can carry a drawing or a selection of thousands of units, and nothing needs more. */
export const MAX_MESSAGE_BYTES = 128 * 1024;
/** Commands that one seat may have waiting for an answer. */
export const MAX_PENDING_COMMANDS = 1024;
/** An otherwise silent client sends this often, which keeps steering and flow control going. */
export const HEARTBEAT_MS = 250;

// With the capability "pieces", a large message from the server is cut up. Each piece starts with the byte 0, then
// MORE_PIECES or LAST_PIECE, and then a receipt. The client returns that header at once, as a message of its own.
export const MORE_PIECES = 1;
export const LAST_PIECE = 2;
export const PIECE_HEADER_BYTES = 4;
/** One piece arrives within the client's 6 s of silence on any link of over 25 kbit/s. */
export const PIECE_BYTES = 16_384;
/** 64 MiB, the most that a client reassembles. That is four times the largest state, for a checkpoint's extra frames. */
export const MAX_PIECED_BYTES = 67_108_864;

/** The server's answer to a request to join: what a client needs to open its socket. */
export interface Pass {
  readonly code: string;
  /** Null for a spectator. */
  readonly seat: number | null;
  readonly token: string;
  /** True if its player had already been in this seat. */
  readonly returning?: boolean | undefined;
  /** True for the match's shared screen, which is the host whenever it is connected. */
  readonly screen?: boolean | undefined;
}

// The first byte from a client.
export const HELLO = 1;
export const PACKET = 2;
export const LEAVE = 3;

export interface Hello {
  readonly protocol: number;
  readonly game: string;
  readonly version: number;
  readonly fingerprint: number;
  readonly token: string;
  /** Identifies one client instance, within which commands are numbered. A reloaded page has a new one. */
  readonly stream: string;
  /** Set on a socket that only sends a leave. It plays nothing, so its version of the game does not matter. */
  readonly leaving?: boolean;
  /** The last snapshot received, so that the events since can be sent again. */
  readonly resume?: readonly [epoch: number, tick: number];
  /** The additions to protocol 1 that the client speaks. Absent when it speaks none. */
  readonly capabilities?: readonly string[] | undefined;
  /** With "peers": the newest term that the client has heard of. */
  readonly term?: number | undefined;
}

export interface NumberedCommand {
  readonly number: number;
  readonly index: number;
  readonly payload: Packed;
}

export interface Packet {
  /** Counts this connection's packets, modulo 256. The hello is 0. */
  readonly serial: number;
  /** The newest tick that the client has given input for. */
  readonly tick: number;
  /** How far behind `tick` it draws the others, in ticks. */
  readonly viewLag: number;
  readonly receipt: number | null;
  readonly inputs: readonly StampedInput[];
  readonly commands: readonly NumberedCommand[];
  /** The commands up to this number have been answered, so the server may forget their answers. */
  readonly answered: number;
  readonly check: LockstepCheck | null;
}

/** The state hashes that a lockstep client reports, so that the server can detect a desync. */
export interface LockstepCheck {
  /** The hashes of the confirmed ticks that end at `lastTick`. */
  readonly lastTick: number;
  readonly hashes: readonly number[];
  /** After a repair, the first field that differed; otherwise empty. */
  readonly field: string;
}

// The first byte from the server says which parts follow, in this order.
export const HAS_NOTICE = 1;
export const HAS_REPORT = 2;
export const HAS_RECEIPT = 4;
export const HAS_PRESSES = 8;
export const HAS_BIRTHS = 16;
export const HAS_EVENTS = 32;
export const HAS_BODY = 64;
/** The server's ticks moved against real time, so earlier timing samples no longer hold. */
export const SHIFTED = 128;

export interface RosterNotice extends RosterEntry {
  readonly host: boolean;
  readonly ready: boolean;
  readonly rematch: boolean;
}

export type Phase = "waiting" | "playing" | "ended";

/** Resets the client's state. With it, the body needs no baseline and every other part of the notice is present. */
export interface Welcome {
  readonly id: string;
  readonly epoch: number;
  readonly options: unknown;
  /** The input that the seat starts this connection with. Absent if that is neutral, as it is without `.held()`. */
  readonly input?: Packed | undefined;
  /** Those of the hello's capabilities that the server speaks too. Absent if the hello had none. */
  readonly capabilities?: readonly string[] | undefined;
}

/** What changes rarely, as JSON. Only what changed is present. */
export interface Notice {
  welcome?: Welcome;
  phase?: Phase;
  /** Whether snapshots flow. If not, the client pings and the match may hibernate. */
  ticking?: boolean;
  /** The seconds of play when this was sent. */
  time?: number;
  /** A client sends inputs at most once in this many ticks. */
  inputEvery?: number;
  locked?: boolean;
  roster?: RosterNotice[];
  left?: number[];
  /** Commands up to this number have run and are stored. */
  answered?: number;
  refusals?: [number: number, code: string, reason: string][];
  rounds?: Round[];
  finishedRounds?: Round[];
  result?: Result;
  /** With `shareInputs`: the other seats' held inputs that have changed, as of this message's snapshot. Null is a seat that left. */
  inputs?: Readonly<Record<number, Packed>> | undefined;
}

export interface SentEvent {
  /** The snapshot's tick minus the tick at which the event was emitted. */
  readonly age: number;
  readonly index: number;
  readonly payload: Packed;
  /** The event's tick minus the tick of the input that caused it. Null if this client cannot have predicted it. */
  readonly lateTicks: number | null;
  /** Sent with `lateTicks`: the id of the entity whose `move` emitted it, or 0. */
  readonly mover: number;
}

/** An entity whose spawn this client may have predicted. */
export interface SentBirth {
  readonly table: number;
  /**
   * 0 if the entity has already despawned.
   * It is still listed, so that the same input's later spawns match in order.
   */
  readonly id: number;
  /** The snapshot's tick minus the tick of the input that spawned it. */
  readonly age: number;
}

/** Everything in a server's message but the body, which differs by mode. */
export interface Header {
  notice?: Notice;
  /** The serial of the newest packet received, and how long before this snapshot's tick was due that packet arrived. */
  report?: readonly [serial: number, ageMs: number];
  /**
   * A random number for the client to send back.
   * It proves that the client is reading, which flow control relies on.
   */
  receipt?: number;
  /** How many of this connection's presses have been applied or dropped. */
  pressesDone?: number;
  births?: readonly SentBirth[];
  events?: readonly SentEvent[];
  shifted?: boolean;
}
