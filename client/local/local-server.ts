import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { type SavedMatch, encodeSave } from "../../src/core/formats/saved-match.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import { randomHex } from "../../src/core/math/random.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import { URGENT } from "../../src/match/persistence/write-scheduler.ts";
import type { Entrant, MatchInit, MatchSettings } from "../../src/match/ports.ts";
import { successorOf } from "../../src/match/room/rematch.ts";
import type { Seat } from "../../src/match/room/seat.ts";
import { MatchRunner } from "../../src/runtime/match-runner.ts";
import type { RunnerPorts, Scheduler } from "../../src/runtime/ports.ts";
import { TIMER_SCHEDULER } from "../../src/runtime/timer-scheduler.ts";
import type { Socket, SocketListener, Store } from "../connection/ports.ts";
import { MemorySockets } from "./memory-sockets.ts";
import { MemoryStorage } from "./memory-storage.ts";
import type { Surroundings } from "./surroundings.ts";

/** Nobody else can join, so every local match has the same code. */
const CODE = "LOCAL";
/** Nobody is on the way, so bots wait only long enough for the page to join all of its players. */
const MAX_BOT_WAIT_SECONDS = 0.5;
/** Players who join one after another all see the state that was saved, before a tick changes it. */
const FIRST_TICK_AFTER_MS = 10;

/** Nothing is paid for and nobody waits for a seat, so nothing expires. The page can read the whole replay in any case. */
const SETTINGS: Omit<MatchSettings, "entropy"> = {
  replayKeepMs: Infinity,
  hasFreeWrites: true,
  policy: { graceMs: Infinity, waitingRoomKeepMs: Infinity, maxLifetimeMs: Infinity, replays: "anyone" },
};

function withPromptBots(rules: Rules): Rules {
  const { hooks } = rules;
  const afterSeconds = Math.min(MAX_BOT_WAIT_SECONDS, hooks.bots?.afterSeconds ?? Infinity);
  return { ...rules, hooks: { ...hooks, bots: { ...hooks.bots, afterSeconds } } };
}

/** The server's side of one local match: a MatchRunner over sockets and storage in memory. */
export class LocalServer {
  readonly #rules: Rules;
  readonly #surroundings: Surroundings;
  readonly #storage: MemoryStorage;
  readonly #sockets: MemorySockets;
  readonly #unrevealed: Map<string, string>;
  #runner: MatchRunner;
  #successor: LocalServer | undefined;

  /** Throws `"bad_options"`. */
  static create(rules: Rules, surroundings: Surroundings, options: unknown): LocalServer {
    const id = randomHex(() => surroundings.entropy(), 4);
    return new LocalServer(rules, surroundings, {
      id,
      code: CODE,
      options,
      public: false,
      region: "local",
      queue: null,
    });
  }

  /** Throws `"bad_options"` for a new match, and `"cannot_open"` for a saved one. */
  constructor(rules: Rules, surroundings: Surroundings, from: Omit<MatchInit, "key"> | SavedMatch) {
    const saved = "rows" in from ? from : undefined;
    this.#rules = withPromptBots(rules);
    this.#surroundings = surroundings;
    this.#storage = new MemoryStorage(surroundings.clock, saved?.rows);
    this.#sockets = new MemorySockets(surroundings.clock);
    this.#unrevealed = new Map(saved?.unrevealed);
    this.#runner = "rows" in from ? this.#restore() : this.#create(from);
  }

  /** The seats of people who have not left, in the order that they were taken. */
  get seats(): Seat[] {
    return this.#runner.authority.inside.room.people.filter(({ presence }) => presence !== "leaving");
  }

  /** Throws `"full"`, `"locked"`, `"kicked"`, `"ended"` or `"bad_team"`. */
  admit(entrant: Entrant): Pass {
    return { code: CODE, ...this.#runner.request((match, nowMs) => match.admit([entrant], nowMs))[0]! };
  }

  connect(listener: SocketListener): Socket {
    return this.#sockets.connect(this.#runner, listener);
  }

  /** Where this player's client keeps its unrevealed sealed commands, so that they are saved with the match. */
  storeOf(player: string): Store {
    const unrevealed = this.#unrevealed;
    return {
      get: () => unrevealed.get(player) ?? null,
      set(text) {
        if (text) unrevealed.set(player, text);
        else unrevealed.delete(player);
      },
    };
  }

  /** The match that follows this one, and who this player is in it. Throws `"not_ended"` or `"forbidden"`. */
  rematch(player: string): { server: LocalServer; entrant: Entrant } {
    const offer = this.#runner.request((match, nowMs) => match.rematch(player, CODE, nowMs));
    const init = successorOf(this.#runner.authority.init, offer);
    this.#successor ??= new LocalServer(this.#rules, this.#surroundings, init);
    return { server: this.#successor, entrant: offer.entrant! };
  }

  /** Throws `"not_ended"`. */
  replay(player: string): Uint8Array<ArrayBuffer> {
    this.#runner.authority.checkReplayAccess(player);
    return replayFromRows(this.#storage.rows);
  }

  save(): Uint8Array<ArrayBuffer> {
    this.#writeNow();
    return encodeSave({
      nowMs: this.#surroundings.clock.now(),
      unrevealed: this.#unrevealed,
      rows: this.#storage.rows,
    });
  }

  #writeNow(): void {
    this.#storage.confirm();
    this.#runner.request((match, nowMs) => {
      match.wake(nowMs);
      match.inside.writes.request(URGENT);
    });
  }

  #create(init: Omit<MatchInit, "key">): MatchRunner {
    const key = Array.from({ length: 8 }, () => this.#surroundings.entropy());
    return MatchRunner.create(this.#rules, this.#settings, { ...init, key }, this.#ports());
  }

  #restore(): MatchRunner {
    return MatchRunner.restore(this.#rules, this.#settings, this.#storage.rows, this.#ports());
  }

  get #settings(): MatchSettings {
    return { ...SETTINGS, entropy: () => this.#surroundings.entropy() };
  }

  #ports(): RunnerPorts {
    const surroundings = this.#surroundings;
    const { clock } = surroundings;
    return {
      clock,
      scheduler: this.#scheduler(clock.now() + FIRST_TICK_AFTER_MS),
      storage: this.#storage,
      sockets: this.#sockets,
      services: {
        publishListing: () => {},
        deliverReport: (_report, onDelivered) => clock.soon(onDelivered),
        log: (line) => surroundings.log(line),
        crashed: (error) => {
          surroundings.reportError(error);
          this.#runner = this.#restore();
        },
      },
    };
  }

  #scheduler(firstTickMs: number): Scheduler {
    return {
      permit: (nowMs) => (nowMs < firstTickMs ? "wait" : TIMER_SCHEDULER.permit(nowMs)),
      plan: (schedule, nowMs) => {
        // A command is answered once it is stored, and a ticking match would leave that for up to a second.
        const { room, writes } = this.#runner.authority.inside;
        const isAnswerDue = room.seats.some(({ commands }) => commands.lastRun > commands.lastStored);
        if (isAnswerDue && !writes.isWriting) this.#surroundings.clock.soon(() => this.#writeNow());
        return TIMER_SCHEDULER.plan(schedule, Math.max(nowMs, firstTickMs));
      },
    };
  }
}
