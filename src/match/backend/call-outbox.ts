import { encodeTree } from "../../core/codec/tree.ts";
import type { StoredCall } from "../../core/formats/stored-room.ts";
import type { Deadlines } from "../deadlines.ts";

/** Ten minutes of a backend being down, for sixteen players who each cause a call a second. */
export const MAX_WAITING_CALLS = 10_000;
/** They are stored with every write. */
export const MAX_WAITING_CALL_BYTES = 4_000_000;
/** Past either of these a player's commands wait, so that one player cannot fill the outbox. */
const MAX_CALLS_A_SENDER = 100;
const MAX_BYTES_A_SENDER = 100_000;
/** They also wait past this many calls about them, since a command can cause a call through a timer or `step`. */
const MAX_CALLS_A_LANE = 1000;
const MAX_ATTEMPTS_AT_ONCE = 32;
/** Of the calls about no player, only the oldest this many are tried. That bounds the work of each pass. */
const MAX_UNORDERED_IN_TURN = 256;
/** A handler that takes longer is tried again. It still counts if it then returns. */
const ATTEMPT_MS = 30_000;
/** If a crash cuts an attempt short, the match wakes this soon after it began. */
const WAKE_AFTER_CRASH_MS = 5000;
const MIN_RETRY_MS = 500;
const USUAL_RETRY_MS = 30_000;
const MAX_RETRY_MS = 3_600_000;

interface Entry {
  call: StoredCall;
  readonly bytes: number;
  /** When the next attempt may begin, or the running one began. */
  atMs: number;
  state: "untried" | "running" | "failed";
}

/** The pause doubles up to half a minute, and is then a tenth of the call's age. So no count of attempts need be stored. */
function retryDelayMs(ageMs: number): number {
  return Math.max(MIN_RETRY_MS, Math.min(ageMs, Math.max(USUAL_RETRY_MS, ageMs / 10), MAX_RETRY_MS));
}

/** An answer's deadline leaves time for three attempts that hang. */
function attemptMs({ answerByMs, madeAtMs }: StoredCall): number {
  return Math.min(ATTEMPT_MS, ((answerByMs ?? Infinity) - madeAtMs) / 3);
}

export interface OutboxListener {
  /** The deadline for a call's answer has passed. */
  unanswered(call: StoredCall): void;
  timedOut(call: StoredCall, afterMs: number): void;
  givenUp(call: StoredCall): void;
}

/** Calls to the backend, from their tick until a handler has returned. One player's calls leave one at a time, in order. */
export class CallOutbox {
  readonly #entries = new Map<number, Entry>();
  /** The calls about each player, and under null those about none, oldest first. */
  readonly #lanes = new Map<string | null, Set<Entry>>();
  /** No answer's deadline is earlier than this. */
  #firstAnswerByMs = Infinity;
  readonly #bySender = new Map<string, { count: number; bytes: number }>();
  readonly #listener: OutboxListener;
  #count: number;
  /** The calls below this number are in storage, and those below `#writtenCount` in a write that has begun. */
  #storedCount: number;
  #writtenCount: number;
  #bytes = 0;
  /** When `takeDue` next has work, and when that is for an attempt which only memory knows of. */
  #next = { dueMs: -Infinity, wakeMs: Infinity, timerMs: Infinity };

  constructor(count: number, calls: readonly StoredCall[], listener: OutboxListener) {
    this.#count = this.#storedCount = this.#writtenCount = count;
    this.#listener = listener;
    for (const call of calls) this.#insert(call, -Infinity);
  }

  get count(): number {
    return this.#count;
  }

