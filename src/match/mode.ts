// The one place on the server that looks at a game's mode. It chooses a pacing, a replicator and a few defaults.
import { wholePolicy } from "../core/game/policy.ts";
import type { Rules } from "../core/game/rules.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import { EventDrivenPacing } from "./pacing/event-driven-pacing.ts";
import { FixedRatePacing } from "./pacing/fixed-rate-pacing.ts";
import type { Pacing, PacingContext } from "./pacing/pacing.ts";
import { StrictLockstepPacing } from "./pacing/strict-lockstep-pacing.ts";
import { LockstepReplicator } from "./replication/lockstep-replicator.ts";
import type { Replicator } from "./replication/replicator.ts";
import { SnapshotReplicator } from "./replication/snapshot-replicator.ts";
import type { RoomPolicy } from "./room/policy.ts";

const DAY_MS = 86_400_000;
const LIVE_DEFAULTS = {
  isAsynchronous: false,
  graceSeconds: 30,
  // Time for a host to leave the page and send the code to friends.
  waitingRoomSeconds: 600,
  botsTakeOver: true,
  maxLifetimeMs: DAY_MS / 2,
  endlessReplayMs: DAY_MS / 24,
};
const TURNS_DEFAULTS = {
  isAsynchronous: true,
  graceSeconds: Infinity,
  waitingRoomSeconds: Infinity,
  botsTakeOver: false,
  maxLifetimeMs: 365 * DAY_MS,
  endlessReplayMs: DAY_MS,
};

export interface ModeStrategies {
  readonly policy: RoomPolicy;
  /** How much play an endless match keeps in its replay. Null for any other match, which keeps all of it. */
  readonly replayWindowMs: number | null;
  /** The pacing of play. A waiting room is event-driven in every mode. */
  createPacing(context: PacingContext): Pacing;
  createReplicator(simulation: Simulation): Replicator;
}

export function strategiesFor({ game, hooks }: Rules): ModeStrategies {
  const defaults = game.mode === "turns" ? TURNS_DEFAULTS : LIVE_DEFAULTS;
  return {
    policy: {
      ...wholePolicy(hooks.policy),
      isAsynchronous: defaults.isAsynchronous,
      graceMs: 1000 * (hooks.graceSeconds ?? defaults.graceSeconds),
      waitingRoomKeepMs: 1000 * (hooks.graceSeconds ?? defaults.waitingRoomSeconds),
      botsTakeOver: hooks.bot !== undefined && (hooks.bots?.takeOver ?? defaults.botsTakeOver),
      maxLifetimeMs: hooks.endless ? Infinity : defaults.maxLifetimeMs,
      isTrusted: (hooks.topology ?? "edge") === "edge",
      storesReturns: true,
    },
    replayWindowMs: hooks.endless ? defaults.endlessReplayMs : null,
    createPacing(context) {
      if (game.mode === "turns") return new EventDrivenPacing(context);
      const isStrict = game.mode === "lockstep" && game.lockstep.strictMs;
      return isStrict ? new StrictLockstepPacing(context) : new FixedRatePacing(context);
    },
    createReplicator: (simulation) =>
      game.mode === "lockstep" ? new LockstepReplicator(simulation) : new SnapshotReplicator(simulation),
  };
}
