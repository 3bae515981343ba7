import type { Unsubscribe } from "../api/match.ts";

/** Events that come before a page has had the chance to listen are held, up to this many and for this long. */
const MAX_HELD_EVENTS = 1000;
const HOLD_MS = 10_000;

type Listener = (...args: never[]) => void;
type Call = readonly [topic: string, args: unknown[]];

/** The author's callbacks. They run after the netcode has settled, so they may call anything on the match. */
export class Listeners {
  readonly #byTopic = new Map<string, Listener[]>();
  readonly #report: (error: unknown) => void;
  readonly #holdUntilMs: number;
  readonly #queue: (() => void)[] = [];
  #held: Call[] = [];
  #draining = false;

  constructor(nowMs: number, report: (error: unknown) => void) {
    this.#holdUntilMs = nowMs + HOLD_MS;
    this.#report = report;
  }

  add(topic: string, listener: Listener): Unsubscribe {
    const own: Listener = (...args) => listener(...args);
    this.#byTopic.set(topic, [...(this.#byTopic.get(topic) ?? []), own]);
    for (const [heldTopic, args] of this.#held) if (heldTopic === topic) this.emit(topic, ...args);
    this.#held = this.#held.filter(([heldTopic]) => heldTopic !== topic);
    return () =>
      void this.#byTopic.set(
        topic,
        this.#byTopic.get(topic)!.filter((other) => other !== own),
      );
  }

  has(topic: string): boolean {
    return this.#byTopic.has(topic);
  }

  emit(topic: string, ...args: unknown[]): void {
    this.defer(() =>
      this.#byTopic.get(topic)?.forEach((listener) => this.#attempt(() => listener(...(args as never[])))),
    );
  }

  /** As `emit`, but keeps it for the first listener if there has never been one. */
  emitOrHold(topic: string, nowMs: number, ...args: unknown[]): void {
    if (this.has(topic)) this.emit(topic, ...args);
    else if (nowMs > this.#holdUntilMs) this.#held = [];
    else if (this.#held.length < MAX_HELD_EVENTS) this.#held.push([topic, args]);
  }

  defer(call: () => void): void {
    this.#queue.push(call);
  }

  drain(): void {
    if (this.#draining) return;
    this.#draining = true;
    for (const call of this.#queue) this.#attempt(call);
    this.#queue.length = 0;
    this.#draining = false;
  }

  #attempt(call: () => void): void {
    try {
      call();
    } catch (error) {
      this.#report(error);
    }
  }
}
