import type { Happening } from "../../src/core/protocol/replica.ts";

/** A late input moves what it causes by a few ticks. Something this near is still the same thing. */
const SLIP_SECONDS = 0.25;
/** Past the window for late presses, something that the server has not done is not coming. */
const PATIENCE_SECONDS = 1.25;

/** A predicted event or spawn that the server has neither confirmed nor denied. */
export interface Guess {
  latest: Happening;
  readonly firstTick: number;
  /** For a spawn: its key in `view()`. */
  readonly key: number;
  readonly undo: (() => void)[];
  /** Whether the current prediction still has it. */
  current: boolean;
}

/** Keeps one identity for each predicted thing, however often its tick is simulated again. */
export class Guesses {
  #pending: Guess[] = [];
  #lastKey = 0;
  readonly #tickRate: number;

  constructor(tickRate: number) {
    this.#tickRate = tickRate;
  }

  /** Call before predicting afresh from a confirmed frame. */
  doubt(): void {
    for (const guess of this.#pending) guess.current = false;
  }

  /** Gives each confirmed happening the guess that foretold it, if one did, and forgets those guesses. */
  confirm(happenings: readonly Happening[]): (Guess | undefined)[] {
    const found = this.#pair(happenings);
    this.#pending = this.#pending.filter((guess) => !guess.current);
    return found;
  }

  /** Gives each predicted happening its guess. `isNew` is true the first time that it is predicted. */
  predict(happenings: readonly Happening[], each: (guess: Guess, isNew: boolean) => void): void {
    this.#pair(happenings).forEach((known, index) => {
      const latest = happenings[index]!;
      const guess = known ?? { latest, firstTick: latest.tick, key: --this.#lastKey, undo: [], current: true };
      if (!known) this.#pending.push(guess);
      each(guess, !known);
    });
  }

  /** Removes and returns the guesses that are no longer predicted and can no longer be confirmed. */
  takeDenied(isPast: (happening: Happening) => boolean): Guess[] {
    const denied = this.#pending.filter(({ current, latest }) => !current && isPast(latest));
    if (denied.length > 0) this.#pending = this.#pending.filter((guess) => !denied.includes(guess));
    return denied;
  }

  /** First by the input that caused it, in order; then, for what is left, by being near in time. */
  #pair(happenings: readonly Happening[]): (Guess | undefined)[] {
    const claim = (happening: Happening, fits: (guess: Guess) => boolean): Guess | undefined => {
      const guess = this.#pending.find(
        (one) =>
          !one.current &&
          one.latest.kind === happening.kind &&
          (one.latest.source === happening.source || (happening.source as number) > one.latest.sourceAbove!) &&
          happening.origin !== null &&
          fits(one),
      );
      return guess && Object.assign(guess, { current: true, latest: happening });
    };
    const isNear = ({ tick }: Happening, { latest, firstTick }: Guess): boolean =>
      Math.abs(tick - latest.tick) <= SLIP_SECONDS * this.#tickRate &&
      tick - firstTick <= PATIENCE_SECONDS * this.#tickRate;
    return happenings
      .map((happening) => claim(happening, ({ latest }) => latest.origin === happening.origin))
      .map((exact, index) => exact ?? claim(happenings[index]!, (guess) => isNear(happenings[index]!, guess)));
  }
}
