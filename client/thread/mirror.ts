import type { EdgetickError } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import { indexOfName } from "../../src/core/schema/layout.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { readWorld } from "../../src/core/world/live-world.ts";
import type { Match } from "../api/match.ts";
import { CommandQueue } from "../connection/command-queue.ts";
import type { Environment, Services } from "../connection/ports.ts";
import { Uplink } from "../connection/uplink.ts";
import { workerControls } from "../session/internals.ts";
import { Listeners } from "../session/listeners.ts";
import { type Channel, plainCopy, deserializeError } from "./channel.ts";
import type { Action, MatchSummary, Notification, Update, WorkerSide } from "./messages.ts";
import { Playback } from "./playback.ts";

/** A prediction is settled within about a second, so only the newest events can still be cancelled. */
const MAX_CANCELLABLE_EVENTS = 1000;

/** What a mirror needs from the page. */
export interface PageEnvironment extends Pick<Environment, "now" | "reportError">, Services {
  isHidden(): boolean;
}

/** The page's side of one match: a copy of what the worker has told it, behind the face of a `Match`. */
export class Mirror {
  readonly match: Match;
  readonly #game: Game;
  readonly #number: number;
  readonly #channel: Channel<WorkerSide>;
  readonly #page: PageEnvironment;
  readonly #listeners: Listeners;
  readonly #playback: Playback;
  readonly #undos = new Map<number, (() => void)[]>();
  readonly #facts = {} as { -readonly [Name in keyof MatchSummary]: MatchSummary[Name] };
  #error: EdgetickError | null = null;
  #latest!: Update;
  #receivedAtMs = 0;
  #wasHidden = false;

  constructor(game: Game, number: number, channel: Channel<WorkerSide>, page: PageEnvironment) {
    this.#game = game;
    this.#number = number;
    this.#channel = channel;
    this.#page = page;
    this.#listeners = new Listeners(page.now(), (error) => page.reportError(error));
    this.#playback = new Playback(game);
    this.match = this.#face();
    workerControls.set(this.match, { game, tune: (...tuning) => channel.call("tune", number, tuning) });
  }

  receive(update: Update): void {
    const { facts, error, frames, notifications } = update;
    const listeners = this.#listeners;
    this.#acknowledge(1);
    if (this.#facts.status === "closed") return;
    [this.#latest, this.#receivedAtMs] = [update, this.#page.now()];
    this.#error = error && (deserializeError(error) as EdgetickError);
    Object.assign(this.#facts, facts);
    this.#playback.receive(update, this.#receivedAtMs);
    if (facts.roster) listeners.emit("roster", facts.roster);
    for (const item of notifications) this.#announce(item);
    if (frames.length > 0) listeners.emit("snapshot");
    if (facts.status) listeners.emit("status", facts.status);
    listeners.drain();
  }

  #acknowledge(count: number): void {
    this.#wasHidden = this.#page.isHidden();
    this.#channel.notify("seen", this.#number, count, this.#wasHidden);
  }

  #announce([topic, value, tick, serial]: Notification): void {
    const listeners = this.#listeners;
    if (topic === "cancel") {
      return listeners.defer(() => this.#undos.get(value as number)?.forEach((undo) => listeners.defer(undo)));
    }
    if (topic === "remove" || topic === "desync") return listeners.emit(topic, value);
    if (tick === undefined) return listeners.emitOrHold(topic, this.#receivedAtMs, value);
    const undos: (() => void)[] = [];
    if (serial) {
      this.#undos.set(serial, undos);
      if (this.#undos.size > MAX_CANCELLABLE_EVENTS) this.#undos.delete(this.#undos.keys().next().value!);
    }
    const info = { tick, predicted: serial !== undefined, onCancel: (undo: () => void) => void undos.push(undo) };
    listeners.emitOrHold(topic, this.#receivedAtMs, value, info);
  }

  #close(how: "leave" | "disconnect"): void {
    if (this.#facts.status === "closed") return;
    this.#channel.notify("close", this.#number, how);
    this.#facts.status = "closed";
    this.#listeners.emit("status", "closed");
    this.#listeners.drain();
  }

  #face(): Match {
    const [game, number, channel, page] = [this.#game, this.#number, this.#channel, this.#page];
    const [facts, listeners, playback] = [this.#facts, this.#listeners, this.#playback];
    const { tables, events, commands } = game.layout;
    // It sends nothing. It is here so that a bad input throws at its caller, as it does without a worker.
    const checker = new Uplink(game, new CommandQueue(game.layout));
    let confirmed: { frame?: Frame; world?: unknown } = {};

    const listen =
      (topic: string) =>
      (listener: (...args: never[]) => void): (() => void) => {
        // Held events are delivered after this turn, so that every listener added in it gets them.
        queueMicrotask(() => listeners.drain());
        return listeners.add(topic, listener);
      };
    const act =
      (action: Action) =>
      (...args: unknown[]): Promise<void> =>
        channel.call("act", number, action, plainCopy(args));

    const readings = {
      code: () => facts.code,
      seat: () => facts.seat,
      status: () => facts.status,
      error: () => this.#error,
      result: () => facts.result,
      roster: () => facts.roster,
      options: () => facts.options,
      locked: () => facts.locked,
      tick: () => playback.timeline.newest.tick,
      confirmed: () => {
        const { frame } = playback.timeline.newest;
        if (confirmed.frame !== frame) confirmed = { frame, world: readWorld(tables, frame) };
        return confirmed.world;
      },
      time: () => {
        const runs = game.mode === "turns" && facts.status === "playing";
        return this.#latest.time + (runs ? (page.now() - this.#receivedAtMs) / 1000 : 0);
      },
      stats: () => {
        const { stats } = this.#latest;
        return {
          ...stats,
          interpolationDelayMs: stats.interpolationDelayMs + playback.lagMs,
          starved: playback.starved,
        };
      },
    };
    const methods: { readonly [Name in Exclude<keyof Match, keyof typeof readings>]: unknown } = {
      view: () => {
        if (this.#wasHidden && !page.isHidden()) this.#acknowledge(0);
        const { keys } = this.#latest;
        return readWorld(tables, playback.draw(facts.seat, page.now()), (id) => keys.get(id) ?? id);
      },
      setInput: (changes: unknown) => {
        checker.setInput(changes);
        channel.notify("setInput", number, plainCopy(changes));
      },
      press: (name: string) => {
        checker.press(name, null);
        channel.notify("press", number, name, playback.viewTick(page.now()));
      },
      on: (name: string, listener: () => void) => listen(`event ${indexOfName(events, name, "events")}`)(listener),
      onReveal: (name: string, listener: () => void) =>
        listen(`reveal ${indexOfName(commands.slice(0, -1), name, "commands")}`)(listener),
      onStatus: listen("status"),
      onRoster: listen("roster"),
      onSnapshot: listen("snapshot"),
      onRemove: listen("remove"),
      onDesync: listen("desync"),
      command: act("command"),
      setReady: act("setReady"),
      setTeam: act("setTeam"),
      start: act("start"),
      setLocked: act("setLocked"),
      kick: act("kick"),
      rematch: () => page.rematch(),
      replay: () => page.replay(),
      leave: () => this.#close("leave"),
      disconnect: () => this.#close("disconnect"),
    };
    for (const [name, get] of Object.entries(readings)) Object.defineProperty(methods, name, { get, enumerable: true });
    return methods as Match;
  }
}
