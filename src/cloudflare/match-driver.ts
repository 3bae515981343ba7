// Carries out what one match's Authority asks for: sends, writes, alarms, timers and reports.
import { messageOf } from "../core/errors.ts";
import { CLOSE_CODES, type CloseReason } from "../core/protocol/close-codes.ts";
import type { Authority } from "../match/authority.ts";
import type { ConnectionId, Effects, MatchReport, Write } from "../match/ports.ts";
import type { Place } from "../matchmaking/regions.ts";
import { ledgerAt, lobbyAt } from "./stubs.ts";

/** The platform's limit for one put or delete. */
const MAX_KEYS_PER_CALL = 128;
/** The WebSocket standard's limit. */
const MAX_REASON_BYTES = 123;
/** Well under the time between a client's pings, so that one who only pings is never taken for silent. */
const READ_PINGS_EVERY_MS = 5_000;
/** Without this, every message would wait for the write before it to be confirmed. */
const UNCONFIRMED = { allowUnconfirmed: true };

/** The name of a match's game, which is the one row that the Authority does not write. */
export const GAME_KEY = "game";

export function closeSocket(socket: WebSocket, code: number, message: string): void {
  const { read } = new TextEncoder().encodeInto(message, new Uint8Array(MAX_REASON_BYTES));
  try {
    socket.close(code, message.slice(0, read));
  } catch {
    // It was closed already.
  }
}

function inCalls<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / MAX_KEYS_PER_CALL);
  return Array.from({ length: count }, (_, call) =>
    items.slice(call * MAX_KEYS_PER_CALL, (call + 1) * MAX_KEYS_PER_CALL),
  );
}

export class MatchDriver {
  readonly game: string;
  readonly authority: Authority;
  readonly sockets: Map<ConnectionId, WebSocket>;
  readonly #ctx: DurableObjectState;
  #gameStored: boolean;
  #stopped = false;
  #nowMs = 0;
  #pingsReadAtMs = 0;
  #timer: ReturnType<typeof setTimeout> | null = null;
  #timerAtMs: number | null = null;
  #awaitingDurable: (() => void)[] = [];

  constructor(
    ctx: DurableObjectState,
    game: string,
    authority: Authority,
    sockets: Map<ConnectionId, WebSocket> | "new",
  ) {
    this.#ctx = ctx;
    this.game = game;
    this.authority = authority;
    this.sockets = sockets === "new" ? new Map() : sockets;
    this.#gameStored = sockets !== "new";
  }

  /** Whether the match has deleted itself, or must be restored from storage. */
  get stopped(): boolean {
    return this.#stopped;
  }

