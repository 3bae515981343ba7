import type { GameEffect } from "../../src/core/protocol/replica.ts";

/** A late input shifts its effects by a few ticks, so an effect this near to a prediction counts as the same one. */
const MAX_SHIFT_SECONDS = 0.25;
/** Just over the time for which the server accepts a late press. An older prediction is not matched by nearness. */
const MAX_WAIT_SECONDS = 1.25;

/** A predicted event or spawn that the server has neither confirmed nor denied. */
export interface PendingPrediction {
  /** The effect as it was last predicted. */
  latest: GameEffect;
  readonly earliestTick: number;
  /** For a spawn: its key in `view()`. */
  readonly key: number;
  readonly undo: (() => void)[];
  /** Whether an effect has been paired with it since the last `markStale`. */
  isPaired: boolean;
}

/** Keeps one identity for each predicted event or spawn, however often its tick is simulated again. */
export class PendingPredictions {
  #pending: PendingPrediction[] = [];
  #lastKey = 0;
  readonly #tickRate: number;

  constructor(tickRate: number) {
    this.#tickRate = tickRate;
  }

  /** Marks every prediction as unpaired. Call it before predicting again from a confirmed frame. */
  markStale(): void {
    for (const prediction of this.#pending) prediction.isPaired = false;
  }

  /** Returns the prediction of each confirmed effect, if it had one, and forgets those predictions. */
  confirm(effects: readonly GameEffect[]): (PendingPrediction | undefined)[] {
    const found = this.#pair(effects);
    this.#pending = this.#pending.filter((prediction) => !prediction.isPaired);
    return found;
  }

  /** Calls `each` with the prediction of each effect. `isNew` is true the first time that an effect is predicted. */
  predict(effects: readonly GameEffect[], each: (prediction: PendingPrediction, isNew: boolean) => void): void {
    this.#pair(effects).forEach((known, index) => {
      const latest = effects[index]!;
      const prediction = known ?? { latest, earliestTick: latest.tick, key: --this.#lastKey, undo: [], isPaired: true };
      if (!known) this.#pending.push(prediction);
      each(prediction, !known);
    });
  }

  /** Removes and returns the predictions that are no longer predicted and can no longer be confirmed. */
  takeDenied(isPast: (effect: GameEffect) => boolean): PendingPrediction[] {
    const denied = this.#pending.filter(({ isPaired, latest }) => !isPaired && isPast(latest));
    this.#pending = this.#pending.filter((prediction) => !denied.includes(prediction));
    return denied;
  }

  /**
   * Pairs effects with stale predictions: first by the input that caused them, and then the rest by
   * nearness in time.
   */
  #pair(effects: readonly GameEffect[]): (PendingPrediction | undefined)[] {
    const claim = (
      effect: GameEffect,
      fits: (prediction: PendingPrediction) => boolean,
    ): PendingPrediction | undefined => {
      const prediction = this.#pending.find(
        (one) =>
          !one.isPaired &&
          one.latest.kind === effect.kind &&
          (one.latest.source === effect.source || (effect.source as number) > one.latest.sourceAbove!) &&
          effect.origin !== null &&
          fits(one),
      );
      return prediction && Object.assign(prediction, { isPaired: true, latest: effect });
    };
    const isNear = ({ tick }: GameEffect, { latest, earliestTick }: PendingPrediction): boolean =>
      Math.abs(tick - latest.tick) <= MAX_SHIFT_SECONDS * this.#tickRate &&
      tick - earliestTick <= MAX_WAIT_SECONDS * this.#tickRate;
    return effects
      .map((effect) => claim(effect, ({ latest }) => latest.origin === effect.origin))
      .map((exact, index) => exact ?? claim(effects[index]!, (prediction) => isNear(effects[index]!, prediction)));
  }
}
