import type { BitReader } from "../../codec/bits.ts";
import { messageOf } from "../../errors.ts";
import type { Rules } from "../../game/rules.ts";
import type { AppliedInput } from "../../simulation/input-queue.ts";
import { Simulation } from "../../simulation/simulation.ts";
import { type HashVersion, hashState } from "../../simulation/state-hash.ts";
import { type State, type TickRecord, stateDifference } from "../../simulation/state.ts";
import { changesBetween } from "../../world/change-set.ts";
import type { Frame } from "../../world/frame.ts";
import { Timeline } from "../../world/timeline.ts";
import { HASH_2 } from "../capabilities.ts";
import type { CheckWriter } from "../client-codec.ts";
import { DESPAWNED } from "../delta.ts";
import type { Header } from "../messages.ts";
import type { GameEffect, Progress, Replica } from "../replica.ts";
import { checkWriter } from "./check-writer.ts";
import { eventsOf, spawnsOf } from "./game-effects.ts";
import { type Checkpoint, EVIDENCE_SECONDS, decodeTurn } from "./turn-codec.ts";

/** The most state hashes that one packet reports. Older unreported ones are dropped. */
const MAX_UNREPORTED_HASHES = 256;
/** Past this, a client that simulates too slowly reconnects, which gives it a fresh frame. */
const MAX_BACKLOG_SECONDS = 30;
/** A client with more than this to catch up on spends its time on that, and not on predicting. */
const PREDICT_WITHIN_SECONDS = 0.25;
/** A client that has fallen behind catches up for this long in each frame, so that drawing goes on. */
const CATCH_UP_BUDGET_MS = 8;
/** Drawing never lags the newest simulated tick by more than this. */
const DRAWN_TICKS = 2;

/** Rules as `defineRules` returns them. */
export interface RulesWithReplica extends Rules {
  readonly LockstepReplica: typeof LockstepReplica;
}

/** A lockstep client's own copy of the simulation. */
export class LockstepReplica implements Replica {
  readonly timeline: Timeline;
  readonly sendsEveryTick: boolean;
  receivedTick = 0;
  readonly #rules: Rules;
  readonly #seat: number;
  readonly #clock: { now(): number };
  readonly #rollsBack: boolean;
  #confirmed!: Simulation;
  #predicted: Simulation | undefined;
  #backlog: TickRecord[] = [];
  /** How much of the backlog came in one message, as after a long download. That is no sign of slow simulation. */
  #catchUpTicks = 0;
  #recent: State[] = [];
  #hashVersion: HashVersion = 1;
  #hashes: number[] = [];
  #desyncField = "";
  #ruleError = "";
  #pressesDone: number | undefined;
  #progress: Progress | null = null;

  constructor(rules: Rules, seat: number, clock: { now(): number }) {
    this.#clock = clock;
    this.#rules = rules;
    this.#seat = seat;
    this.timeline = new Timeline(rules.game.layout.tables);
    this.sendsEveryTick = (rules.game.lockstep.strictMs ?? 0) > 0;
    this.#rollsBack = rules.game.lockstep.rollback === true && seat >= 0;
  }

  get canPredict(): boolean {
    return this.#rollsBack && this.#backlog.length <= PREDICT_WITHIN_SECONDS * this.#rules.game.tickRate;
  }

