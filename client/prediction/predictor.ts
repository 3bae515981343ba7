import type { Game } from "../../src/core/game/game.ts";
import type { Follower, Happening, Progress } from "../../src/core/protocol/replica.ts";
import { InputQueue, type StampedInput } from "../../src/core/simulation/input-queue.ts";
import { type Frame, ID, OWNER_CELL, findRow, rowDifference } from "../../src/core/world/frame.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import { type Drawn, Smoother } from "./correction-smoother.ts";
import { type Guess, Guesses } from "./pending-predictions.ts";

/** With no word from the server for this long, prediction stands still. It bounds the cost of a replay. */
const MAX_AHEAD_SECONDS = 1.5;
/** A link that is down for longer is given up on, and its inputs with it. */
const MAX_QUEUED_SECONDS = 10;

export interface PredictorListener {
  /** An event to fire: a predicted one comes with its guess. */
  event(happening: Happening, guess?: Guess): void;
  cancelled(guess: Guess): void;
  mispredicted(field: string): void;
  threw(error: unknown): void;
}

/** Runs this client's inputs ahead of the confirmed world, and again whenever that moves. */
export class Predictor {
  /** The newest tick that has been given input. */
  tick = 0;
  readonly #game: Game;
  readonly #follower: Follower;
  readonly #listener: PredictorListener;
  readonly #timeline: Timeline;
  readonly #guesses: Guesses;
  readonly #smoother: Smoother;
  /** The inputs that the confirmed world does not yet include, and what is left of them at the predicted tick. */
  #unconfirmed: InputQueue;
  #ahead: InputQueue;
  readonly #keys = new Map<number, number>();
  #predictedKeys = new Map<number, number>();
  #active = false;

  constructor(game: Game, follower: Follower, listener: PredictorListener) {
    this.#game = game;
    this.#follower = follower;
    this.#listener = listener;
    this.#timeline = new Timeline(game.layout.tables);
    this.#guesses = new Guesses(game.tickRate);
    this.#smoother = new Smoother(game.layout.tables, this.keyOf);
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
    this.#guesses.doubt();
    if (!newEpoch) return;
    this.#keys.clear();
    this.cancelGuesses();
  }

  /** Cancels what is no longer predicted and `isPast` confirming. By default nothing more will be confirmed. */
  cancelGuesses(isPast: (happening: Happening) => boolean = () => true): void {
    for (const guess of this.#guesses.takeDenied(isPast)) this.#listener.cancelled(guess);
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
    const follower = this.#follower;
    const { frames, newest: confirmed } = follower.timeline;
    const oldFrames = this.#timeline.frames;
    const drawn: Drawn | null = this.#active ? this.#smoother.note(follower, this.#at(from)) : null;
    if (this.#active && progress) this.#compare(confirmed.tick, confirmed.frame);
    this.#guesses.doubt();
    if (progress) this.#confirm(progress);
    this.#unconfirmed.settle(confirmed.tick, progress?.pressesDone);
    this.#predictedKeys = new Map();
    this.#active = to !== null && follower.canPredict;
    if (this.#active) {
      this.#timeline.frames = frames.slice(-3);
      this.#ahead = this.#unconfirmed.copy();
      follower.rollBack();
      this.#predict(viewLag);
    }
    // After a stall, more presses can be waiting than there are ticks to replay them in.
    this.cancelGuesses(({ tick, origin }) => tick <= confirmed.tick && !this.#unconfirmed.hasPressFrom(origin));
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
        const real = this.#follower.predicts(table, row[OWNER_CELL]) && findRow(confirmed[index]!, row[ID]);
        const field = real && rowDifference(table, row, real);
        if (field) return this.#listener.mispredicted(field);
      }
    }
  }

  #confirm({ happenings, removals }: Progress): void {
    for (const [, row] of removals) this.#keys.delete(row[ID]);
    this.#guesses.confirm(happenings).forEach((guess, index) => {
      const happening = happenings[index]!;
      if (happening.kind >= 0 && !guess) this.#listener.event(happening);
      // A spawn with no id is already gone, and only keeps the place of those after it.
      if (happening.kind < 0 && guess && happening.value) this.#keys.set(happening.value as number, guess.key);
    });
  }

  #predict(viewLag: number): void {
    const { tickRate, sendRate } = this.#game;
    // Even on a perfect link, prediction leads the last snapshot by up to a send interval and a tick.
    const last = Math.min(
      this.tick,
      this.#follower.timeline.newest.tick + (MAX_AHEAD_SECONDS + 1 / sendRate) * tickRate + 1,
    );
    const happenings: Happening[] = [];
    try {
      for (let tick = this.#timeline.newest.tick + 1; tick <= last; tick++) {
        const input = this.#ahead.take(tick);
        const viewTick = input.origin - (input.viewLag ?? viewLag);
        this.#timeline.push({ tick, frame: this.#follower.predict(tick, input, viewTick, happenings) });
      }
    } catch (error) {
      // Predicted code sees less than the server does, so it can fail where the match goes on.
      this.#active = false;
      this.#listener.threw(error);
    }
    this.#guesses.predict(happenings, (guess, isNew) => {
      if (guess.latest.kind < 0) this.#predictedKeys.set(guess.latest.value as number, guess.key);
      else if (isNew) this.#listener.event(guess.latest, guess);
    });
  }
}
