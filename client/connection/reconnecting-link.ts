import { BitWriter } from "../../src/core/codec/bits.ts";
import { EdgetickError } from "../../src/core/errors.ts";
import { CLOSE_CODES, PING } from "../../src/core/protocol/close-codes.ts";
import { LAST_PIECE, MAX_PIECED_BYTES, PIECE_HEADER_BYTES } from "../../src/core/protocol/messages.ts";
import type { Environment, Socket, SocketListener } from "./ports.ts";
import { GIVE_UP_JOIN_MS, PING_EVERY_MS, SILENCE_MS, retryDelayMs } from "./reconnect-policy.ts";

export interface LinkListener {
  opened(nowMs: number): void;
  message(bytes: Uint8Array, nowMs: number): void;
  /** The socket was lost, and the link will try again. */
  lost(): void;
  /** The link has closed for good: the server refused this client, or a join never reached it. */
  failed(error: EdgetickError): void;
}

/** There is no socket. While `"waiting"`, the next one opens at `dueMs`. Once `"closed"`, none ever does. */
interface Disconnected {
  readonly name: "waiting" | "closed";
  readonly socket?: undefined;
  readonly dueMs: number;
}

/** There is a socket. It is `"connecting"` until the match's first message, and `"up"` from then on. */
interface Connected {
  name: "connecting" | "up";
  readonly socket: Socket;
  /** The socket's receiving end, for the dev tools to delay. */
  readonly listener: SocketListener;
  /** When the socket counts as dead, unless something arrives first. */
  dueMs: number;
  onClosed?: (code: number) => void;
}

/** Keeps one socket to the match open: it detects silence, and reconnects with jittered back-off. */
export class ReconnectingLink {
  state: Disconnected | Connected = { name: "waiting", dueMs: -Infinity };
  readonly #environment: Environment;
  readonly #listener: LinkListener;
  #retries = 0;
  #giveUpAtMs: number;
  #pingAtMs = 0;
  /** Why a join would have failed, judging by how far it has got. */
  #problem = "did not open. Is the server running, and this origin allowed?";

  constructor(environment: Environment, listener: LinkListener) {
    this.#environment = environment;
    this.#listener = listener;
    this.#giveUpAtMs = environment.now() + GIVE_UP_JOIN_MS;
  }

  get isUp(): boolean {
    return this.state.name === "up";
  }

  send(bytes: Uint8Array): void {
    this.state.socket?.send(bytes);
    // An idle link pings after each send, so that a command sent into a dead socket is noticed soon.
    this.#pingAtMs = 0;
  }

  /** Does what is due, and returns when it next has something to do. `idle` means that no snapshots are expected. */
  poll(nowMs: number, idle: boolean): number {
    if (this.state.socket && nowMs >= this.state.dueMs) this.drop();
    if (!this.state.socket && nowMs >= this.state.dueMs) this.#connect(nowMs);
    const { state } = this;
    if (state.name !== "up") return state.dueMs;
    if (idle) {
      if (nowMs < this.#pingAtMs) return Math.min(this.#pingAtMs, state.dueMs);
      state.socket.send(PING);
      this.#pingAtMs = nowMs + PING_EVERY_MS;
    }
    // A snapshot or a pong is now expected.
    return (state.dueMs = Math.min(state.dueMs, nowMs + SILENCE_MS));
  }

  /** Closes the socket, and tries again after a pause. */
  drop(): void {
    const nowMs = this.#environment.now();
    this.close();
    if (nowMs >= this.#giveUpAtMs) {
      return this.#listener.failed(new EdgetickError("unreachable", `The match's socket ${this.#problem}`));
    }
    this.state = { name: "waiting", dueMs: nowMs + retryDelayMs(this.#retries++, this.#environment.entropy()) };
    this.#listener.lost();
  }

  /** Closes the socket for good. `onClosed` gets the code that it ends with, which on a dead link may never come. */
  close(onClosed?: (code: number) => void): void {
    const { socket } = this.state;
    if (this.state.socket) this.state.onClosed = onClosed;
    this.state = { name: "closed", dueMs: Infinity };
    socket?.close(1000);
  }

  #connect(nowMs: number): void {
    const environment = this.#environment;
    let pieces = new BitWriter();
    let piecesBytes = 0;
    // Each callback first checks that its socket is still the current one.
    const listener: SocketListener = {
      open: () => {
        if (state !== this.state) return;
        this.#problem = "opened, and then stalled. Is the network too slow?";
        this.#listener.opened(environment.now());
      },
      message: (data) => {
        if (state !== this.state) return;
        state.dueMs = Infinity;
        if (typeof data === "string") return;
        if (!data[0]) {
          state.socket.send(data.subarray(0, PIECE_HEADER_BYTES));
          if ((piecesBytes += data.length - PIECE_HEADER_BYTES) > MAX_PIECED_BYTES) return this.drop();
          pieces.append(data.subarray(PIECE_HEADER_BYTES));
          if (data[1] !== LAST_PIECE) {
            // Each piece shows that the link is alive, and gives a join its whole time again.
            state.dueMs = environment.now() + SILENCE_MS;
            this.#giveUpAtMs = Math.max(this.#giveUpAtMs, environment.now() + GIVE_UP_JOIN_MS);
            return;
          }
          data = pieces.finish();
          pieces = new BitWriter();
          piecesBytes = 0;
        }
        state.name = "up";
        this.#retries = 0;
        this.#giveUpAtMs = Infinity;
        this.#listener.message(data, environment.now());
      },
      close: (code, reason) => {
        if (state !== this.state) return state.onClosed?.(code);
        // The codes below `silent` are final. Any other close is worth a retry.
        const [name] =
          Object.entries(CLOSE_CODES).find(([, known]) => known === code && code < CLOSE_CODES.silent) ?? [];
        if (!name) return this.drop();
        this.close();
        this.#listener.failed(new EdgetickError(name, reason || name));
      },
    };
    const state: Connected = {
      name: "connecting",
      socket: environment.connect(listener),
      listener,
      dueMs: nowMs + SILENCE_MS,
    };
    this.state = state;
    this.#pingAtMs = 0;
  }
}
