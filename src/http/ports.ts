// What the routes need from the platform that serves them.
import type { ReplayVersion } from "../core/formats/replay-writer.ts";
import type { Listing } from "../match/ports.ts";
import type { MatchUpdate } from "../match/registry/entries.ts";
import type { MatchService } from "../matchmaking/match-service.ts";
import type { Region } from "../matchmaking/regions.ts";
import type { RpcResult } from "../matchmaking/rpc.ts";
import type { Services } from "../matchmaking/services.ts";

/** What another object knows of a player's part in a match. */
export interface Trace {
  /** The names under which they asked for a seat. */
  readonly names: readonly string[];
  readonly matchId?: string | undefined;
}

/** A match that has forgotten a player, as others should now know it. */
export interface Forgotten {
  readonly names: readonly string[];
  readonly update: MatchUpdate;
  readonly listing: Listing;
  /** The code of its rematch, which may be holding a seat for the player. */
  readonly successor: string | null;
}

/** A match, with the methods that only the routes call. Their names cross versions during a deploy. */
export interface HttpMatchService extends MatchService {
  /** An object from before format 2 ignores `version`, and gives version 1. */
  replay(player: string, version?: ReplayVersion): Promise<RpcResult<ReadableStream>>;
  replayForOperator(): Promise<RpcResult<ReadableStream>>;
  /** Closes the player's places, and answers once no row holds them. */
  forget(player: string, trace: Trace): Promise<RpcResult<Forgotten>>;
  /** Answers a WebSocket upgrade. */
  fetch(upgrade: Request): Promise<Response>;
}

export interface HttpPorts {
  readonly services: Services<HttpMatchService>;
  /** Throws "misconfigured" unless matches, Lobbies and Ledgers can all be reached. */
  readonly checkServices: () => void;
  /** Unguessable 32-bit integers, for join codes. */
  readonly entropy: () => number;
  /** The client's IP address, or "" if it is unknown. */
  readonly addressOf: (request: Request) => string;
  /** The region nearest to the client. */
  readonly regionOf: (request: Request) => Region;
}
