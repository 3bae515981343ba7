import { encodeTree } from "../../core/codec/tree.ts";
import { fail } from "../../core/errors.ts";
import type { StoredAnswer } from "../../core/formats/stored-room.ts";
import type { RecordedSignal } from "../../core/simulation/state.ts";

/** Signals wait only for the next tick. */
const MAX_WAITING_SIGNALS = 256;
const MAX_WAITING_SIGNAL_BYTES = 1_000_000;

export interface Signal {
  /** Unique to this signal, so that sending it again after a restart runs it once. */
  readonly id: string;
  readonly recorded: RecordedSignal;
}

/** Answers and signals, from their arrival until a tick has run them. A signal's sender waits, so it need not be stored. */
export class BackendInbox {
  #answers: StoredAnswer[];
  #signals: Signal[] = [];
  #signalBytes = 0;
  /** The ids of the last signals that ran, and of those whose ticks are stored. */
  #ranIds: readonly string[];
  #storedIds: readonly string[];

  constructor(answers: readonly StoredAnswer[], signalIds: readonly string[]) {
    this.#answers = [...answers];
    this.#ranIds = this.#storedIds = signalIds;
  }

  get answers(): readonly StoredAnswer[] {
    return this.#answers;
  }

  get signals(): readonly Signal[] {
    return this.#signals;
  }

  get signalIds(): readonly string[] {
    return this.#ranIds;
  }

  get isEmpty(): boolean {
    return this.#answers.length + this.#signals.length === 0;
  }

  stageOf(id: string): "unknown" | "waiting" | "ran" | "stored" {
    if (this.#storedIds.includes(id)) return "stored";
    if (this.#ranIds.includes(id)) return "ran";
    return this.#signals.some((one) => one.id === id) ? "waiting" : "unknown";
  }

  addAnswer(answer: StoredAnswer): void {
    this.#answers.push(answer);
  }

  /** Throws `"busy"`. */
  addSignal(signal: Signal): void {
    const unstored = this.#ranIds.filter((id) => !this.#storedIds.includes(id)).length;
    if (this.#signals.length + unstored >= MAX_WAITING_SIGNALS || this.#signalBytes >= MAX_WAITING_SIGNAL_BYTES)
      fail("busy", "Too many signals are waiting for this match. Send them more slowly.");
    this.#signalBytes += encodeTree(signal.recorded).length;
    this.#signals.push(signal);
  }

  /** A tick has run all that was waiting. */
  ran(): void {
    this.#ranIds = [...this.#ranIds, ...this.#signals.map(({ id }) => id)].slice(-MAX_WAITING_SIGNALS);
    this.clear();
  }

  clear(): void {
    [this.#answers, this.#signals, this.#signalBytes] = [[], [], 0];
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const ids = this.#ranIds;
    return () => void (this.#storedIds = ids);
  }

  /** The ticks since the last write were taken back. */
  rollBack(): void {
    this.#ranIds = this.#storedIds;
  }
}
