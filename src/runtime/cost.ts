/** What a match has used of what Cloudflare bills. A count that is left out is 0. */
export interface Usage {
  readonly alarms: number;
  /** Each setting of the alarm counts as one. */
  readonly rowsWritten: number;
  readonly messagesIn: number;
  /** How long the object ran or could not hibernate, out of `elapsedMs`. Idle time in memory is not billed. */
  readonly awakeMs: number;
  readonly elapsedMs: number;
  /** A match reads its rows each time that it wakes or restarts. */
  readonly rowsRead?: number;
  /** How often the match updated its entry in the index of live matches. */
  readonly indexUpdates?: number;
  /** The most that the match has stored. It is kept, as the replay, for `replayKeepDays`. */
  readonly storedBytes?: number;
  /** As given to createServer. Default 7. */
  readonly replayKeepDays?: number;
  /** How many matches this usage covers. Each is made by a Lobby and recorded by the Ledger. */
  readonly matches?: number;
  /** How many times a player or a spectator came in. */
  readonly joins?: number;
}

export interface Cost {
  /** On the paid plan, beyond its monthly allowance. */
  readonly dollarsPerMatchHour: number;
  /**
   * How many hours of such matches fit in one day of the free plan. It takes 20 incoming messages as one request, which
   * Cloudflare documents for billing and not for the free plan's daily cap.
   */
  readonly freeHoursPerDay: number;
}

// Cloudflare's prices as of December 2026.
const MESSAGES_A_REQUEST = 20;
const OBJECT_GB = 0.128;
const METERS = {
  workerRequests: { dollars: 0.3 / 1e6, freeADay: 100_000 },
  objectRequests: { dollars: 0.15 / 1e6, freeADay: 100_000 },
  gbSeconds: { dollars: 12.5 / 1e6, freeADay: 13_000 },
  rowsRead: { dollars: 0.001 / 1e6, freeADay: 5_000_000 },
  rowsWritten: { dollars: 1 / 1e6, freeADay: 100_000 },
  // The free plan holds 5 GB in all, which is 5 GB-days a day.
  gbDays: { dollars: 0.2 / 30, freeADay: 5 },
} as const;

type Meter = keyof typeof METERS;

/**
 * What the Worker, a Lobby and the Ledger use for a match that a rated queue finds at once, up to their last sweep.
 * test/worker/billing.test.ts holds the requests and rows to workerd's own counts. The duration is a Lobby's wait for
 * one matching pass, and the first call to the match.
 */
export const MATCHMAKING = {
  perMatch: {
    workerRequests: 0,
    objectRequests: 10,
    gbSeconds: 1.1 * OBJECT_GB,
    rowsRead: 26,
    rowsWritten: 14,
    gbDays: 0,
  },
  perJoin: { workerRequests: 4, objectRequests: 4, gbSeconds: 0, rowsRead: 16, rowsWritten: 11, gbDays: 0 },
} as const satisfies Record<string, Record<Meter, number>>;

/**
 * What the registry uses. An update is a call, the match's row and its game's totals. A join is a queue's check for a
 * ban, and the making and deleting of the player's record. test/worker/billing.test.ts holds these to workerd's counts too.
 */
export const REGISTRY = {
  perUpdate: { workerRequests: 0, objectRequests: 1, gbSeconds: 0, rowsRead: 3, rowsWritten: 2, gbDays: 0 },
  perJoin: { workerRequests: 0, objectRequests: 3, gbSeconds: 0, rowsRead: 6, rowsWritten: 2, gbDays: 0 },
} as const satisfies Record<string, Record<Meter, number>>;

/**
 * Prices a match's usage, with its matchmaking and the keeping of its replay. Those two come once a match, so run it
 * for as long as a real one lasts.
 *
 * @example
 * estimateCost(sim.usage).dollarsPerMatchHour;
 */
export function estimateCost(usage: Usage): Cost {
  const { alarms, rowsWritten, messagesIn, awakeMs, rowsRead = 0, storedBytes = 0, matches = 0, joins = 0 } = usage;
  const hours = usage.elapsedMs / 3_600_000;
  if (!(hours > 0)) throw new RangeError("Usage needs an elapsedMs above 0: run the match for a while first.");
  const own: Record<Meter, number> = {
    workerRequests: 0,
    objectRequests: alarms + messagesIn / MESSAGES_A_REQUEST,
    gbSeconds: (awakeMs / 1000) * OBJECT_GB,
    rowsRead,
    rowsWritten,
    gbDays: (storedBytes / 1e9) * (usage.replayKeepDays ?? 7),
  };
  const others = (meter: Meter): number =>
    matches * MATCHMAKING.perMatch[meter] +
    joins * (MATCHMAKING.perJoin[meter] + REGISTRY.perJoin[meter]) +
    (usage.indexUpdates ?? 0) * REGISTRY.perUpdate[meter];
  const hourly = (Object.keys(METERS) as Meter[]).map((meter) => ({
    ...METERS[meter],
    used: (own[meter] + others(meter)) / hours,
  }));
  return {
    dollarsPerMatchHour: hourly.reduce((total, { used, dollars }) => total + used * dollars, 0),
    freeHoursPerDay: Math.min(...hourly.map(({ used, freeADay }) => freeADay / used)),
  };
}
