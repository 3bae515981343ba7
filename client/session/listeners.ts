import type { Environment } from "../connection/ports.ts";

/** Call it to stop listening. */
export type Unsubscribe = () => void;

/** Events that come before a page has had the chance to listen are held, up to this many and for this long. */
const MAX_HELD_EVENTS = 1000;
const HOLD_MS = 10_000;

type Listener = (...args: never[]) => void;
type Call = readonly [topic: string, args: unknown[]];

/** The author's callbacks. They run after the netcode has settled, so they may call anything on the match. */
export class Listeners {
  readonly #byTopic = new Map<string, Listener[]>();
  readonly #environment: Pick<Environment, "now" | "reportError">;
  readonly #holdUntilMs: number;
  readonly #queue: (() => void)[] = [];
  #held: Call[] = [];
  #draining = false;

  constructor(environment: Pick<Environment, "now" | "reportError">) {
    this.#holdUntilMs = environment.now() + HOLD_MS;
    this.#environment = environment;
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

  /** Whether the topic has ever had a listener. */
  has(topic: string): boolean {
    return this.#byTopic.has(topic);
  }

  /** Queues a call to the topic's listeners for the next `drain`. */
  emit(topic: string, ...args: unknown[]): void {
    this.defer(() =>
      this.#byTopic.get(topic)?.forEach((listener) => this.#attempt(() => listener(...(args as never[])))),
    );
  }

  /** As `emit`, but if the topic has never had a listener, holds the call for its first one. */
  emitOrHold(topic: string, ...args: unknown[]): void {
    if (this.has(topic)) this.emit(topic, ...args);
    else if (this.#environment.now() > this.#holdUntilMs) this.#held = [];
    else if (this.#held.length < MAX_HELD_EVENTS) this.#held.push([topic, args]);
  }

  defer(call: () => void): void {
    this.#queue.push(call);
  }

  /** Runs the queued calls, and any that they queue. */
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
      this.#environment.reportError(error);
    }
  }
}
