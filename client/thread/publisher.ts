import { type Baseline, emptyBaseline, nextBaseline } from "../../src/core/protocol/delta.ts";
import { encodeDelta } from "../../src/core/protocol/encode-delta.ts";
import { type Frame, ID, type TickFrame } from "../../src/core/world/frame.ts";
import type { Match } from "../api/match.ts";
import { sessionOf } from "../session/internals.ts";
import type { Session } from "../session/session.ts";
import { serializeError } from "./channel.ts";
import type { MatchSummary, Notification, Update } from "./messages.ts";

/** Covers a slow frame. A page that is frozen gets no more than this, and then one update that catches it up. */
export const MAX_UNSEEN_UPDATES = 8;
/** A hidden page draws nothing, but may still play a sound or change its title. */
export const HIDDEN_UPDATE_EVERY_MS = 250;
/** What waits for a page that is not listening. Past it the oldest is dropped. */
const MAX_WAITING_NOTIFICATIONS = 10_000;

const FACTS = ["code", "seat", "status", "result", "roster", "options", "locked"] as const;

/** The worker's side of one match: it tells the page what changes, no faster than the page takes it. */
export class Publisher {
  readonly match: Match;
  readonly #session: Session;
  readonly #post: (update: Update) => void;
  readonly #told: Record<string, unknown> = {};
  #baseline: Baseline;
  #lastFrame: TickFrame | undefined;
  #notifications: Notification[] = [];
  #unseen = 0;
  #hidden = false;
  #changed = false;
  #sentAtMs = -Infinity;
  #cancelTimer = (): void => {};

  constructor(match: Match, post: (update: Update) => void) {
    const session = sessionOf(match);
    const { events, commands, tables } = session.game.layout;
    this.match = match;
    this.#session = session;
    this.#post = post;
    this.#baseline = emptyBaseline(tables.length);

    let serial = 0;
    events.forEach(({ name }, index) =>
      match.on(name, (event, { tick, predicted, onCancel }) => {
        const own = predicted ? ++serial : undefined;
        if (own) onCancel(() => this.#note(["cancel", own]));
        this.#note([`event ${index}`, event, tick, own]);
      }),
    );
    commands.forEach(({ name, kit }, index) => {
      if (kit) match.onReveal(name as never, (reveal) => this.#note([`reveal ${index}`, reveal]));
    });
    match.onRemove((removal) => this.#note(["remove", removal]));
    match.onDesync((desync) => this.#note(["desync", desync]));
    for (const topic of ["status", "roster", "snapshot"]) session.listeners.add(topic, () => this.#note());
    this.publish();
  }

  press(name: string, tickOnScreen: number): void {
    this.#session.uplink.press(name, this.match.status === "playing" ? tickOnScreen : null);
  }

  seen(count: number, hidden: boolean): void {
    this.#unseen -= count;
    this.#hidden = hidden;
    this.#publishIfDue();
  }

  /** Sends an update now, so that the page has it before the answer to a call. */
  publish(): void {
    const { match } = this;
    const { environment, netcode, game } = this.#session;
    const [own, atMs] = netcode.ownClock;
    const others = netcode.switches.interpolate ? netcode.playout.position : null;
    const predicted = this.#hidden ? null : this.#predicted();
    this.#changed = false;
    this.#unseen++;
    this.#sentAtMs = environment.now();
    this.#post({
      sentAtMs: this.#sentAtMs,
      facts: this.#changedFacts(),
      error: match.error && serializeError(match.error),
      time: match.time,
      stats: match.stats,
      frames: this.#newFrames(),
      clock: netcode.ticking && !Number.isNaN(others) ? { atMs, others, own } : null,
      predicted,
      keys: this.#keys([netcode.replica.timeline.newest.frame, ...(predicted?.frames ?? [])]),
      notifications: this.#notifications.splice(0).slice(-MAX_WAITING_NOTIFICATIONS),
    });
    this.#cancelTimer();
    // Prediction moves on at each tick, whether or not a snapshot comes.
    if (predicted && this.#session.link.isUp) this.#lookAgainAt(atMs + ((predicted.tick - own) * 1000) / game.tickRate);
  }

  #note(notifications?: Notification): void {
    if (notifications && this.#notifications.push(notifications) > 2 * MAX_WAITING_NOTIFICATIONS)
      this.#notifications = this.#notifications.slice(-MAX_WAITING_NOTIFICATIONS);
    this.#changed = true;
    // After the other listeners, so that a tick and its events make one update.
    this.#session.listeners.defer(() => this.#publishIfDue());
  }

  #publishIfDue(): void {
    if (!this.#changed || this.#unseen >= MAX_UNSEEN_UPDATES) return;
    const dueMs = this.#hidden ? this.#sentAtMs + HIDDEN_UPDATE_EVERY_MS : -Infinity;
    if (dueMs <= this.#session.environment.now()) this.publish();
    else this.#lookAgainAt(dueMs);
  }

  #lookAgainAt(atMs: number): void {
    const { environment } = this.#session;
    const look = (): void => {
      this.#changed = true;
      this.#session.poll();
      this.#publishIfDue();
    };
    this.#cancelTimer();
    this.#cancelTimer = environment.setTimer(look, Math.max(1, Math.ceil(atMs - environment.now())));
  }

  #changedFacts(): Partial<MatchSummary> {
    const changed = FACTS.filter((name) => this.#told[name] !== this.match[name]);
    return Object.fromEntries(changed.map((name) => [name, (this.#told[name] = this.match[name])]));
  }

  #newFrames(): Update["frames"] {
    const { game, netcode } = this.#session;
    const { frames } = netcode.replica.timeline;
    const unsent = frames.slice(frames.indexOf(this.#lastFrame!) + 1);
    this.#lastFrame = frames.at(-1);
    return (this.#hidden ? unsent.slice(-1) : unsent).map(({ tick, frame }) => {
      // Deltas are numbered in order, since ticks can go back after a restart.
      const number = this.#baseline.tick + 1;
      const delta = encodeDelta(game.layout.tables, this.#baseline, number, frame, frame);
      this.#baseline = nextBaseline(this.#baseline, number, frame);
      return [tick, delta];
    });
  }

  #predicted(): Update["predicted"] {
    const { game, netcode } = this.#session;
    const { predictor } = netcode;
    const [own, atMs] = netcode.ownClock;
    if (!predictor.isActive) return null;
    const drawn = (tick: number): Frame =>
      predictor
        .draw(tick, atMs + ((tick - own) * 1000) / game.tickRate)
        .map((rows, table) => (game.mode === "lockstep" || game.layout.tables[table]!.predict ? rows : []));
    return { tick: predictor.tick, frames: [drawn(predictor.tick - 1), drawn(predictor.tick)] };
  }

  #keys(frames: readonly Frame[]): Map<number, number> {
    const { game, netcode } = this.#session;
    const keys = new Map<number, number>();
    game.layout.tables.forEach(({ predict }, table) => {
      for (const row of predict || game.lockstep.rollback ? frames.flatMap((frame) => frame[table]!) : []) {
        const key = netcode.predictor.keyOf(row[ID]);
        if (key !== row[ID]) keys.set(row[ID], key);
      }
    });
    return keys;
  }
}
