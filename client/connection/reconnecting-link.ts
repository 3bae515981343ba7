import { BitWriter } from "../../src/core/codec/bits.ts";
import { EdgetickError, messageOf } from "../../src/core/errors.ts";
import { FINAL_REASONS, FIRST_CLOSE_CODE, PING } from "../../src/core/protocol/close-codes.ts";
import { LAST_PIECE, MAX_PIECED_BYTES, PIECE_HEADER_BYTES } from "../../src/core/protocol/messages.ts";
import type { Environment, Socket, SocketListener } from "./ports.ts";
import {
  CONNECT_ROUND_TRIPS,
  FORGET_READ_ERRORS_MS,
  GIVE_UP_JOIN_MS,
  MAX_READ_ERRORS,
  PING_EVERY_MS,
  SILENCE_MS,
  STABLE_MS,
  checkTimeoutMs,
  retryDelayMs,
} from "./reconnect-policy.ts";

export interface LinkListener {
  opened(nowMs: number): void;
  message(bytes: Uint8Array, nowMs: number): void;
  /** A ping was answered after this long. */
  ponged?(rttMs: number): void;
  /** The socket was lost, and the link will try again. */
  lost(): void;
  /** The link has closed for good: the server refused this client or cannot be read, or a join never reached it. */
  failed(error: EdgetickError): void;
}

/** There is no socket. While `"waiting"`, the next one opens at `endsAtMs`. Once `"closed"`, none ever does. */
interface Disconnected {
  readonly name: "waiting" | "closed";
  readonly socket?: undefined;
  readonly endsAtMs: number;
}

/** There is a socket. It is `"connecting"` until the match's first message, and `"up"` from then on. */
interface Connected {
  name: "connecting" | "up";
  readonly socket: Socket;
  /** The socket's receiving end, for the dev tools to delay. */
  readonly listener: SocketListener;
  /** When the socket counts as dead, unless something arrives first. */
  endsAtMs: number;
  onClosed?: (code: number) => void;
  /** When its first whole message came. */
  upAtMs?: number;
  /** When each unanswered ping was sent. They are answered in order, so these span one round trip or one silence. */
  readonly pings: number[];
  /** How much has come of a message that arrives in pieces. */
  piecesBytes: number;
  /** While the link is being checked: how many pongs are still to come, and how long a silence it allows. */
  check?: { pongs: number; readonly timeoutMs: number } | undefined;
}

/** What a Session needs of its link. */
export type Link = Pick<ReconnectingLink, keyof ReconnectingLink>;

/** Keeps one socket to the match open: it detects silence, and reconnects with jittered back-off. */
export class ReconnectingLink {
  state: Disconnected | Connected = { name: "waiting", endsAtMs: -Infinity };
  readonly #environment: Environment;
  readonly #listener: LinkListener;
  #retries = 0;
  #readErrors = 0;
  #heardAtMs = 0;
  #giveUpAtMs: number;
  #pingAtMs = 0;
  /** Why a join would have failed, judging by how far it has got. */
  #problem = "did not open. Is the server running, and this origin in its origins setting?";

  constructor(environment: Environment, listener: LinkListener) {
    this.#environment = environment;
    this.#listener = listener;
    this.#giveUpAtMs = environment.now() + GIVE_UP_JOIN_MS;
  }

  get isUp(): boolean {
    return this.state.name === "up";
  }

  /** When anything last arrived. */
  get heardAtMs(): number {
    return this.#heardAtMs;
  }

  /** Since when an answer has been awaited, to a ping or to a reconnection. Infinity if none is. */
  get awaitedSinceMs(): number {
    const { state } = this;
    return state.name === "up" ? (state.pings[0] ?? Infinity) : this.#heardAtMs;
  }

  send(bytes: Uint8Array): void {
    this.state.socket?.send(bytes);
    // An idle link pings after each send, so that a command sent into a dead socket is noticed soon.
    this.pingSoon();
  }

  /** Makes the next `poll` of an idle link send a ping. */
  pingSoon(): void {
    this.#pingAtMs = 0;
  }

