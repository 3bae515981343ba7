// What an author gives to createServer.
import type { Backend } from "../core/game/backend.ts";
import type { Rules } from "../core/game/rules.ts";
import type { IceServer } from "../core/protocol/peer/ice-server.ts";
import type { MatchEvent } from "../match/events/match-event.ts";
import type { MatchReport } from "../match/ports.ts";
import type { QueueSettings } from "../matchmaking/queue-settings.ts";

export interface Account {
  /** Stable and unique, of 1 to 128 characters. `onResult` gets it back; other players never see it. */
  readonly id: string;
  /** Overrides the name that the client gives. */
  readonly name?: string | undefined;
}

export interface Limits {
  /** Default 16,384. */
  readonly bodyBytes?: number;
  /** Default 6,000: a school's 200 players can all sign in, join and wait in a queue at once. */
  readonly requestsPerMinutePerAddress?: number;
  /** Default 300. */
  readonly requestsPerMinutePerPlayer?: number;
  /** New matches, whether `create`, `quickPlay`, a queue or a rematch makes them. Default 600. */
  readonly createsPerMinutePerAddress?: number;
}

export interface AdminOptions<Env = unknown> {
  /** Reads the secret, of 32 or more ASCII characters. The default reads `env.ADMIN_SECRET`. */
  readonly secret?: (env: Env) => string | undefined | Promise<string | undefined>;
  /** Takes the place of a secret. Return the operator's name, for the audit log. Return null, or throw, to refuse. */
  readonly authorize?: (request: Request, context: { readonly env: Env }) => string | null | Promise<string | null>;
}

/** The result of `createAdmin`, from "edgetick/admin". */
export interface Admin<Env = unknown> {
  /** Carries types only; it is absent at run time. */
  readonly "~env"?: (env: Env) => void;
}

export interface ServerOptions<Env = unknown> {
  readonly games: readonly Rules[];
  /** The results of `defineBackend`, at most one for each game. A game that declares `calls` needs one. */
  readonly backends?: readonly Backend<Env>[];
  /** By the game's name and then the queue's. A game that is left out has one queue, `"default"`. */
  readonly queues?: Readonly<Record<string, Readonly<Record<string, QueueSettings>>>>;
  /** Turns a client's `token` into one of your own accounts. Return null, or throw, to refuse it. */
  readonly authenticate?: (
    token: string,
    context: { readonly request: Request; readonly env: Env },
  ) => Account | null | Promise<Account | null>;
  /** Whether players with no account may play. Default true, or false once there is an `authenticate`. */
  readonly guests?: boolean;
  /** The pages that may use this server besides its own, such as `"https://example.com"`. By default any may. */
  readonly origins?: readonly string[] | ((origin: string) => boolean);
  /** Called with each ended match's result. It is retried until it succeeds, so tell repeats apart by `matchId`. */
  readonly onResult?: (result: MatchReport, context: { readonly env: Env }) => unknown;
  /** Called at most once with each event of each match, for your own metrics. No match waits for it. */
  readonly onEvent?: (event: MatchEvent, context: { readonly env: Env }) => unknown;
  /**
   * The STUN and TURN servers for direct links between players. The default is none. A function is asked for each
   * player who needs them, so it can give credentials that expire. If it fails, that player goes on without them.
   */
  readonly iceServers?: readonly IceServer[] | ((env: Env) => readonly IceServer[] | Promise<readonly IceServer[]>);
  /** Serves the operator's console at `/admin`. Without it, a Worker holds none of the console. */
  readonly admin?: Admin<Env>;
  readonly limits?: Limits;
  /** Makes every tick its own alarm: the same match at about ten times the price. */
  readonly alarmPerTick?: boolean;
  /** How long an ended match keeps its replay before it deletes itself. Default 7. */
  readonly replayKeepDays?: number;
}
