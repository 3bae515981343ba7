import { fail } from "../../src/core/errors.ts";
import { decodeSave } from "../../src/core/formats/saved-match.ts";
import type { Definition, Options, Schema, Team } from "../../src/core/game/definition.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import { refuseUnknownSettings } from "../../src/core/game/unknown-settings.ts";
import type { Match } from "../api/match.ts";
import { LocalGame } from "./local-game.ts";
import { LocalServer } from "./local-server.ts";
import { PausableClock } from "./pausable-clock.ts";
import { REAL_CLOCK } from "./real-clock.ts";
import type { Surroundings } from "./surroundings.ts";

export interface LocalMatchOptions<G extends Definition = Definition> {
  /** The game's options, for a new match. A saved match keeps its own. */
  readonly options?: Partial<Options<G>> | undefined;
  /** What `save()` gave. Without it, the match is a new one. */
  readonly saved?: Uint8Array | ArrayBuffer | null | undefined;
}

export interface LocalJoinOptions<G extends Definition = Definition> {
  /** The name on the roster. It also finds this player's seat in a saved match. */
  readonly name?: string | undefined;
  readonly team?: Team<G> | undefined;
}

export interface LocalMatch<G extends Definition = Definition> {
  readonly paused: boolean;
  /**
   * Seats a player. Call it again for each player on this screen. A player who was saved, or who has disconnected, gets
   * their own seat back by giving the same name. With no name, such seats are given out in the order they were taken.
   */
  join(options?: LocalJoinOptions<G>): Promise<Match<G>>;
  /** Stops time for the rules, timers and bots. Commands wait for `resume`, and presses are dropped. */
  pause(): void;
  resume(): void;
  /** The whole match up to this tick, with its replay. After a rematch, it is the newest match. */
  save(): Uint8Array<ArrayBuffer>;
  /** Closes every player's `Match`, and leaves no timer behind. `save` still works. */
  close(): void;
}

/** A save or a name that was passed in the wrong place must not start a new match, or take another's seat, without a word. */
function checked<T extends object>(settings: T, what: string, keys: readonly string[]): T {
  if (Object.prototype.toString.call(settings) !== "[object Object]")
    fail("bad_value", `${what} must be an object: { ${keys.join(", ")} }.`);
  refuseUnknownSettings("bad_value", settings, keys, (key) => `${what} has no "${key}"`);
  return settings;
}

/**
 * Runs a match in this page or process, with no server and no network.
 * Throws `"bad_options"`, or `"cannot_open"` if `saved` is damaged or these rules cannot open it.
 *
 * @example
 * const local = createLocalMatch(rules);
 * const ada = await local.join({ name: "Ada" });
 * const saved = local.save();
 */
export function createLocalMatch<S extends Schema, Secret>(
  rules: Rules<S, Secret>,
  settings?: NoInfer<LocalMatchOptions<Definition<S>>>,
): LocalMatch<Definition<S>>;
export function createLocalMatch(rules: Rules, settings: LocalMatchOptions = {}): LocalMatch {
  if (!rules?.hooks) fail("bad_definition", "A local match runs the rules, so pass the result of defineRules.");
  const { options, saved } = checked(settings, "createLocalMatch's second argument", ["options", "saved"]);
  const save = saved === undefined || saved === null ? undefined : decodeSave(saved);
  const surroundings: Surroundings = {
    clock: new PausableClock(REAL_CLOCK, save?.nowMs ?? Date.now()),
    entropy: () => crypto.getRandomValues(new Uint32Array(1))[0]!,
    reportError: (error) => (globalThis.reportError ?? console.error)(error),
    log: (line) => console.error(line),
  };
  const server = save ? new LocalServer(rules, surroundings, save) : LocalServer.create(rules, surroundings, options);
  const game = new LocalGame(rules, surroundings, server);
  return {
    get paused() {
      return game.isPaused;
    },
    async join(player = {}) {
      const { name, team } = checked(player, "join's argument", ["name", "team"]);
      return game.join(name ?? undefined, team);
    },
    pause: () => game.setPaused(true),
    resume: () => game.setPaused(false),
    save: () => game.save(),
    close: () => game.close(),
  };
}
