import type { BitReader } from "../../src/core/codec/bits.ts";
import type { Game } from "../../src/core/game/game.ts";
import { HEARTBEAT_MS, type Header } from "../../src/core/protocol/messages.ts";
import type { Progress, Replica } from "../../src/core/protocol/replica.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { mergeAsDrawn } from "../../src/core/world/merge-predicted.ts";
import type { Uplink } from "../connection/uplink.ts";
import { Predictor, type PredictorListener } from "../prediction/predict-and-reconcile.ts";
import { Interpolator } from "../replication/interpolator.ts";
import type { ModeStrategy } from "../replication/mode-strategy.ts";
import { ClockRate } from "./clock-rate.ts";
import { InputClock, InterpolationClock } from "./clocks.ts";

export interface NetcodeListener extends PredictorListener {
  confirmed(progress: Progress, netcode: Netcode): void;
}

/** Runs the replica, the predictor and the interpolator in step with their two clocks. It does no I/O. */
export class Netcode {
  readonly replica: Replica;
  readonly predictor: Predictor;
  readonly interpolator: Interpolator;
  readonly clockRate = new ClockRate();
  /** Whether the server is sending ticks. While it is not, neither clock has a position. */
  ticking = false;
  /** The tick at which own entities are drawn, and the time of the `advance` that set it. */
  ownClock: readonly [tick: number, atMs: number] = [0, 0];
  /** The round trip as last measured. */
  rttMs = 0;
  /** Added to how far ahead input is sent. A link that has no jitter sets it below zero. */
  extraLeadTicks = 0;
  readonly #game: Game;
  readonly #strategy: ModeStrategy;
  readonly #uplink: Uplink;
  readonly #listener: NetcodeListener;
  readonly #interpolationClock: InterpolationClock;
  readonly #inputClock: InputClock;
  readonly #tickMs: number;
  /** When the last timing report came, or ticks began. */
  #reportedAtMs = 0;
  /** Whether the next input must be sent even if it has not changed, because the clocks were reset. */
  #mustRestate = true;

