import { EdgetickError } from "../../src/core/errors.ts";
import { CLOSE_CODES, PING } from "../../src/core/protocol/close-codes.ts";
import type { Environment, Socket, SocketListener } from "./ports.ts";

/** Longer than the worst stalls of a cellular link, and than a strict lockstep turn can wait. */
const SILENCE_MS = 6000;
/** While nothing ticks, pings show both ends that the link is alive, without waking the match. */
const PING_EVERY_MS = 15_000;
const FIRST_RETRY_MS = 150;
/** A restart takes seconds, so retries stay quick for a while. A longer outage gets a gentler pace. */
const QUICK_RETRY_MS = 1000;
const QUICK_RETRIES = 40;
const SLOW_RETRY_MS = 10_000;
/** A join that has not connected by then fails. A match that was joined is retried for as long as it is open. */
const GIVE_UP_JOIN_MS = 20_000;

export interface LinkListener {
  opened(nowMs: number): void;
  message(bytes: Uint8Array, nowMs: number): void;
  lost(): void;
  /** The server said not to come back, or was never reached. */
  failed(error: EdgetickError): void;
}

/** Keeps one socket to the match open: it notices silence, and retries with jittered back-off. */
export class ReconnectingLink {
  /** Whether the match has answered on the current socket. */
  isUp = false;
  /** The two ends of the current connection. Only dev tools reach for them. */
  socket: Socket | null = null;
  socketListener!: SocketListener;
  readonly #environment: Environment;
  readonly #listener: LinkListener;
  #retries = 0;
  #retryAtMs = -Infinity;
  #giveUpAtMs: number;
  /** When the socket counts as dead unless something arrives. */
  #deadAtMs = Infinity;
  #pingAtMs = 0;

  constructor(environment: Environment, listener: LinkListener) {
    this.#environment = environment;
    this.#listener = listener;
    this.#giveUpAtMs = environment.now() + GIVE_UP_JOIN_MS;
  }

  send(data: Uint8Array | string): void {
    this.socket?.send(data);
    // While idle, a command that went into a dead link should not wait for the next ping to find that out.
    if (data !== PING) this.#pingAtMs = 0;
  }

  /** Does what is due, and returns when it next has something to do. `idle` means that no snapshots are expected. */
  poll(nowMs: number, idle: boolean): number {
    if (this.socket && nowMs >= this.#deadAtMs) this.drop();
    if (!this.socket && nowMs >= this.#retryAtMs) this.#connect(nowMs);
    if (!this.socket) return this.#retryAtMs;
    if (!this.isUp) return this.#deadAtMs;
    if (idle && nowMs >= this.#pingAtMs) {
      this.send(PING);
      this.#pingAtMs = nowMs + PING_EVERY_MS;
    } else if (idle) return Math.min(this.#pingAtMs, this.#deadAtMs);
    this.expectAnswer(nowMs);
    return this.#deadAtMs;
  }

  expectAnswer(nowMs: number): void {
    this.#deadAtMs = Math.min(this.#deadAtMs, nowMs + SILENCE_MS);
  }

  /** Closes the socket, and tries again after a pause. */
  drop(): void {
    const nowMs = this.#environment.now();
    this.close();
    if (nowMs >= this.#giveUpAtMs) {
      return this.#listener.failed(
        new EdgetickError(
          "unreachable",
          "The match's socket did not open. Is the server running, and this origin allowed?",
        ),
      );
    }
    const ceilingMs =
      this.#retries < QUICK_RETRIES ? Math.min(QUICK_RETRY_MS, FIRST_RETRY_MS * 1.5 ** this.#retries) : SLOW_RETRY_MS;
    this.#retries++;
    this.#retryAtMs = nowMs + ceilingMs * (0.5 + (this.#environment.entropy() >>> 0) / 2 ** 33);
    this.#listener.lost();
  }

  /** Closes the socket for good. */
  close(): void {
    const socket = this.socket;
    [this.socket, this.isUp, this.#retryAtMs] = [null, false, Infinity];
    socket?.close(1000);
  }

  #connect(nowMs: number): void {
    const environment = this.#environment;
    this.socketListener = {
      open: () => socket === this.socket && this.#listener.opened(environment.now()),
      message: (data) => {
        if (socket !== this.socket) return;
        this.#deadAtMs = Infinity;
        if (typeof data === "string") return;
        [this.isUp, this.#retries, this.#giveUpAtMs] = [true, 0, Infinity];
        this.#listener.message(data, environment.now());
      },
      close: (code, reason) => {
        if (socket !== this.socket) return;
        const [name] =
          Object.entries(CLOSE_CODES).find(([, known]) => known === code && code < CLOSE_CODES.silent) ?? [];
        if (!name) return this.drop();
        this.close();
        this.#listener.failed(new EdgetickError(name, reason || name));
      },
    };
    const socket: Socket = environment.connect(this.socketListener);
    [this.socket, this.#deadAtMs, this.#pingAtMs] = [socket, nowMs + SILENCE_MS, 0];
  }
}
