// The public face of a simulated match.
import type { Match } from "../../client/api/match.ts";
import type { Backend } from "../core/game/backend.ts";
import type { Result } from "../core/game/context.ts";
import type { Definition, GivenOptions, Part, SignalName, Team, World } from "../core/game/definition.ts";
import type { Rules } from "../core/game/rules.ts";
import type { PayloadArgument } from "../core/schema/fields.ts";
import type { Usage } from "../runtime/cost.ts";
import type { Link, LinkSettings } from "./link-settings.ts";
import type { Faults } from "./virtual-platform.ts";

export interface SimOptions<G extends Definition> {
  /** One seed gives the same bytes every time. Default 0. */
  readonly seed?: number;
  readonly options?: GivenOptions<G>;
  /** Without one, everyone may join with the default profile, calls go nowhere, and their answers are null. */
  readonly backend?: Backend<never>;
  /** What the backend's hooks get as `env`. It must not wait in real time: use `sim.wait`. */
  readonly env?: unknown;
  readonly alarmPerTick?: boolean;
  /** Starts the match at this tick, to try large numbers. */
  readonly firstTick?: number;
  /** Gets what the Worker would log, such as a rule's stack. By default that goes to the console. */
  readonly log?: (line: string) => void;
}

export interface JoinOptions<G extends Definition> extends LinkSettings {
  /** The player's id, as the backend sees it. Joining again with the same one returns to the same seat. */
  readonly player?: string;
  /** For the backend's `join`. */
  readonly data?: unknown;
  /** It is cleaned and cut to 32 code points, as the server does. */
  readonly name?: string;
  readonly team?: Team<G>;
  /** How fast the client's clock runs: 1.01 drifts, and 3 is a speed hack. */
  readonly clockRate?: number;
  /** The definition that this client's page has, if not the server's rules. With only the game, it is a plain `createClient`. */
  readonly definition?: Definition;
}

export interface SimPlayer<G extends Definition> {
  readonly match: Match<G>;
  readonly link: Link;
  /** Opens the same seat in a new client on a new link, as a reloaded page or a second tab would. */
  rejoin(options?: JoinOptions<G>): Promise<SimPlayer<G>>;
  /** Makes the page vanish without a word: it sends nothing more, and closes nothing. */
  crash(): void;
  /** Hides or shows the page's tab. A hidden tab's timers fire once a second. */
  setTabHidden(isHidden: boolean): void;
}

export interface Sim<G extends Definition, Secret = unknown> {
  /** The authority's own world: the server's, or that of the page which runs the rules. A change made to it takes effect on the next tick, and is not in the replay. */
  readonly world: World<G>;
  readonly secret: Secret;
  readonly tick: number;
  readonly result: Result<Team<G>> | null;
  /** Virtual milliseconds since the match was made. */
  readonly now: number;
  readonly usage: Usage;
  readonly faults: Faults;
  /** When the match's alarm is set for, on the clock of `now`. */
  readonly alarmAt: number | null;
  /** It falls to 0 when the match deletes itself. */
  readonly storedBytes: number;

  /** Adds a player, and runs until its first snapshot. */
  join(options?: JoinOptions<G>): Promise<SimPlayer<G>>;
  /** Adds a spectator. With `screen` it is the shared screen that `create` makes with `seat: false`, and hosts. */
  watch(options?: JoinOptions<G> & { readonly screen?: boolean }): Promise<SimPlayer<G>>;
  /** Runs for that many virtual milliseconds. It rejects with whatever one of the test's listeners threw. */
  run(ms: number): Promise<void>;
  /** Runs until a promise settles, such as a command's, and gives its outcome. It gives up after a virtual minute. */
  until<Value>(promise: Promise<Value>): Promise<Value>;
  /** Sends the rules a signal, and resolves once its tick is stored. Pass it to `until`. */
  signal<Name extends SignalName<G>>(name: Name, ...rest: PayloadArgument<Part<G, "signals">[Name]>): Promise<void>;
  /** Resolves after that many virtual milliseconds, and does not run the clock. It makes a backend slow. */
  wait(ms: number): Promise<void>;
  /** Loses memory and sockets, as a crash does. With other rules it is a deploy. */
  restart(rules?: Rules): Promise<void>;
  /** Loses memory and keeps the sockets, as hibernation does. A match that is ticking cannot hibernate. */
  evict(): Promise<void>;
  /** The replay up to this tick. */
  replay(): Uint8Array<ArrayBuffer>;
}
