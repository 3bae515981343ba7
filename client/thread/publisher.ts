import { type Baseline, emptyBaseline, nextBaseline } from "../../src/core/protocol/delta.ts";
import { encodeDelta } from "../../src/core/protocol/encode-delta.ts";
import type { TickFrame } from "../../src/core/world/frame.ts";
import type { Match } from "../api/match.ts";
import { strategyOf } from "../replication/mode-strategy.ts";
import { sessionOf } from "../session/internals.ts";
import type { Timing } from "../session/listeners.ts";
import type { RoomSummary } from "../session/match-source.ts";
import type { Session } from "../session/session.ts";
import { serializeError } from "./channel.ts";
import { type FramePatch, diffFrame } from "./frame-patch.ts";
import type { Notification, Update } from "./messages.ts";

/** Backpressure: enough updates to cover a slow frame. A frozen page gets no more, and later one that catches it up. */
export const MAX_UNACKNOWLEDGED_UPDATES = 8;
/** A hidden page draws nothing, but may still play a sound or change its title. */
export const HIDDEN_UPDATE_EVERY_MS = 250;
/** The round trip also changes with no snapshot, as in a stall or an idle match. It is looked at this often. */
const WATCH_RTT_EVERY_MS = 200;
/** Bounds the notifications that wait for a frozen page. Beyond it the oldest are dropped. */
const MAX_WAITING_NOTIFICATIONS = 10_000;

const ROOM_FIELDS = ["code", "seat", "result", "roster", "options", "locked", "isHost"] as const;

/** The worker's side of one match: it tells the page what changes, no faster than the page takes it. */
export class Publisher {
  readonly match: Match;
  readonly session: Session;
  /** For each table, whether the page needs its predicted rows. */
  readonly #isPredicted: readonly boolean[];
  readonly #post: (update: Update) => void;
  readonly #sentRoom: Record<string, unknown> = {};
  #baseline: Baseline;
  #lastFrame: TickFrame | undefined;
  #notifications: Notification[] = [];
  #unacknowledged = 0;
  #hidden = false;
  #changed = false;
  #sentAtMs = -Infinity;
  #sentRttMs = 0;
  #cancelTimer = (): void => {};

