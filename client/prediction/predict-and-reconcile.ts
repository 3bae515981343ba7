import type { Game } from "../../src/core/game/game.ts";
import type { GameEffect, Progress, Replica } from "../../src/core/protocol/replica.ts";
import { InputQueue, type StampedInput } from "../../src/core/simulation/input-queue.ts";
import { type Frame, ID, OWNER_CELL, findRow, rowDifference } from "../../src/core/world/frame.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import { CorrectionSmoother, type DrawnRows } from "./correction-smoother.ts";
import { type PendingPrediction, PendingPredictions } from "./pending-predictions.ts";

/** With no word from the server for this long, prediction stands still. It bounds the cost of a replay. */
const MAX_AHEAD_SECONDS = 1.5;
/** A link that is down for longer is given up on, and its inputs with it. */
const MAX_QUEUED_SECONDS = 10;

export interface PredictorListener {
  /** An event to fire: a predicted one comes with its prediction. */
  event(effect: GameEffect, prediction?: PendingPrediction): void;
  cancelled(prediction: PendingPrediction): void;
  mispredicted(field: string): void;
  threw(error: unknown): void;
}

/** Runs this client's inputs ahead of the confirmed world, and again whenever that moves. */
export class Predictor {
  /** The newest tick that has been given input. */
  tick = 0;
  readonly #game: Game;
  readonly #replica: Replica;
  readonly #listener: PredictorListener;
  readonly #timeline: Timeline;
  readonly #pendingPredictions: PendingPredictions;
  readonly #smoother: CorrectionSmoother;
  /** The inputs that the confirmed world does not yet include, and what is left of them at the predicted tick. */
  #unconfirmed: InputQueue;
  #ahead: InputQueue;
  readonly #keys = new Map<number, number>();
  #predictedKeys = new Map<number, number>();
  #active = false;

  constructor(game: Game, replica: Replica, listener: PredictorListener) {
    this.#game = game;
    this.#replica = replica;
    this.#listener = listener;
    this.#timeline = new Timeline(game.layout.tables);
    this.#pendingPredictions = new PendingPredictions(game.tickRate);
    this.#smoother = new CorrectionSmoother(game.layout.tables, this.keyOf);
    this.#unconfirmed = new InputQueue(game.layout.input.initial);
    this.#ahead = this.#unconfirmed.copy();
  }

  get isActive(): boolean {
    return this.#active;
  }

  readonly keyOf = (id: number): number => this.#predictedKeys.get(id) ?? this.#keys.get(id) ?? id;

  /** A new connection has heard none of the old inputs. After a restart, ids may also be given out again. */
  reset(newEpoch: boolean): void {
    this.#unconfirmed = new InputQueue(this.#game.layout.input.initial);
    this.#active = false;
    this.#pendingPredictions.markStale();
    if (!newEpoch) return;
    this.#keys.clear();
    this.cancelPending();
  }

  /** Cancels what is no longer predicted and `isPast` confirming. By default nothing more will be confirmed. */
  cancelPending(isPast: (effect: GameEffect) => boolean = () => true): void {
    for (const prediction of this.#pendingPredictions.takeDenied(isPast)) this.#listener.cancelled(prediction);
  }

  addInput(input: StampedInput): void {
    this.#unconfirmed.settle(input.tick - MAX_QUEUED_SECONDS * this.#game.tickRate);
    this.#unconfirmed.push(input);
    if (this.#active) this.#ahead.push(input);
  }

  /** Predicts on to `this.tick`. */
  extend(viewLag: number): void {
    if (this.#active) this.#predict(viewLag);
  }

  /**
   * Starts again from the newest confirmed frame. `from` and `to` are where own entities were being drawn and will
   * be; they differ when the clock has jumped. `to` is null to stop predicting.
   */
  reconcile(progress: Progress | null, from: number, to: number | null, viewLag: number, nowMs: number): void {
    const replica = this.#replica;
    const { frames, newest: confirmed } = replica.timeline;
    const oldFrames = this.#timeline.frames;
    const drawn: DrawnRows | null = this.#active ? this.#smoother.note(replica, this.#at(from)) : null;
    if (this.#active && progress) this.#compare(confirmed.tick, confirmed.frame);
    this.#pendingPredictions.markStale();
    if (progress) this.#confirm(progress);
    this.#unconfirmed.settle(confirmed.tick, progress?.pressesDone);
    this.#predictedKeys = new Map();
    this.#active = to !== null && replica.canPredict;
    if (this.#active) {
      this.#timeline.frames = frames.slice(-3);
      this.#ahead = this.#unconfirmed.copy();
      replica.rollBack();
      this.#predict(viewLag);
    }
    // After a stall, more presses can be waiting than there are ticks to replay them in.
    this.cancelPending(({ tick, origin }) => tick <= confirmed.tick && !this.#unconfirmed.hasPressFrom(origin));
    if (drawn && this.#active) this.#smoother.absorb(drawn, this.#at(to!), [oldFrames, this.#timeline.frames], nowMs);
  }

  /** The predicted world at a fractional tick, with corrections faded. */
  draw(tick: number, nowMs: number): Frame {
    return this.#smoother.apply(this.#at(tick), nowMs);
  }

  #at(tick: number): Frame {
    return this.#timeline.at(Math.min(tick, this.#timeline.newest.tick), true);
  }

  #compare(tick: number, confirmed: Frame): void {
    const predicted = this.#timeline.frames.find((entry) => entry.tick === tick)?.frame;
    for (const [index, table] of this.#game.layout.tables.entries()) {
      if (!predicted || predicted[index] === confirmed[index]) continue;
      for (const row of predicted[index]!) {
        const real = this.#replica.predicts(table, row[OWNER_CELL]) && findRow(confirmed[index]!, row[ID]);
        const field = real && rowDifference(table, row, real);
        if (field) return this.#listener.mispredicted(field);
      }
    }
  }

  #confirm({ effects, removals }: Progress): void {
    for (const [, row] of removals) this.#keys.delete(row[ID]);
    this.#pendingPredictions.confirm(effects).forEach((prediction, index) => {
      const effect = effects[index]!;
      if (effect.kind >= 0 && !prediction) this.#listener.event(effect);
      // A spawn with no id is already gone, and only keeps the place of those after it.
      if (effect.kind < 0 && prediction && effect.value) this.#keys.set(effect.value as number, prediction.key);
    });
  }

  #predict(viewLag: number): void {
    const { tickRate, sendRate } = this.#game;
    // Even on a perfect link, prediction leads the last snapshot by up to a send interval and a tick.
    const last = Math.min(
      this.tick,
      this.#replica.timeline.newest.tick + (MAX_AHEAD_SECONDS + 1 / sendRate) * tickRate + 1,
    );
    const effects: GameEffect[] = [];
    try {
      for (let tick = this.#timeline.newest.tick + 1; tick <= last; tick++) {
        const input = this.#ahead.take(tick);
        const viewTick = input.origin - (input.viewLag ?? viewLag);
        this.#timeline.push({ tick, frame: this.#replica.predict(tick, input, viewTick, effects) });
      }
    } catch (error) {
      // Predicted code sees less than the server does, so it can fail where the match goes on.
      this.#active = false;
      this.#listener.threw(error);
    }
    this.#pendingPredictions.predict(effects, (prediction, isNew) => {
      if (prediction.latest.kind < 0) this.#predictedKeys.set(prediction.latest.value as number, prediction.key);
      else if (isNew) this.#listener.event(prediction.latest, prediction);
    });
  }
}
