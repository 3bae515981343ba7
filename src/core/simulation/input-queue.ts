import type { Packed } from "../codec/field-type.ts";

/** A seat's input from one tick on. */
export interface StampedInput {
  readonly tick: number;
  readonly values: Packed;
  /** One bit for each press of the game. */
  readonly presses: number;
  /** How far behind `tick` the player saw the others, in ticks. */
  readonly viewLag: number;
}

/** What `control` gets on one tick. */
export interface AppliedInput {
  readonly values: Packed;
  readonly presses: number;
  /** The tick that the press was made for, or else this tick. It keys predicted spawns, events and randomness. */
  readonly origin: number;
  /** Null without a press. */
  readonly viewLag: number | null;
}

/**
 * A tick that takes a press has the held values of that press, but only for this many ticks in a row. A page that presses
 * on every tick never clears a backlog of presses, which would otherwise delay its movement for good.
 */
export const MAX_PRESS_RUN_TICKS = 8;

interface QueuedPress extends StampedInput {
  readonly serial: number;
  /** How many ticks in a row had a press, up to and including this one. */
  readonly runTicks: number;
}

/**
 * Turns inputs that arrive at irregular times into exactly one a tick. The server runs it, and a client replays it.
 * Held values skip to the newest that is due, so a backlog never becomes delay. Presses are queued, and a late one
 * brings its own held values for its one tick.
 */
export class InputQueue {
  #held: Packed;
  #changes: StampedInput[] = [];
  #presses: QueuedPress[] = [];
  #pressCount = 0;
  #lastTaken = 0;
  #newestPress: QueuedPress | undefined;

  constructor(held: Packed) {
    this.#held = held;
  }

  /** How many presses have been applied or dropped, counting from the first. */
  get pressesDone(): number {
    return this.#presses.length === 0 ? this.#pressCount : this.#lastTaken;
  }

  get pressesWaiting(): number {
    return this.#presses.length;
  }

  /** Whether the press that was made for this tick is still waiting. */
  hasPressFrom(origin: number | null): boolean {
    return this.#presses.some(({ tick }) => tick === origin);
  }

  push(input: StampedInput, keepPress = true): void {
    // If the client's clock jumped back, this input replaces those that it sent for the same or later ticks.
    while (this.#changes.length > 0 && this.#changes.at(-1)!.tick >= input.tick) this.#changes.pop();
    this.#changes.push(input);
    if ((this.#presses.at(-1)?.tick ?? 0) > input.tick) {
      this.#presses = this.#presses.map((press) => ({ ...press, tick: Math.min(press.tick, input.tick) }));
    }
    if (!input.presses) return;
    const before = this.#newestPress;
    const runTicks = before && input.tick <= before.tick + 1 ? before.runTicks + 1 : 1;
    this.#newestPress = { ...input, serial: ++this.#pressCount, runTicks };
    if (keepPress) this.#presses.push(this.#newestPress);
  }

  /** Makes the changes up to `tick` the held values, and forgets the first `pressesDone` presses. */
  settle(tick: number, pressesDone = 0): void {
    while (this.#changes.length > 0 && this.#changes[0]!.tick <= tick) this.#held = this.#changes.shift()!.values;
    while (this.#presses.length > 0 && this.#presses[0]!.serial <= pressesDone) this.#presses.shift();
  }

  take(tick: number): AppliedInput {
    this.settle(tick);
    const press = this.#presses[0] && this.#presses[0].tick <= tick ? this.#presses.shift() : undefined;
    if (press) this.#lastTaken = press.serial;
    return {
      values: press && press.runTicks <= MAX_PRESS_RUN_TICKS ? press.values : this.#held,
      presses: press?.presses ?? 0,
      origin: press?.tick ?? tick,
      viewLag: press?.viewLag ?? null,
    };
  }

  copy(): InputQueue {
    const copy = new InputQueue(this.#held);
    copy.#changes = this.#changes.slice();
    copy.#presses = this.#presses.slice();
    copy.#pressCount = this.#pressCount;
    copy.#newestPress = this.#newestPress;
    return copy;
  }
}
