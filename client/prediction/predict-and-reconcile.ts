import type { Game } from "../../src/core/game/game.ts";
import type { GameEffect, Progress, Replica } from "../../src/core/protocol/replica.ts";
import { InputQueue, type StampedInput } from "../../src/core/simulation/input-queue.ts";
import { changesBetween } from "../../src/core/world/change-set.ts";
import { type Frame, ID, OWNER_CELL, rowDifference } from "../../src/core/world/frame.ts";
import { mergeAsDrawn } from "../../src/core/world/merge-predicted.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import { type DriftRemover, createDriftRemover } from "./carrier-drift.ts";
import { CorrectionSmoother } from "./correction-smoother.ts";
import { type PendingPrediction, PendingPredictions } from "./pending-predictions.ts";

/** Prediction stops this far ahead of the confirmed tick, which bounds the cost of a reconciliation. */
const MAX_AHEAD_SECONDS = 1.5;
/**
 * Unconfirmed inputs older than this are dropped.
 * By then the link has been replaced, and they will never be confirmed.
 */
const MAX_QUEUED_SECONDS = 10;

export interface PredictorListener {
  /** Fires an event. A predicted one comes with its prediction. */
  event(effect: GameEffect, prediction?: PendingPrediction): void;
  cancelled(prediction: PendingPrediction): void;
  threw(error: unknown): void;
}

/**
 * Predicts by running this client's inputs ahead of the confirmed world, and reconciles each time
 * that world moves on.
 */
export class Predictor {
  /** The newest tick that has been given input. */
  tick = 0;
  /** Whether there is a prediction to draw. */
  isActive = false;
  /** Set only by the dev tools. When false, nothing is predicted. */
  enabled = true;
  /** How many confirmed frames differed from their prediction, and the field that did so last. */
  corrections = 0;
  mispredicted: string | null = null;
  /**
   * The `key` that `view()` gives a predicted spawn: by its real id once confirmed, and until then
   * by its predicted id.
   */
  readonly keys = new Map<number, number>();
  predictedKeys = new Map<number, number>();
  readonly #game: Game;
  readonly #replica: Replica;
  readonly #listener: PredictorListener;
  readonly #timeline: Timeline;
  readonly #pendingPredictions: PendingPredictions;
  readonly #smoother: CorrectionSmoother;
  /** The inputs that the confirmed world does not yet include, and what is left of them at the predicted tick. */
  #unconfirmed: InputQueue;
  #ahead: InputQueue;
  #removeDrift!: DriftRemover;

  constructor(game: Game, replica: Replica, listener: PredictorListener) {
    this.#game = game;
    this.#replica = replica;
    this.#listener = listener;
    this.#timeline = new Timeline(game.layout.tables);
    this.#pendingPredictions = new PendingPredictions(game.tickRate);
    this.#smoother = new CorrectionSmoother(game.layout.tables, replica, this.keyOf);
    this.#unconfirmed = new InputQueue(game.layout.input.initial);
    this.#ahead = this.#unconfirmed.copy();
  }

  readonly keyOf = (id: number): number => this.predictedKeys.get(id) ?? this.keys.get(id) ?? id;

  /**
   * Forgets the inputs, which a new connection never received.
   * A new epoch may reuse ids, so it also forgets the keys.
   */
  reset(newEpoch: boolean, held = this.#game.layout.input.initial): void {
    this.#unconfirmed = new InputQueue(held);
    this.isActive = false;
    this.#pendingPredictions.markStale();
    if (!newEpoch) return;
    this.keys.clear();
    this.cancelPending();
  }