  constructor(game: Game, strategy: ModeStrategy, replica: Replica, uplink: Uplink, listener: NetcodeListener) {
    this.#game = game;
    this.#strategy = strategy;
    this.replica = replica;
    this.#uplink = uplink;
    this.#listener = listener;
    this.predictor = new Predictor(game, replica, listener);
    this.#interpolationClock = new InterpolationClock(game.tickRate, game.sendRate);
    this.interpolator = new Interpolator(this.#interpolationClock, replica.timeline, strategy.extrapolationTicks);
    this.#inputClock = new InputClock(game.tickRate);
    this.#tickMs = 1000 / game.tickRate;
  }

  /** When a snapshot or a timing report becomes overdue, given when the server was last heard. */
  overdueAtMs(heardAtMs: number): number {
    const { quietMs } = this.#strategy;
    // A report waits for a heartbeat in each direction. If only reports stop, the way up is stalled.
    return this.ticking ? Math.min(heardAtMs + quietMs, this.#reportedAtMs + 2 * (HEARTBEAT_MS + quietMs)) : Infinity;
  }

  /** Takes a ping's round trip. Pings can be many seconds apart, so they are not smoothed. */
  ponged(rttMs: number): void {
    this.rttMs = rttMs;
  }

  receive(header: Header, body: BitReader | null, nowMs: number): void {
    const { notice, report, shifted } = header;
    const clock = this.#interpolationClock;
    const { clockRate } = this;
    if (report || !this.ticking || notice?.welcome) this.#reportedAtMs = nowMs;
    this.replica.receive(header, body);
    this.ticking = notice?.ticking ?? this.ticking;
    const tick = this.replica.receivedTick;
    if (shifted || notice?.welcome || !this.ticking) {
      this.#inputClock.reset();
      clock.reset();
      clockRate.interrupt();
      this.#mustRestate = true;
    }
    if (body && this.ticking) clock.noteSnapshot(tick, clockRate.scale(nowMs));
    const sentAtMs = report && this.#uplink.sentAtMs[report[0]];
    if (sentAtMs === undefined) return;
    const rttMs = Math.max(0, (nowMs - sentAtMs) * clockRate.rate - report![1]);
    this.rttMs += (rttMs - this.rttMs) / (this.rttMs ? 4 : 1);
    if (!this.ticking) return;
    const arrivalTick = tick - report![1] / this.#tickMs;
    clockRate.report(sentAtMs, arrivalTick * this.#tickMs, nowMs);
    this.#inputClock.report(arrivalTick, sentAtMs, clockRate);
  }

  /** Confirms what has arrived, stamps this tick's input, reconciles and predicts. Returns a packet if one is due. */
  advance(nowMs: number): Uint8Array | null {
    const { replica, predictor, interpolator } = this;
    const clock = this.#interpolationClock;
    const scaledMs = this.clockRate.scale(nowMs);
    clock.advance(scaledMs);
    const progress = replica.confirm(clock.position);
    const jumped = this.#inputClock.advance(scaledMs, this.#uplink.inputEvery - 1 + this.extraLeadTicks);
    const { position } = this.#inputClock;
    // The input clock has no position until the server has reported on a packet.
    const isTimed = !Number.isNaN(position);
    // A client that predicts the whole simulation draws everything in the present.
    const viewLag = !isTimed || (this.#strategy.simulates && replica.canPredict) ? 0 : position - interpolator.viewTick;

    const tick = isTimed ? Math.max(0, Math.floor(position)) : null;
    const onTick = tick !== null && (jumped || tick > predictor.tick);
    if (onTick) {
      predictor.addInput(tick, this.#uplink.stamp(tick, viewLag, jumped || this.#mustRestate));
      this.#mustRestate = false;
    }

    // Own entities are drawn between the last two predicted ticks.
    const ownTick = position - 1;
    const wasAt = jumped ? this.ownClock[0] + (nowMs - this.ownClock[1]) / this.#tickMs : ownTick;
    this.ownClock = [ownTick, nowMs];
    const predicting = isTimed && predictor.enabled;
    if (progress || (isTimed && jumped) || (predictor.isActive && !predicting)) {
      // The old prediction is carried to the same moment first, so that only a real difference is smoothed.
      if (!jumped) predictor.predictAhead(viewLag);
      predictor.reconcile(progress, wasAt, predicting ? ownTick : null, viewLag, nowMs);
    } else if (onTick) predictor.predictAhead(viewLag);
    if (progress) this.#listener.confirmed(progress, this);
    return this.#uplink.flush(tick, onTick, viewLag, nowMs, replica);
  }

  /** When `advance` next has something to do. */
  nextAdvanceAtMs(nowMs: number): number {
    const { position } = this.#inputClock;
    const isTimed = !Number.isNaN(position);
    const toConfirm = this.replica.ticksUntilDue?.(this.#interpolationClock.position) ?? Infinity;
    const toInput = isTimed ? this.predictor.tick + 1 - position : Infinity;
    const commandsMs = isTimed && this.#uplink.inputEvery > 1 ? Infinity : this.#uplink.commandsDueAtMs;
    return Math.min(commandsMs, nowMs + (Math.min(toConfirm, toInput) * this.#tickMs) / this.clockRate.rate);
  }

  /** Whether drawing has reached a confirmed tick. A welcome leaves one frame, and nothing before that will be drawn. */
  isDrawn(tick: number): boolean {
    return (
      tick <= this.interpolator.viewTick ||
      !this.replica.timeline.frames[1] ||
      (this.#strategy.simulates && this.predictor.isActive)
    );
  }

  /** The frame to draw now: own entities predicted, and the others interpolated. */
  draw(nowMs: number): Frame {
    const { replica, predictor } = this;
    const others = this.interpolator.draw(nowMs);
    if (!predictor.isActive) return others;
    return mergeAsDrawn(replica, this.#game.layout.tables, others, predictor.draw(this.ownClock[0], nowMs));
  }
}
