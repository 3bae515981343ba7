import type { BitReader } from "../../src/core/codec/bits.ts";
import { MAX_COUNTED, type Packed } from "../../src/core/codec/field-type.ts";
import { hashText } from "../../src/core/codec/hash.ts";
import type { RosterEntry } from "../../src/core/game/context.ts";
import type { Game } from "../../src/core/game/game.ts";
import { decodeDelta } from "../../src/core/protocol/decode-delta.ts";
import { type Baseline, HIDDEN, emptyBaseline } from "../../src/core/protocol/delta.ts";
import type { Header } from "../../src/core/protocol/messages.ts";
import type { GameEffect, Progress, Replica } from "../../src/core/protocol/replica.ts";
import type { TableLayout } from "../../src/core/schema/layout.ts";
import { STATE, pack, unpack } from "../../src/core/schema/pack.ts";
import type { AppliedInput } from "../../src/core/simulation/input-queue.ts";
import { Stepper, addresses, predicts } from "../../src/core/simulation/stepper.ts";
import { type Frame, ID, findRow } from "../../src/core/world/frame.ts";
import { PredictedWorld } from "../../src/core/world/live-world.ts";
import { mergeAsDrawn, mergePredicted } from "../../src/core/world/merge-predicted.ts";
import { createWorldReader } from "../../src/core/world/readonly-world.ts";
import { Timeline } from "../../src/core/world/timeline.ts";

/** Predicted spawns take ids from here, so that they sort after every real one, as they will when confirmed. */
const FIRST_PREDICTED_ID = MAX_COUNTED / 2;
/**
 * Frames are kept for this long plus one send interval: more than drawing ever lags, and a bound on
 * a hidden tab's memory.
 */
const HISTORY_SECONDS = 1;

/** What predicted code reads besides the world. */
export interface PredictionContext {
  readonly id: string;
  readonly seat: number;
  readonly options: unknown;
  readonly roster: readonly RosterEntry[];
}

/** Realtime and turns modes: the server sends frames, and `control` and `move` predict from them. */
export class SnapshotReplica implements Replica {
  readonly timeline: Timeline;
  readonly canPredict: boolean;
  readonly #game: Game;
  readonly #context: PredictionContext;
  readonly #options: Packed;
  readonly #live: PredictedWorld;
  readonly #stepper: Stepper;
  #baseline: Baseline;
  #progress: Progress | null = null;
  #frame: Frame = [];
  #nextId = 0;
  #viewTick = 0;
  #effects: GameEffect[] = [];
  /** The held input of each seat whose `control` this client runs. */
  #inputs: Packed[] = [];
  #engine: unknown;

  constructor(game: Game, context: PredictionContext) {
    const { tables } = game.layout;
    this.#game = game;
    this.#context = context;
    this.#options = pack(game.layout.options, context.options, STATE);
    this.#baseline = emptyBaseline(tables.length);
    this.timeline = new Timeline(tables);
    this.canPredict = context.seat >= 0 && [game.control, game.definition.physics, ...game.move].some(Boolean);
    const record = (kind: number, value: GameEffect["value"], source?: number): void => {
      const { facts: now, cause } = this.#stepper;
      const newestId = (): number => Math.max(...this.#baseline.frame.map((rows) => rows.at(-1)?.[ID] ?? 0));
      const sourceAbove = source! >= FIRST_PREDICTED_ID ? newestId() : undefined;
      // What another seat's `control` does is left for the server to tell.
      if (cause.seat < 0 || cause.seat === context.seat)
        this.#effects.push({ kind, value, tick: now.tick, origin: cause.origin, source, sourceAbove });
    };
    this.#live = new PredictedWorld(tables, (table) => {
      record(-table, this.#nextId);
      return this.#nextId++;
    });
    const read = createWorldReader(tables);
    this.#stepper = new Stepper(game, this.#live, {
      salt: hashText(context.id),
      emit: ({ index, payload, audience, mover }) => {
        const player = context.roster.find(({ seat }) => seat === context.seat);
        if (addresses(audience, player)) record(index, payload, mover);
      },
      engine: () => (this.#engine ??= game.definition.engine?.create(context, this.#live.slots)),
      rewind: () => read(mergeAsDrawn(this, tables, this.timeline.at(this.#viewTick), this.#frame)),
    });
  }

  get receivedTick(): number {
    return this.#baseline.tick;
  }

  receive({ notice, events = [], births = [], pressesDone }: Header, body: BitReader | null): void {
    this.#inputs = Object.assign(notice?.welcome ? [] : this.#inputs, notice?.inputs);
    if (!body) return;
    const { layout, tickRate, sendRate } = this.#game;
    // Several snapshots of a backlog may be confirmed together.
    const progress: Progress = (this.#progress ??= { effects: [], removals: [] });
    progress.pressesDone = pressesDone ?? progress.pressesDone;
    const before = this.#baseline;
    const start = notice?.welcome ? emptyBaseline(layout.tables.length) : before;
    const { tick, frame } = (this.#baseline = decodeDelta(layout.tables, start, body, (...removal) =>
      progress.removals.push(removal),
    ));
    if (notice?.welcome) {
      this.timeline.frames = [];
      // An entity that went while the link was down may or may not have despawned, so it is reported as hidden.
      before.frame.forEach((rows, table) =>
        rows.forEach((row) => findRow(frame[table]!, row[ID]) || progress.removals.push([table, row, HIDDEN])),
      );
    }
    this.timeline.push({ tick, frame }, (HISTORY_SECONDS + 1 / sendRate) * tickRate);
    for (const { table, id, age } of births)
      progress.effects.push({ kind: -table, tick, origin: tick - age, value: id });
    for (const { age, index, payload, lateTicks, mover } of events) {
      progress.effects.push({
        kind: index,
        tick: tick - age,
        origin: lateTicks === null ? null : tick - age - lateTicks,
        value: payload,
        source: mover,
      });
    }
  }

  confirm(): Progress | null {
    const progress = this.#progress;
    this.#progress = null;
    return progress;
  }

  predicts(table: TableLayout, owner: number): boolean {
    return predicts(table, owner, this.#context.seat);
  }

  dispose(): void {
    if (this.#engine) this.#game.definition.engine!.dispose?.(this.#engine);
    this.#engine = null;
  }

  rollBack(): void {
    this.#frame = this.#baseline.frame;
    this.#nextId = FIRST_PREDICTED_ID;
  }

  predict(tick: number, { values, presses, origin }: AppliedInput, viewTick: number, effects: GameEffect[]): Frame {
    const { seat, roster } = this.#context;
    const before = this.#frame;
    this.#effects = effects;
    this.#viewTick = Math.min(viewTick, this.receivedTick);
    // A fresh copy, as on the server, so that code which sorts a list of the options does not change them.
    Object.assign(this.#stepper.facts, { tick, options: unpack(this.#game.layout.options, this.#options), roster });
    this.#live.load(before);
    if (before === this.#baseline.frame)
      this.#game.definition.engine?.reset?.(this.#stepper.facts.engine, this.#live.objects, this);
    this.#inputs[seat] = values;
    this.#inputs.forEach(
      (held, one) => held && this.#stepper.control(one, held, one === seat ? presses : 0, one === seat ? origin : tick),
    );
    this.#stepper.move(seat);
    // Whatever was written to state that this seat does not predict is dropped here.
    const { tables } = this.#game.layout;
    const after = tables.map((table, index) => (table.predict ? this.#live.slots[index]!.capture() : before[index]!));
    return (this.#frame = mergePredicted(this, tables, before, after));
  }
}