  constructor(match: Match, post: (update: Update) => void) {
    const session = sessionOf(match);
    const { events, commands, tables } = session.game.layout;
    this.match = match;
    this.session = session;
    const { simulates } = strategyOf(session.game);
    this.#isPredicted = tables.map(({ predict }) => simulates || Boolean(predict));
    this.#post = post;
    this.#baseline = emptyBaseline(tables.length);

    let serial = 0;
    events.forEach(({ name }, index) =>
      match.on(name, (event, { tick, predicted, onCancel }) => {
        const own = predicted ? ++serial : undefined;
        if (own) onCancel(() => this.#markChanged(["cancel", own]));
        this.#markChanged([`event ${index}`, event, tick, own]);
      }),
    );
    commands.forEach(({ name, kit }, index) => {
      if (kit) match.onReveal(name as never, (reveal) => this.#markChanged([`reveal ${index}`, reveal]));
    });
    session.listeners.add("remove", (removal: unknown, timing: Timing) =>
      this.#markChanged(["remove", removal, timing]),
    );
    match.onDesync((desync) => this.#markChanged(["desync", desync]));
    for (const topic of ["status", "roster", "snapshot"]) session.listeners.add(topic, () => this.#markChanged());
    this.publish();
    this.#watchRoundTrip();
  }

  acknowledge(count: number, hidden: boolean): void {
    this.#unacknowledged -= count;
    this.#hidden = hidden;
    this.#publishIfDue();
  }

  /** Sends an update now, so that the page has it before the answer to a call. */
  publish(): void {
    const { environment, netcode, game, status, error, time, stats } = this.session;
    const [own, atMs] = netcode.ownClock;
    const { rate } = netcode.clockRate;
    const others = netcode.interpolator.enabled ? netcode.interpolator.clock.position : null;
    const predicted = this.#hidden ? null : this.#predicted();
    this.#changed = false;
    this.#unacknowledged++;
    this.#sentAtMs = environment.now();
    this.#sentRttMs = stats.rttMs;
    this.#post({
      sentAtMs: this.#sentAtMs,
      room: this.#takeRoomChanges(),
      status,
      error: error && serializeError(error),
      time,
      stats,
      frames: this.#takeNewFrames(),
      clock: netcode.ticking && !Number.isNaN(others) ? { atMs, others, own, rate } : null,
      predicted,
      keys: new Map([...netcode.predictor.keys, ...netcode.predictor.predictedKeys]),
      notifications: this.#notifications.splice(0).slice(-MAX_WAITING_NOTIFICATIONS),
    });
    this.#cancelTimer();
    // Prediction moves on at each tick, whether or not a snapshot comes.
    if (predicted && this.session.link.isUp)
      this.#publishAt(atMs + ((predicted.tick - own) * 1000) / game.tickRate / rate);
  }

  #watchRoundTrip(): void {
    const { environment, link, stats } = this.session;
    if (link.state.name === "closed") return;
    environment.setTimer(() => this.#watchRoundTrip(), WATCH_RTT_EVERY_MS);
    if (stats.rttMs === this.#sentRttMs) return;
    this.#changed = true;
    this.#publishIfDue();
  }

  #markChanged(notification?: Notification): void {
    if (notification && this.#notifications.push(notification) > 2 * MAX_WAITING_NOTIFICATIONS)
      this.#notifications = this.#notifications.slice(-MAX_WAITING_NOTIFICATIONS);
    this.#changed = true;
    // It publishes after the other listeners have run, so that a tick and its events make one update.
    this.session.listeners.defer(() => this.#publishIfDue());
  }

  #publishIfDue(): void {
    if (!this.#changed || this.#unacknowledged >= MAX_UNACKNOWLEDGED_UPDATES) return;
    const dueMs = this.#hidden ? this.#sentAtMs + HIDDEN_UPDATE_EVERY_MS : -Infinity;
    if (dueMs <= this.session.environment.now()) this.publish();
    else this.#publishAt(dueMs);
  }

  #publishAt(atMs: number): void {
    const { environment } = this.session;
    const fire = (): void => {
      this.#changed = true;
      this.session.poll();
      this.#publishIfDue();
    };
    this.#cancelTimer();
    this.#cancelTimer = environment.setTimer(fire, Math.max(1, Math.ceil(atMs - environment.now())));
  }

  #takeRoomChanges(): Partial<RoomSummary> {
    const { room } = this.session;
    const changed = ROOM_FIELDS.filter((name) => this.#sentRoom[name] !== room[name]);
    return Object.fromEntries(changed.map((name) => [name, (this.#sentRoom[name] = room[name])]));
  }

  #takeNewFrames(): Update["frames"] {
    const { game, netcode } = this.session;
    const { frames } = netcode.replica.timeline;
    const unsent = frames.slice(frames.indexOf(this.#lastFrame!) + 1);
    this.#lastFrame = frames.at(-1);
    return (this.#hidden ? unsent.slice(-1) : unsent).map(({ tick, frame }) => {
      // Deltas are numbered by a counter and not by tick, since ticks can go back after a restart.
      const number = this.#baseline.tick + 1;
      const delta = encodeDelta(game.layout.tables, this.#baseline, number, frame, frame);
      this.#baseline = nextBaseline(this.#baseline, number, frame);
      return [tick, delta];
    });
  }

  #predicted(): Update["predicted"] {
    const { game, netcode } = this.session;
    const { predictor } = netcode;
    const [own, atMs] = netcode.ownClock;
    if (!predictor.isActive) return null;
    const confirmed = netcode.replica.timeline.newest.frame;
    const drawn = (tick: number): FramePatch => {
      const frame = predictor.draw(tick, atMs + ((tick - own) * 1000) / game.tickRate);
      return diffFrame(
        confirmed,
        frame.map((rows, table) => (this.#isPredicted[table] ? rows : confirmed[table]!)),
      );
    };
    return { tick: predictor.tick, frames: [drawn(predictor.tick - 1), drawn(predictor.tick)] };
  }
}