  receive(header: Header, body: BitReader | null): void {
    const welcome = header.notice?.welcome;
    if (welcome) this.#hashVersion = welcome.capabilities?.includes(HASH_2) ? 2 : 1;
    this.#pressesDone = header.pressesDone ?? (welcome ? 0 : this.#pressesDone);
    const turn = body ? decodeTurn(this.#rules.game.layout.tables, body) : [];
    if (!Array.isArray(turn)) return this.#restart(turn);
    this.#catchUpTicks = Math.max(turn.length, Math.min(this.#catchUpTicks, this.#backlog.length));
    for (const record of turn) this.#backlog.push(record);
    this.receivedTick += turn.length;
    if (this.#backlog.length - this.#catchUpTicks <= MAX_BACKLOG_SECONDS * this.#rules.game.tickRate) return;
    // The server resumes from no tick as old as this one, so it will answer with a frame.
    [this.#backlog, this.receivedTick] = [[], this.#confirmed.state.tick];
    throw new Error("This client cannot simulate as fast as the match is played. It is starting from a new frame.");
  }

  confirm(drawnTick: number): Progress | null {
    const startMs = this.#clock.now();
    // With rollback the predicted world is the one drawn, so there is no reason to hold confirmed ticks back.
    const until = !this.#rollsBack && drawnTick >= 0 ? drawnTick : Infinity;
    while (this.#backlog.length > 0 && this.#confirmed.state.tick < until) {
      this.#step(this.#backlog.shift()!);
      if (this.#clock.now() - startMs > CATCH_UP_BUDGET_MS) break;
    }
    const progress = this.#progress;
    this.#progress = null;
    if (progress && this.#backlog.length === 0) progress.pressesDone = this.#pressesDone;
    return progress;
  }

  ticksUntilDue(drawnTick: number): number {
    const { tick } = this.timeline.newest;
    if (tick >= this.receivedTick) return Infinity;
    // A client without rollback runs each tick when drawing reaches the one before.
    return !this.canPredict && drawnTick >= 0 ? tick - drawnTick : 0;
  }

  predicts(): boolean {
    return true;
  }

  rollBack(): void {
    const { constants, state, history } = this.#confirmed;
    this.#predicted ??= new Simulation(this.#rules, constants, state);
    this.#predicted.load(state, history.frames);
  }

  predict(tick: number, { values, presses, origin }: AppliedInput, _viewTick: number, effects: GameEffect[]): Frame {
    const simulation = this.#predicted!;
    // The other seats are predicted to keep their last held input.
    this.#advance(simulation, { elapsed: 1, inputs: [[this.#seat, values, presses, tick - origin]] }, effects);
    return simulation.state.frame;
  }

  dispose(): void {
    // A client that closes before its first checkpoint has no simulation.
    for (const simulation of [this.#confirmed, this.#predicted]) simulation?.engine?.free();
  }

  takeCheck(): CheckWriter | null {
    if (this.#hashes.length === 0 && !this.#desyncField) return null;
    const check = { lastTick: this.#confirmed.state.tick, hashes: this.#hashes, field: this.#desyncField };
    this.#hashes = [];
    this.#desyncField = "";
    return checkWriter(check);
  }

  #advance(simulation: Simulation, record: TickRecord, effects: GameEffect[]): void {
    const before = simulation.state;
    const outcome = simulation.advance(record);
    for (const event of eventsOf(this.#rules.game, this.#seat, simulation.state, outcome)) effects.push(event);
    if (this.#rollsBack) for (const spawn of spawnsOf(before, simulation.state, outcome)) effects.push(spawn);
  }

  #step(record: TickRecord): State {
    const simulation = this.#confirmed;
    const before = simulation.state;
    const progress = (this.#progress ??= { effects: [], removals: [] });
    try {
      this.#advance(simulation, record, progress.effects);
    } catch (error) {
      // The server never sends a tick on which a rule threw, so this is a desync.
      // Keep the old state: its hash reveals that.
      this.#ruleError ||= messageOf(error);
      simulation.load({ ...before, tick: before.tick + 1 });
    }
    const hash = hashState(simulation.state, this.#hashVersion, before);
    if (this.#hashes.push(hash) > MAX_UNREPORTED_HASHES) this.#hashes.shift();
    this.#recordConfirmed(simulation.state, before.frame);
    return simulation.state;
  }

  #recordConfirmed(state: State, before: Frame | undefined): void {
    const progress = (this.#progress ??= { effects: [], removals: [] });
    before?.forEach((rows, table) => {
      for (const { old, now } of changesBetween(rows, state.frame[table]!)!)
        if (!now) progress.removals.push([table, old!, DESPAWNED]);
    });
    this.timeline.push({ tick: state.tick, frame: state.frame }, DRAWN_TICKS);
    if (this.#recent.push(state) > EVIDENCE_SECONDS * this.#rules.game.tickRate + 1) this.#recent.shift();
  }

  #restart({ constants, state, history, evidence, skipped }: Checkpoint): void {
    let desync: Progress["desync"];
    const recent = this.#recent.slice();
    // The ticks already received still run, so that their events fire, unless a restart has taken them back.
    if (state.tick >= this.receivedTick)
      for (const record of [...this.#backlog, ...(evidence?.records ?? [])]) recent.push(this.#step(record));
    if (evidence) {
      const own = recent.find(({ tick }) => tick === evidence.state.tick);
      const difference = own ? stateDifference(this.#rules, own, evidence.state) : null;
      this.#desyncField = this.#ruleError || (difference ?? "(unknown)");
      desync = { tick: evidence.tick, field: this.#desyncField };
    }
    const before = this.timeline.frames.at(-1)?.frame;
    this.dispose();
    this.#confirmed = new Simulation(this.#rules, constants, state, history);
    this.#predicted = undefined;
    [this.#backlog, this.#recent, this.#hashes, this.#ruleError] = [[], [], [], ""];
    this.timeline.frames = [];
    this.receivedTick = state.tick;
    this.#recordConfirmed(state, before);
    this.#progress!.desync = desync;
    for (const event of skipped) this.#progress!.effects.push(event);
  }
}
