import type { Environment } from "../connection/ports.ts";

/** Call it to stop listening. */
export type Unsubscribe = () => void;

/** Events that come before a page has had the chance to listen are held, up to this many and for this long. */
const MAX_HELD_EVENTS = 1000;
const HOLD_MS = 10_000;

/** When a listener to an event or a removal is called. */
export interface ListenOptions {
  /** `"drawn"` waits until `view()` has reached the tick. Without it, the listener is called as soon as the news arrives. */
  readonly when?: "drawn" | undefined;
}

/** The second argument of an event or a removal. What is `predicted` is drawn in the present. */
export interface Timing {
  readonly tick: number;
  readonly predicted: boolean;
}

type Listener = (...args: never[]) => void;
type Call = readonly [topic: string, args: unknown[]];

/** The author's callbacks. They run after the netcode has settled, so they may call anything on the match. */
export class Listeners {
  readonly #byTopic = new Map<string, Listener[]>();
  readonly #environment: Pick<Environment, "now" | "reportError">;
  readonly #holdUntilMs: number;
  readonly #queue: (() => void)[] = [];
  readonly #isDrawn: (tick: number) => boolean;
  /** The calls that wait for their tick to be drawn, in order of arrival. */
  readonly #undrawn: [tick: number, call: () => void][] = [];
  #held: Call[] = [];
  #draining = false;

  constructor(environment: Pick<Environment, "now" | "reportError">, isDrawn: (tick: number) => boolean) {
    this.#isDrawn = isDrawn;
    this.#holdUntilMs = environment.now() + HOLD_MS;
    this.#environment = environment;
  }

  add(topic: string, listener: Listener, options?: ListenOptions): Unsubscribe {
    const own: Listener = (...args) => {
      const timing = args[1] as unknown as Timing;
      if (options?.when !== "drawn" || timing.predicted) listener(...args);
      else this.#undrawn.push([timing.tick, () => this.#byTopic.get(topic)!.includes(own) && listener(...args)]);
    };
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

  /** Runs the queued calls, any that they queue, and those whose tick has been drawn. */
  drain(): void {
    if (this.#draining) return;
    this.#draining = true;
    const undrawn = this.#undrawn;
    // What is drawn goes first, so that the last events of a match come before its status.
    for (let call; (call = undrawn[0] && this.#isDrawn(undrawn[0][0]) ? undrawn.shift()![1] : this.#queue.shift());)
      this.#attempt(call);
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