  /**
   * Cancels each stale prediction for which `isPast` says that it is too late to be confirmed.
   * By default, all of them.
   */
  cancelPending(isPast: (effect: GameEffect) => boolean = () => true): void {
    for (const prediction of this.#pendingPredictions.takeDenied(isPast)) this.#listener.cancelled(prediction);
  }

  /** Moves on to a new tick. `input` is null when it has not changed. */
  addInput(tick: number, input: StampedInput | null): void {
    this.tick = tick;
    if (!input) return;
    this.#unconfirmed.settle(tick - MAX_QUEUED_SECONDS * this.#game.tickRate);
    this.#unconfirmed.push(input);
    if (this.isActive) this.#ahead.push(input);
  }

  /** Extends the prediction to `this.tick`, with no rollback. */
  predictAhead(viewLag: number): void {
    if (this.isActive) this.#predict(viewLag);
  }

  /**
   * Rolls back to the newest confirmed frame, replays the unconfirmed inputs, and smooths the difference.
   * `from` and `to` are the ticks at which own entities were drawn and will be. They differ when the clock has jumped,
   * and `to` is null to stop predicting.
   */
  reconcile(progress: Progress | null, from: number, to: number | null, viewLag: number, nowMs: number): void {
    const replica = this.#replica;
    const { frames, newest: confirmed } = replica.timeline;
    const oldFrames = this.#timeline.frames;
    const oldKeys = this.predictedKeys;
    const keyOf = (id: number): number => oldKeys.get(id) ?? this.keys.get(id) ?? id;
    const drawn = this.isActive && this.#at(from);
    const expected = oldFrames.find(({ tick }) => tick === confirmed.tick)?.frame ?? confirmed.frame;
    if (this.isActive && progress) this.#compare(expected, confirmed.frame);
    this.#removeDrift = createDriftRemover(replica, this.#game.layout.tables, expected);
    this.#pendingPredictions.markStale();
    if (progress) this.#confirm(progress);
    this.#unconfirmed.settle(confirmed.tick, progress?.pressesDone);
    this.predictedKeys = new Map();
    this.isActive = to !== null && replica.canPredict;
    if (this.isActive) {
      this.#timeline.frames = frames.slice(-3);
      this.#ahead = this.#unconfirmed.copy();
      replica.rollBack();
      this.#predict(viewLag);
    }
    // After a stall, more presses can be waiting than there are ticks to replay them in.
    this.cancelPending(({ tick, origin }) => tick <= confirmed.tick && !this.#unconfirmed.hasPressFrom(origin));
    if (!drawn || !this.isActive) return;
    const corrected = this.#at(to!);
    // A rider that has only moved with its carrier has no error to fade.
    const frame = mergeAsDrawn(replica, this.#game.layout.tables, corrected, drawn);
    this.#smoother.absorb({ frame, keyOf }, corrected, [oldFrames, this.#timeline.frames], nowMs);
  }

  /** The predicted world at a fractional tick, with corrections faded. */
  draw(tick: number, nowMs: number): Frame {
    return this.#smoother.apply(this.#at(tick), nowMs);
  }

  #at(tick: number): Frame {
    const reached = Math.min(tick, this.#timeline.newest.tick);
    return this.#removeDrift(this.#timeline.at(reached, true), reached);
  }

  #compare(predicted: Frame, confirmed: Frame): void {
    for (const [index, table] of this.#game.layout.tables.entries()) {
      for (const { old, now } of changesBetween(predicted[index]!, confirmed[index]!)!) {
        const field = old && now && this.#replica.predicts(table, old[OWNER_CELL]) && rowDifference(table, old, now);
        if (!field) continue;
        this.corrections++;
        this.mispredicted = field;
        return;
      }
    }
  }

  #confirm({ effects, removals }: Progress): void {
    this.#pendingPredictions.confirm(effects).forEach((prediction, index) => {
      const effect = effects[index]!;
      if (effect.kind >= 0 && !prediction) this.#listener.event(effect);
      // A spawn with id 0 has already despawned. It is sent only so that later spawns pair with the right predictions.
      if (effect.kind < 0 && prediction && effect.value) this.keys.set(effect.value as number, prediction.key);
    });
    for (const [, row] of removals) this.keys.delete(row[ID]);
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
      this.isActive = false;
      // The throw may have left the engine broken. Another is made when it is next asked for.
      this.#replica.dispose();
      this.#listener.threw(error);
    }
    this.#pendingPredictions.predict(effects, (prediction, isNew) => {
      if (prediction.latest.kind < 0) this.predictedKeys.set(prediction.latest.value as number, prediction.key);
      else if (isNew) this.#listener.event(prediction.latest, prediction);
    });
  }
}
