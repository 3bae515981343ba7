import type { Packed } from "../../src/core/codec/field-type.ts";
import type { EdgetickError } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import { type WorldReader, createWorldReader } from "../../src/core/world/readonly-world.ts";
import type { Timeline } from "../../src/core/world/timeline.ts";
import { DeferredPresses } from "../connection/deferred-presses.ts";
import { changeHeldInput } from "../connection/held-input.ts";
import type { Environment } from "../connection/ports.ts";
import { type ModeStrategy, strategyOf } from "../replication/mode-strategy.ts";
import { Listeners } from "../session/listeners.ts";
import type { MatchSource, RoomSummary, Stats, Status } from "../session/match-source.ts";
import { type Channel, deserializeError, plainCopy } from "./channel.ts";
import type { Notification, Update, WorkerSide } from "./messages.ts";
import { Playback } from "./playback.ts";

/** A prediction is settled within about a second, so only the newest events can still be cancelled. */
const MAX_CANCELLABLE_EVENTS = 1000;

/** What a mirror needs from the page. */
export interface PageEnvironment extends Pick<Environment, "now" | "setTimer" | "onResume" | "reportError"> {
  isHidden(): boolean;
}

/** The page's side of one match. It answers from the worker's updates, and forwards the player's actions. */
export class Mirror implements MatchSource {
  readonly game: Game;
  readonly listeners: Listeners;
  /** Filled by the first update, before the author has the match. */
  readonly room = {} as RoomSummary;
  status: Status = "connecting";
  error: EdgetickError | null = null;
  readonly #number: number;
  readonly #channel: Channel<WorkerSide>;
  readonly #page: PageEnvironment;
  readonly #strategy: ModeStrategy;
  readonly #playback: Playback;
  readonly #readView: WorldReader;
  readonly #presses: DeferredPresses;
  readonly #stopWatchingPage: (() => void) | undefined;
  /** The `onCancel` callbacks of predicted events, by serial number. */
  readonly #undos = new Map<number, (() => void)[]>();
  /** A copy of the worker's held input, so that a bad change throws at its caller, as it does without a worker. */
  #heldInput: Packed;
  #latest!: Update;
  #receivedAtMs = 0;
  #wasHidden = false;
  #cancelDrawnCheck: (() => void) | undefined;

  constructor(game: Game, number: number, channel: Channel<WorkerSide>, page: PageEnvironment) {
    this.game = game;
    this.listeners = new Listeners(page, (tick) => this.#checkDrawn(tick));
    this.#number = number;
    this.#channel = channel;
    this.#page = page;
    this.#strategy = strategyOf(game);
    this.#playback = new Playback(game, this.#strategy);
    this.#readView = createWorldReader(game.layout.tables);
    this.#heldInput = game.layout.input.initial;
    this.#presses = new DeferredPresses(page, (index, viewTick) => channel.notify("press", number, index, viewTick));
    this.#stopWatchingPage = page.onResume?.(() => {
      this.#acknowledge(0);
      channel.notify("checkLink", number);
    });
  }

  get timeline(): Timeline {
    return this.#playback.timeline;
  }

  get time(): number {
    const runs = this.#strategy.eventDriven && this.status === "playing";
    return this.#latest.time + (runs ? (this.#page.now() - this.#receivedAtMs) / 1000 : 0);
  }

  get stats(): Stats {
    const { stats } = this.#latest;
    const { lagMs, starved } = this.#playback;
    return { ...stats, interpolationDelayMs: stats.interpolationDelayMs + lagMs, starved };
  }

  receive(update: Update): void {
    const { room, status, error, frames, notifications } = update;
    const { listeners } = this;
    this.#acknowledge(1);
    if (this.status === "closed") return;
    this.#latest = update;
    this.#receivedAtMs = this.#page.now();
    this.error = error && (deserializeError(error) as EdgetickError);
    Object.assign(this.room, room);
    this.#playback.receive(update, this.#receivedAtMs);
    if (room.roster) listeners.emit("roster", room.roster);
    for (const notification of notifications) this.#dispatch(notification);
    if (frames.length > 0) listeners.emit("snapshot");
    this.#setStatus(status);
    listeners.drain();
  }

  view(): unknown {
    this.#presses.releaseIfDue();
    // The worker sends a hidden page few updates, so it is told at once that the page is drawing again.
    if (this.#wasHidden && !this.#page.isHidden()) this.#acknowledge(0);
    this.listeners.drain();
    const { keys } = this.#latest;
    const frame = this.#playback.draw(this.room.seat, this.#page.now());
    return this.#readView(frame, (id) => keys.get(id) ?? id);
  }

  setInput(changes: unknown): void {
    this.#presses.releaseIfDue();
    this.#heldInput = changeHeldInput(this.game.layout, this.#heldInput, changes);
    this.#channel.notify("setInput", this.#number, plainCopy(changes));
  }

  press(index: number): void {
    this.#presses.add(index, this.#playback.advance(this.#page.now()));
  }

  command(index: number, payload: Packed): Promise<void> {
    return this.#channel.call("command", this.#number, index, payload);
  }

  quit(givesUpSeat: boolean): void {
    if (this.status === "closed") return;
    this.#channel.notify("quit", this.#number, givesUpSeat);
    this.#setStatus("closed");
    this.listeners.drain();
  }

  wake(): void {
    queueMicrotask(() => this.listeners.drain());
  }

  /** Whether a tick has been drawn. If not, it looks again a tick later, since a hidden page does not call `view`. */
  #checkDrawn(tick: number): boolean {
    this.#cancelDrawnCheck?.();
    if (this.status === "closed") return false;
    if (this.#playback.reaches(tick, this.#page.now())) return true;
    this.#cancelDrawnCheck = this.#page.setTimer(() => this.listeners.drain(), 1000 / this.game.tickRate);
    return false;
  }

  #setStatus(status: Status): void {
    if (status === this.status) return;
    this.status = status;
    if (status === "ended" || status === "closed") this.#stopWatchingPage?.();
    this.listeners.emit("status", status);
  }

  #acknowledge(count: number): void {
    this.#wasHidden = this.#page.isHidden();
    this.#channel.notify("acknowledge", this.#number, count, this.#wasHidden);
  }

  #dispatch([topic, value, tick, serial]: Notification): void {
    const { listeners } = this;
    if (topic === "cancel") {
      return listeners.defer(() => this.#undos.get(value as number)?.forEach((undo) => listeners.defer(undo)));
    }
    if (topic === "remove") return listeners.emit(topic, value, tick);
    if (topic === "desync") return listeners.emit(topic, value);
    if (tick === undefined) return listeners.emitOrHold(topic, value);
    const undos: (() => void)[] = [];
    if (serial) {
      this.#undos.set(serial, undos);
      if (this.#undos.size > MAX_CANCELLABLE_EVENTS) this.#undos.delete(this.#undos.keys().next().value!);
    }
    const info = { tick, predicted: serial !== undefined, onCancel: (undo: () => void) => void undos.push(undo) };
    listeners.emitOrHold(topic, value, info);
  }
}
