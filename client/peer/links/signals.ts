// Signals between two pages, as the anchor passes them on.
import { encodeUtf8 } from "../../../src/core/codec/utf8.ts";
import { MAX_SIGNAL_LENGTH } from "../../../src/core/protocol/peer/anchor-messages.ts";

/** From one end in one attempt: a description, and a candidate for each of its addresses and relays. */
export const MAX_SIGNALS_PER_ATTEMPT = 64;
/** The anchor tells two pages of each other at the same moment, so a signal is never early by much. */
const EARLY_KEEP_MS = 5000;
const MAX_EARLY_SIGNALS_PER_SENDER = 16;
/** A hub can be called by every page of a match at once. */
const MAX_EARLY_SENDERS = 64;

export interface Signal {
  /** The caller numbers its attempts, rising. */
  readonly attempt: number;
  /** Counts one end's signals in an attempt, from 0. */
  readonly index: number;
  /** The PeerLink's own text. */
  readonly text: string;
}

export function fitsSignal(text: string): boolean {
  return text.length <= MAX_SIGNAL_LENGTH && encodeUtf8(text).length <= MAX_SIGNAL_LENGTH;
}

export function encodeSignal({ attempt, index, text }: Signal): string {
  return `${attempt} ${index} ${text}`;
}

/** Null if it is malformed or too large. */
export function decodeSignal(text: string): Signal | null {
  const header = typeof text === "string" && fitsSignal(text) && /^(\d{1,15}) (\d{1,3}) /.exec(text);
  if (!header || Number(header[2]) >= MAX_SIGNALS_PER_ATTEMPT) return null;
  return { attempt: Number(header[1]), index: Number(header[2]), text: text.slice(header[0].length) };
}

/** Signals that came before their sender was wanted: the first few of each sender's newest attempt. */
export class EarlySignals {
  readonly #bySender = new Map<number, { readonly atMs: number; readonly signals: Signal[] }>();

  add(from: number, signal: Signal, nowMs: number): void {
    for (const [sender, { atMs }] of this.#bySender) if (nowMs - atMs > EARLY_KEEP_MS) this.#bySender.delete(sender);
    const signals = this.#bySender.get(from)?.signals;
    if (signals?.[0]!.attempt === signal.attempt) {
      if (signals.length < MAX_EARLY_SIGNALS_PER_SENDER) signals.push(signal);
    } else if (signals ? signal.attempt > signals[0]!.attempt : this.#bySender.size < MAX_EARLY_SENDERS) {
      this.#bySender.set(from, { atMs: nowMs, signals: [signal] });
    }
  }

  take(from: number, nowMs: number): readonly Signal[] {
    const held = this.#bySender.get(from);
    this.#bySender.delete(from);
    return held && nowMs - held.atMs <= EARLY_KEEP_MS ? held.signals : [];
  }
}