  /** Tells the Authority of one event, and then does what it asks, even if the event was refused. */
  tell<Answer>(event: (authority: Authority, nowMs: number) => Answer): Answer {
    this.#nowMs = Math.max(this.#nowMs, Date.now());
    if (this.#nowMs - this.#pingsReadAtMs >= READ_PINGS_EVERY_MS) this.#readPings();
    try {
      return event(this.authority, this.#nowMs);
    } finally {
      if (!this.#stopped) this.#apply(this.authority.poll(this.#nowMs));
    }
  }

  /** For events that have no caller to refuse. A throw here is a fault in the engine, since rules' throws are caught. */
  notify(event: (authority: Authority, nowMs: number) => void): void {
    if (this.#stopped) return;
    try {
      this.tell(event);
    } catch (error) {
      console.error(`${this.#label} failed, and will be restored from storage.`, error);
      this.#stop(1011, "The match is restarting.");
    }
  }

  /** Resolves once all that may be announced is stored. */
  async durable(): Promise<void> {
    if (!this.#stopped && !this.authority.durable)
      await new Promise<void>((resolve) => this.#awaitingDurable.push(resolve));
    if (this.#stopped) throw new Error(`${this.#label} stopped before its write was stored.`);
  }

  /** Passes on the pings that the platform answered without waking the match. */
  #readPings(): void {
    this.#pingsReadAtMs = this.#nowMs;
    for (const [id, socket] of this.sockets) {
      const at = this.#ctx.getWebSocketAutoResponseTimestamp(socket);
      if (at) this.authority.pinged(id, at.getTime());
    }
  }

  get #label(): string {
    return `${this.game}: match ${this.authority.init.code}`;
  }

  #apply(effects: Effects): void {
    for (const [id, bytes] of effects.sends) {
      try {
        this.sockets.get(id)?.send(bytes);
      } catch {
        // The socket has closed, and its close event is on the way.
      }
    }
    for (const [id, attachment] of effects.attachments) this.sockets.get(id)?.serializeAttachment(attachment);
    for (const [id, reason, message] of effects.closes) this.#close(id, reason, message);
    for (const line of effects.logs) console.error(line);
    if (effects.listing) this.#announce(effects.listing);
    if (effects.report) this.#report(effects.report);
    if (effects.destroy) return this.#destroy();

    const { storage } = this.#ctx;
    if (effects.write) this.#write(effects.write);
    if (effects.alarmAtMs === null) this.#mustStore(storage.deleteAlarm(UNCONFIRMED));
    else if (effects.alarmAtMs !== undefined)
      this.#mustStore(storage.setAlarm(Math.ceil(effects.alarmAtMs), UNCONFIRMED));
    this.#setTimer(effects.timerAtMs);
    if (this.#awaitingDurable.length > 0 && this.authority.durable)
      for (const resolve of this.#awaitingDurable.splice(0)) resolve();
  }

  #close(id: ConnectionId, reason: CloseReason, message: string): void {
    const socket = this.sockets.get(id);
    this.sockets.delete(id);
    if (socket) closeSocket(socket, CLOSE_CODES[reason], message);
  }

  #setTimer(atMs: number | null): void {
    if (atMs === this.#timerAtMs) return;
    if (this.#timerAtMs !== null) clearTimeout(this.#timer);
    this.#timerAtMs = atMs;
    if (atMs === null) return;
    this.#timer = setTimeout(
      () => {
        // A timer may fire a little before the clock shows its time.
        this.#nowMs = Math.max(this.#nowMs, atMs);
        this.#timerAtMs = null;
        this.notify(() => {});
      },
      Math.ceil(atMs - Date.now()),
    );
  }

  /** No await comes between these calls, so they are one transaction. */
  #write(write: Write): void {
    const { storage } = this.#ctx;
    const rows: [string, unknown][] = [...write.put];
    if (!this.#gameStored) rows.push([GAME_KEY, this.game]);
    this.#gameStored = true;
    const calls = [
      ...inCalls(write.delete).map((keys) => storage.delete(keys, UNCONFIRMED)),
      ...inCalls(rows).map((some) => storage.put(Object.fromEntries(some), UNCONFIRMED)),
    ];
    this.#mustStore(
      Promise.all([...calls, storage.sync()]).then(() => this.notify((authority, nowMs) => authority.stored(nowMs))),
    );
  }

  /** After a failed write, memory is ahead of storage. Resetting the object brings both back to the last good write. */
  #mustStore(write: Promise<unknown>): void {
    write.catch((error: unknown) => {
      console.error(`${this.#label} could not be stored, and is restarting.`, error);
      this.#ctx.abort(`A write failed: ${messageOf(error)}`);
    });
  }

  #announce(listing: NonNullable<Effects["listing"]>): void {
    const { region, public: isPublic } = this.authority.init;
    lobbyAt(
      this.game,
      region as Place,
    )((lobby) => lobby.hear(listing, isPublic)).catch((error: unknown) =>
      console.warn(`${this.#label} could not update its listing.`, error),
    );
  }

  #report(report: MatchReport): void {
    ledgerAt(this.game)((ledger) => ledger.record(report)).then(
      () => this.notify((authority, nowMs) => authority.reported(nowMs)),
      (error: unknown) => console.warn(`${this.#label} could not report its result, and will try again.`, error),
    );
  }

  #destroy(): void {
    this.#stop(CLOSE_CODES.ended, "The match is over.");
    this.#mustStore(Promise.all([this.#ctx.storage.deleteAlarm(), this.#ctx.storage.deleteAll()]));
  }

  #stop(code: number, message: string): void {
    this.#stopped = true;
    this.#setTimer(null);
    for (const socket of this.sockets.values()) closeSocket(socket, code, message);
    this.sockets.clear();
    for (const resolve of this.#awaitingDurable.splice(0)) resolve();
  }
}
