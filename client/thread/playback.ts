import { BitReader } from "../../src/core/codec/bits.ts";
import type { Game } from "../../src/core/game/game.ts";
import { decodeDelta } from "../../src/core/protocol/decode-delta.ts";
import { type Baseline, emptyBaseline } from "../../src/core/protocol/delta.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import { predicts } from "../../src/core/simulation/stepper.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { mergeAsDrawn } from "../../src/core/world/merge-predicted.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import type { ModeStrategy } from "../replication/mode-strategy.ts";
import { patchFrame } from "./frame-patch.ts";
import type { Update } from "./messages.ts";

/** Frames are kept for this long, which is more than drawing ever lags. */
const HISTORY_SECONDS = 1;
/** The worker runs a lockstep tick just as it is needed, so the page draws one tick later to give it time. */
const LOCKSTEP_LAG_TICKS = 1;
/** Own entities are extrapolated this far when the worker is late with their next tick. */
const OWN_OVERRUN_TICKS = 0.5;
/** A change in the worker's clock is spread over about this long, unless it is `JUMP_TICKS` or more. */
const EASING_MS = 100;
const JUMP_TICKS = 3;

/** The page's copy of the frames and clocks, from which it draws without asking the worker. */
export class Playback {
  readonly timeline: Timeline;
  starved = false;
  readonly #game: Game;
  readonly #strategy: ModeStrategy;
  readonly #predicted: Timeline;
  readonly #tickMs: number;
  #baseline: Baseline;
  #clock: Update["clock"] = null;
  /** The page's clock less the worker's. The quickest message so far gives the best figure. */
  #offsetMs = Infinity;
  #shown = { position: Number.NaN, atMs: 0 };

  constructor(game: Game, strategy: ModeStrategy) {
    const { tables } = game.layout;
    this.#game = game;
    this.#strategy = strategy;
    this.timeline = new Timeline(tables);
    this.#predicted = new Timeline(tables);
    this.#baseline = emptyBaseline(tables.length);
    this.#tickMs = 1000 / game.tickRate;
  }

  /** How much later than on the worker the others are drawn. */
  get lagMs(): number {
    return this.#strategy.simulates ? LOCKSTEP_LAG_TICKS * this.#tickMs : 0;
  }

  receive({ sentAtMs, frames, clock, predicted }: Update, nowMs: number): void {
    const { layout, tickRate } = this.#game;
    this.#offsetMs = Math.min(this.#offsetMs, nowMs - sentAtMs);
    this.#clock = clock;
    for (const [tick, delta] of frames) {
      this.#baseline = decodeDelta(layout.tables, this.#baseline, new BitReader(delta));
      this.timeline.push({ tick, frame: this.#baseline.frame }, HISTORY_SECONDS * tickRate);
    }
    this.#predicted.frames =
      predicted?.frames.map((patch, index) => ({
        tick: predicted.tick - 1 + index,
        frame: patchFrame(this.#baseline.frame, patch),
      })) ?? [];
  }

  /** Moves the page's clock to `nowMs`, and returns the tick at which the others are drawn. */
  advance(nowMs: number): number {
    const newest = this.timeline.newest.tick;
    this.starved = false;
    if (!this.#clock || this.#clock.others === null) return newest;
    const target = this.#clock.others + this.#ticksSinceClock(nowMs - this.lagMs);
    const elapsedMs = nowMs - this.#shown.atMs;
    const coasted = this.#shown.position + (elapsedMs * this.#clock.rate) / this.#tickMs;
    const error = target - coasted;
    const position = Math.abs(error) < JUMP_TICKS ? coasted + error * Math.min(1, elapsedMs / EASING_MS) : target;
    const limit = newest + this.#strategy.extrapolationTicks;
    this.#shown = { position, atMs: nowMs };
    this.starved = position > limit;
    return Math.min(position, limit);
  }

  /** Moves the page's clock to `nowMs`, and returns whether drawing has reached a tick, or a restart has taken it back. */
  reaches(tick: number, nowMs: number): boolean {
    const isInPresent = this.#strategy.simulates && this.#predicted.frames.length > 0;
    const { frames, newest } = this.timeline;
    return isInPresent || tick > newest.tick || tick <= Math.max(frames[0]!.tick, this.advance(nowMs));
  }

  draw(seat: number, nowMs: number): Frame {
    const { layout } = this.#game;
    const others = this.timeline.at(this.advance(nowMs));
    if (this.#predicted.frames.length === 0) return others;
    const ownTick = this.#clock ? this.#clock.own + this.#ticksSinceClock(nowMs) : Infinity;
    const own = this.#predicted.at(Math.min(ownTick, this.#predicted.newest.tick + OWN_OVERRUN_TICKS), true);
    if (this.#strategy.simulates) return own;
    const replica = { predicts: (table: TableLayout, owner: number) => predicts(table, owner, seat) };
    return mergeAsDrawn(replica, layout.tables, others, own);
  }

  #ticksSinceClock(nowMs: number): number {
    return ((nowMs - this.#offsetMs - this.#clock!.atMs) * this.#clock!.rate) / this.#tickMs;
  }
}