  get calls(): StoredCall[] {
    return Array.from(this.#entries.values(), ({ call }) => call);
  }

  get size(): number {
    return this.#entries.size;
  }

  get isOverfull(): boolean {
    return this.size > MAX_WAITING_CALLS || this.#bytes > MAX_WAITING_CALL_BYTES;
  }

  /** When the first running attempt times out. */
  get timerMs(): number {
    return this.#next.timerMs;
  }

  hasCallsAbout(player: string): boolean {
    return this.#lanes.has(player);
  }

  isBackedUp(sender: string): boolean {
    if ((this.#lanes.get(sender)?.size ?? 0) >= MAX_CALLS_A_LANE) return true;
    const load = this.#bySender.get(sender);
    return load !== undefined && (load.count >= MAX_CALLS_A_SENDER || load.bytes >= MAX_BYTES_A_SENDER);
  }

  add(call: Omit<StoredCall, "number">): void {
    this.#insert({ ...call, number: this.#count++ }, call.madeAtMs);
  }

  /** Begins the attempts that are due. No answer's deadline passes before `notBeforeMs`. */
  takeDue(deadlines: Deadlines, notBeforeMs: number): StoredCall[] {
    const due = deadlines.nowMs < this.#next.dueMs ? [] : this.#scan(deadlines.nowMs, notBeforeMs);
    deadlines.wakeAt(this.#next.wakeMs);
    return due;
  }

  /** A handler has returned. It gives the call, unless an earlier attempt had settled it. */
  delivered(number: number): StoredCall | undefined {
    const entry = this.#entries.get(number);
    if (entry) this.#remove(entry);
    return entry?.call;
  }

  /** The attempt that began at `startedMs` has failed. One that had timed out was dealt with then. */
  failed(number: number, startedMs: number, nowMs: number): void {
    const entry = this.#entries.get(number);
    if (entry?.state === "running" && entry.atMs === startedMs) this.#retryLater(entry, nowMs);
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const count = (this.#writtenCount = this.#count);
    return () => {
      if (count > this.#storedCount) this.#next.dueMs = -Infinity;
      this.#storedCount = count;
    };
  }

  /** Forgets the calls since the last write, because their ticks were taken back. */
  rollBack(): void {
    for (const [number, entry] of this.#entries) if (number >= this.#writtenCount) this.#remove(entry);
  }

  /** The calls that may be tried now, if they are due. */
  #inTurn(): Entry[] {
    const entries: Entry[] = [];
    for (const [player, lane] of this.#lanes) {
      let left = player === null ? MAX_UNORDERED_IN_TURN : 1;
      for (const entry of lane) if (entries.push(entry) && --left === 0) break;
    }
    return entries;
  }

  #scan(nowMs: number, notBeforeMs: number): StoredCall[] {
    if (nowMs >= Math.max(notBeforeMs, this.#firstAnswerByMs)) this.#expireAnswers(nowMs);
    for (const entry of this.#inTurn()) this.#expireAttempts(entry, nowMs, notBeforeMs);
    const due: StoredCall[] = [];
    const next = { dueMs: Math.max(notBeforeMs, this.#firstAnswerByMs), wakeMs: Infinity, timerMs: Infinity };
    const inTurn = this.#inTurn();
    let running = inTurn.filter(({ state }) => state === "running").length;
    for (const entry of inTurn) {
      const { number } = entry.call;
      if (
        entry.state !== "running" &&
        entry.atMs <= nowMs &&
        number < this.#storedCount &&
        running < MAX_ATTEMPTS_AT_ONCE
      ) {
        [entry.state, entry.atMs] = ["running", nowMs];
        due.push(entry.call);
        running++;
      }
      if (entry.state === "running") next.timerMs = Math.min(next.timerMs, entry.atMs + attemptMs(entry.call));
      else if (entry.atMs > nowMs) next.dueMs = Math.min(next.dueMs, entry.atMs);
      const crashWakeMs = entry.atMs + WAKE_AFTER_CRASH_MS;
      if (entry.state !== "failed")
        next.wakeMs = Math.min(next.wakeMs, crashWakeMs > nowMs ? crashWakeMs : nowMs + ATTEMPT_MS);
    }
    next.dueMs = next.wakeMs = Math.min(next.dueMs, next.wakeMs, next.timerMs);
    this.#next = next;
    return due;
  }

  #expireAnswers(nowMs: number): void {
    this.#firstAnswerByMs = Infinity;
    for (const entry of this.#entries.values()) {
      const { call } = entry;
      if (call.answerByMs === null) continue;
      if (call.answerByMs > nowMs) this.#firstAnswerByMs = Math.min(this.#firstAnswerByMs, call.answerByMs);
      else {
        entry.call = { ...call, answerByMs: null };
        this.#listener.unanswered(call);
      }
    }
  }

  #expireAttempts(entry: Entry, nowMs: number, notBeforeMs: number): void {
    const { call } = entry;
    if (entry.state === "running" && entry.atMs + attemptMs(call) <= nowMs) {
      this.#listener.timedOut(call, nowMs - entry.atMs);
      this.#retryLater(entry, nowMs);
    }
    // Every call gets one attempt, however late.
    if (entry.state !== "failed" || nowMs < Math.max(notBeforeMs, call.giveUpAtMs)) return;
    this.#remove(entry);
    this.#listener.givenUp(call);
  }

  #retryLater(entry: Entry, nowMs: number): void {
    [entry.state, entry.atMs] = ["failed", nowMs + retryDelayMs(nowMs - entry.call.madeAtMs)];
    this.#next.dueMs = -Infinity;
  }

  #insert(call: StoredCall, atMs: number): void {
    const entry: Entry = { call, bytes: encodeTree(call).length, atMs, state: "untried" };
    this.#entries.set(call.number, entry);
    this.#lanes.set(call.player, (this.#lanes.get(call.player) ?? new Set<Entry>()).add(entry));
    this.#firstAnswerByMs = Math.min(this.#firstAnswerByMs, call.answerByMs ?? Infinity);
    this.#account(entry, 1);
  }

  #remove(entry: Entry): void {
    const { number, player } = entry.call;
    const lane = this.#lanes.get(player)!;
    this.#entries.delete(number);
    if (lane.delete(entry) && lane.size === 0) this.#lanes.delete(player);
    if (this.size === 0) this.#firstAnswerByMs = Infinity;
    this.#account(entry, -1);
  }

  #account({ call: { sender }, bytes }: Entry, sign: 1 | -1): void {
    this.#bytes += sign * bytes;
    this.#next.dueMs = -Infinity;
    if (sender === null) return;
    const load = this.#bySender.get(sender) ?? { count: 0, bytes: 0 };
    [load.count, load.bytes] = [load.count + sign, load.bytes + sign * bytes];
    if (load.count > 0) this.#bySender.set(sender, load);
    else this.#bySender.delete(sender);
  }
}
