import type { BitReader } from "../../src/core/codec/bits.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Header } from "../../src/core/protocol/messages.ts";
import type { Progress, Replica } from "../../src/core/protocol/replica.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import type { Uplink } from "../connection/uplink.ts";
import { Predictor, type PredictorListener } from "../prediction/predict-and-reconcile.ts";
import { mergePredicted } from "../replication/snapshot-replica.ts";
import { InputClock, InterpolationClock } from "../replication/interpolation-clock.ts";

export const MAX_EXTRAPOLATION_MS = 100;
/** A press is aimed at what was last drawn, if that was this recently. */
const ON_SCREEN_MS = 100;

export interface NetcodeListener extends PredictorListener {
  confirmed(progress: Progress): void;
}

/** Time on a client: which tick gets input, which is drawn, and the prediction between. It does no I/O. */
export class Netcode {
  readonly replica: Replica;
  readonly predictor: Predictor;
  readonly playout: InterpolationClock;
  /** Dev tools turn these off to show what they do. */
  readonly switches: { predict: boolean; interpolate: boolean };
  rttMs = 0;
  starved = false;
  ticking = false;
  readonly #game: Game;
  readonly #uplink: Uplink;
  readonly #listener: NetcodeListener;
  readonly #input: InputClock;
  readonly #tickMs: number;
  #drawn = { tick: 0, atMs: -Infinity };
  #ownTick = 0;
  #ownAtMs = 0;
  #mustRestate = true;

  constructor(game: Game, replica: Replica, uplink: Uplink, switches: Netcode["switches"], listener: NetcodeListener) {
    this.#game = game;
    this.replica = replica;
    this.#uplink = uplink;
    this.switches = switches;
    this.#listener = listener;
    this.predictor = new Predictor(game, replica, listener);
    this.#input = new InputClock(game.tickRate);
    this.playout = new InterpolationClock(game.tickRate, game.sendRate);
    this.#tickMs = 1000 / game.tickRate;
  }

  /** Whether inputs are being stamped. It takes a report from the server to know the tick. */
  get isTimed(): boolean {
    return this.ticking && !Number.isNaN(this.#input.position);
  }

  /** Where the others are drawn. A lockstep world is simulated, so it cannot be drawn past its last tick. */
  get viewTick(): number {
    const newest = this.replica.timeline.newest.tick;
    if (!this.ticking || !this.switches.interpolate) return newest;
    const beyond = this.#game.mode === "lockstep" ? 0 : MAX_EXTRAPOLATION_MS / this.#tickMs;
    return Math.min(newest + beyond, Number.isNaN(this.playout.position) ? newest : this.playout.position);
  }

  /** Where own entities were to be drawn when time last advanced, and when that was. */
  get ownClock(): readonly [tick: number, atMs: number] {
    return [this.#ownTick, this.#ownAtMs];
  }

  tickOnScreen(nowMs: number): number {
    return nowMs - this.#drawn.atMs <= ON_SCREEN_MS ? this.#drawn.tick : this.viewTick;
  }

  receive(header: Header, body: BitReader | null, nowMs: number): void {
    const { notice, report, shifted } = header;
    this.ticking = notice?.ticking ?? this.ticking;
    this.replica.receive(header, body);
    const tick = this.replica.receivedTick;
    if (shifted || notice?.welcome || !this.ticking) {
      this.#input.reset();
      this.playout.reset();
      this.#mustRestate = true;
    }
    if (body && this.ticking) this.playout.arrived(tick, nowMs);
    const sentAtMs = report && this.#uplink.sentAtMs[report[0]];
    if (sentAtMs === undefined) return;
    const rttMs = Math.max(0, nowMs - sentAtMs - report![1]);
    this.rttMs += (rttMs - this.rttMs) / (this.rttMs ? 4 : 1);
    if (this.ticking) this.#input.report(tick - report![1] / this.#tickMs, sentAtMs);
  }

  /** Brings everything up to the present, and returns a packet if one is due. */
  advance(nowMs: number, outOfTime: () => boolean): Uint8Array | null {
    const { replica, predictor, playout } = this;
    playout.advance(nowMs);
    const progress = replica.confirm(this.ticking && playout.position >= 0 ? playout.position : Infinity, outOfTime);
    const jumped = this.#input.advance(nowMs, this.#uplink.inputEvery - 1);
    const { isTimed } = this;
    const position = this.#input.position;
    // A rolled-back lockstep client draws everything in the present.
    const viewLag = !isTimed || (this.#game.mode === "lockstep" && replica.canPredict) ? 0 : position - this.viewTick;

    const tick = isTimed ? Math.max(0, Math.floor(position)) : null;
    const onTick = tick !== null && (jumped || tick > predictor.tick);
    if (onTick) {
      const input = this.#uplink.stamp(tick, viewLag, jumped || this.#mustRestate);
      if (input) predictor.addInput(input);
      predictor.tick = tick;
      this.#mustRestate = false;
    }

    // Own entities are drawn between the last two predicted ticks.
    const wasAt = this.#ownTick + (nowMs - this.#ownAtMs) / this.#tickMs;
    [this.#ownTick, this.#ownAtMs] = [position - 1, nowMs];
    const predicting = isTimed && this.switches.predict;
    if (progress || (isTimed && jumped) || (predictor.isActive && !predicting)) {
      // The old prediction is carried to the same moment first, so that only a real difference is smoothed.
      if (!jumped) predictor.extend(viewLag);
      predictor.reconcile(progress, jumped ? wasAt : this.#ownTick, predicting ? this.#ownTick : null, viewLag, nowMs);
    } else if (onTick) predictor.extend(viewLag);
    if (progress) this.#listener.confirmed(progress);
    return this.#uplink.flush(tick, onTick, viewLag, nowMs, () => replica.takeCheck());
  }

  /** When `advance` next has something to do. */
  nextMs(nowMs: number): number {
    const { replica, playout } = this;
    const confirmedTick = replica.timeline.newest.tick;
    // A lockstep client runs each tick as drawing reaches the one before.
    const waitsForDrawing = this.ticking && !replica.canPredict && playout.position >= 0;
    const toConfirm =
      confirmedTick >= replica.receivedTick ? Infinity : waitsForDrawing ? confirmedTick - playout.position : 0;
    const toInput = this.isTimed ? this.predictor.tick + 1 - this.#input.position : Infinity;
    const commandsMs = this.isTimed && this.#uplink.inputEvery > 1 ? Infinity : this.#uplink.dueMs;
    return Math.min(commandsMs, nowMs + Math.min(toConfirm, toInput) * this.#tickMs);
  }

  draw(nowMs: number): Frame {
    const { replica, predictor, viewTick } = this;
    this.#drawn = { tick: viewTick, atMs: nowMs };
    this.starved = this.ticking && this.switches.interpolate && this.playout.position > viewTick;
    const others = replica.timeline.at(viewTick);
    if (!predictor.isActive) return others;
    return mergePredicted(replica, this.#game.layout.tables, others, predictor.draw(this.#ownTick, nowMs));
  }
}
