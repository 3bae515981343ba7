import type { Packed } from "../../core/codec/field-type.ts";
import type { Game } from "../../core/game/game.ts";
import type { Packet } from "../../core/protocol/messages.ts";
import { type AppliedInput, InputQueue } from "../../core/simulation/input-queue.ts";

/** How late a press may arrive, and how early an input. */
const INPUT_WINDOW_SECONDS = 1;

/** One connection's inputs, held from their arrival until their tick. */
export class InputBuffer {
  readonly #queue: InputQueue;
  readonly #windowTicks: number;
  /** The presses that were taken ahead of their tick, each with the count of those done before it. */
  readonly #ahead: [tick: number, doneBefore: number][] = [];
  #clientTick = 0;
  #viewLag = 0;

  constructor(game: Game) {
    const { layout, tickRate } = game;
    this.#queue = new InputQueue(layout.input.initial);
    this.#windowTicks = INPUT_WINDOW_SECONDS * tickRate;
  }

  /** The newest tick that the client has given input for. */
  get clientTick(): number {
    return this.#clientTick;
  }

  /** How many ticks behind `clientTick` the client draws the other players. */
  get viewLag(): number {
    return this.#viewLag;
  }

  get pressesDone(): number {
    return this.#ahead[0]?.[1] ?? this.#queue.pressesDone;
  }

  /** Queues a packet's inputs. `nextTick` is the first tick that they can still affect. */
  receive({ tick, viewLag, inputs }: Packet, nextTick: number): void {
    const window = this.#windowTicks;
    this.#clientTick = tick;
    this.#viewLag = viewLag;
    for (const input of inputs) {
      const keepPress = input.tick >= nextTick - window && this.#queue.pressesWaiting < 3 * window;
      const stamp = Math.min(nextTick + window, Math.max(nextTick - window, input.tick));
      this.#queue.push({ ...input, tick: stamp }, keepPress);
    }
  }

  /** Holds these values until the client's first input. */
  hold(values: Packed): void {
    this.#queue.push({ tick: 0, values, presses: 0, viewLag: 0 });
  }

  take(tick: number): AppliedInput {
    return this.#queue.take(tick);
  }

  /** For a tick that will run later, as in a mesh. Its press does not count as done until `ran` is told of it. */
  takeAhead(tick: number): AppliedInput {
    const doneBefore = this.#queue.pressesDone;
    const input = this.#queue.take(tick);
    if (input.presses) this.#ahead.push([tick, doneBefore]);
    return input;
  }

  ran(tick: number): void {
    if (this.#ahead[0]?.[0] === tick) this.#ahead.shift();
  }
}