  /** Finds out now whether the socket is alive, and cuts any back-off short. `poll` must follow. */
  check(nowMs: number, rttMs: number): void {
    const { state } = this;
    if (state.name === "waiting") {
      this.#retries = 0;
      this.state = { name: "waiting", endsAtMs: nowMs };
    }
    // A download would hold the pong up, and its pieces are a check already.
    if (!state.socket || state.check || state.piecesBytes) return;
    const isUp = state.name === "up";
    const timeoutMs = checkTimeoutMs(rttMs) * (isUp ? 1 : CONNECT_ROUND_TRIPS);
    if (isUp) state.check = { pongs: this.#ping(state, nowMs), timeoutMs };
    state.endsAtMs = Math.min(state.endsAtMs, nowMs + timeoutMs);
  }

  /** Does what is due, and returns when it next has something to do. `idle` means that no snapshots are expected. */
  poll(nowMs: number, idle: boolean): number {
    if (this.state.socket && nowMs >= this.state.endsAtMs) this.drop();
    if (!this.state.socket && nowMs >= this.state.endsAtMs) this.#connect(nowMs);
    const { state } = this;
    if (state.name !== "up") return state.endsAtMs;
    if (idle) {
      if (nowMs < this.#pingAtMs) return Math.min(this.#pingAtMs, state.endsAtMs);
      this.#ping(state, nowMs);
    }
    // A snapshot or a pong is now expected.
    return (state.endsAtMs = Math.min(state.endsAtMs, nowMs + SILENCE_MS));
  }

  /** Closes the socket, and tries again after a pause. `cause` is the error, if a message could not be read. */
  drop(cause?: unknown): void {
    const nowMs = this.#environment.now();
    const { upAtMs = nowMs, check } = this.state as Partial<Connected>;
    if (nowMs - upAtMs >= STABLE_MS) this.#retries = 0;
    if (nowMs - upAtMs >= FORGET_READ_ERRORS_MS) this.#readErrors = 0;
    this.close();
    if (cause && ++this.#readErrors >= MAX_READ_ERRORS) {
      const problem = `The match's messages cannot be read: ${messageOf(cause)}`;
      return this.#listener.failed(new EdgetickError("bad_message", problem, { cause }));
    }
    if (nowMs >= this.#giveUpAtMs) {
      return this.#listener.failed(new EdgetickError("unreachable", `The match's socket ${this.#problem}`));
    }
    // After a failed check, the player is looking at a stale page.
    const pauseMs = check ? 0 : retryDelayMs(this.#retries++, this.#environment.entropy());
    this.state = { name: "waiting", endsAtMs: nowMs + pauseMs };
    this.#listener.lost();
  }

  /** Closes for good. With `onClosed`, the match is left to close the socket, and on a dead link it never does. */
  close(onClosed?: (code: number) => void): void {
    const { socket } = this.state;
    if (this.state.socket) this.state.onClosed = onClosed;
    this.state = { name: "closed", endsAtMs: Infinity };
    if (!onClosed) socket?.close(1000);
  }

  /** Returns how many pings are now unanswered. */
  #ping({ socket, pings }: Connected, nowMs: number): number {
    socket.send(PING);
    this.#pingAtMs = nowMs + PING_EVERY_MS;
    return pings.push(nowMs);
  }

  #connect(nowMs: number): void {
    const environment = this.#environment;
    let pieces = new BitWriter();
    // Each callback first checks that its socket is still the current one.
    const listener: SocketListener = {
      open: () => {
        if (state !== this.state) return;
        this.#problem = "opened, and then stalled. Is the network too slow?";
        this.#listener.opened(environment.now());
      },
      message: (data) => {
        if (state !== this.state) return;
        const atMs = (this.#heardAtMs = environment.now());
        // Only its own pong ends a check, since a frozen page also gets what arrived before its socket died.
        if (typeof data === "string" && state.check && !--state.check.pongs) state.check = undefined;
        state.endsAtMs = atMs + (state.check?.timeoutMs ?? Infinity);
        if (typeof data === "string") return this.#listener.ponged?.(atMs - (state.pings.shift() ?? atMs));
        if (!data[0]) {
          state.socket.send(data.subarray(0, PIECE_HEADER_BYTES));
          if ((state.piecesBytes += data.length - PIECE_HEADER_BYTES) > MAX_PIECED_BYTES)
            return this.drop(new Error(`One is over its limit of ${MAX_PIECED_BYTES} bytes.`));
          pieces.append(data.subarray(PIECE_HEADER_BYTES));
          if (data[1] !== LAST_PIECE) {
            // Each piece shows that the link is alive, and gives a join its whole time again.
            state.endsAtMs = atMs + SILENCE_MS;
            this.#giveUpAtMs = Math.max(this.#giveUpAtMs, atMs + GIVE_UP_JOIN_MS);
            return;
          }
          data = pieces.finish();
          pieces = new BitWriter();
          state.piecesBytes = 0;
        }
        state.name = "up";
        state.upAtMs ??= atMs;
        this.#listener.message(data, atMs);
        // The listener drops the socket if it cannot read the message.
        if (state === this.state) this.#giveUpAtMs = Infinity;
      },
      close: (code, reason) => {
        if (state !== this.state) return state.onClosed?.(code);
        // Any other close is worth a retry.
        const name = FINAL_REASONS[code - FIRST_CLOSE_CODE];
        if (!name) return this.drop();
        this.close();
        this.#listener.failed(new EdgetickError(name, reason || name));
      },
    };
    const state: Connected = {
      name: "connecting",
      socket: environment.connect(listener),
      listener,
      endsAtMs: nowMs + SILENCE_MS,
      pings: [],
      piecesBytes: 0,
    };
    this.state = state;
    this.pingSoon();
  }
}
