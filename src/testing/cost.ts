/** What a match has used of what Cloudflare bills. */
export interface Usage {
  readonly alarms: number;
  /** Each setting of the alarm counts as one. */
  readonly rowsWritten: number;
  readonly messagesIn: number;
  /** How long the object was in memory, out of `elapsedMs`. */
  readonly awakeMs: number;
  readonly elapsedMs: number;
}

export interface Cost {
  /** On the paid plan, beyond its monthly allowance. */
  readonly dollarsPerMatchHour: number;
  /** How many hours of such matches fit in one day of the free plan. */
  readonly freeHoursPerDay: number;
}

// Cloudflare's prices as of December 2026.
const MESSAGES_A_REQUEST = 20;
const OBJECT_GB = 0.128;
const METERS = {
  requests: { dollarsAMillion: 0.15, freeADay: 100_000 },
  gbSeconds: { dollarsAMillion: 12.5, freeADay: 13_000 },
  rows: { dollarsAMillion: 1, freeADay: 100_000 },
} as const;

/**
 * Prices a match's usage. It leaves out joining, matchmaking and stored bytes, which are small beside it.
 *
 * @example
 * estimateCost(sim.usage).dollarsPerMatchHour;
 */
export function estimateCost({ alarms, rowsWritten, messagesIn, awakeMs, elapsedMs }: Usage): Cost {
  const hours = elapsedMs / 3_600_000;
  if (!(hours > 0)) throw new RangeError("Usage needs an elapsedMs above 0: run the match for a while first.");
  const hourly = [
    { ...METERS.requests, used: (alarms + messagesIn / MESSAGES_A_REQUEST) / hours },
    { ...METERS.gbSeconds, used: ((awakeMs / 1000) * OBJECT_GB) / hours },
    { ...METERS.rows, used: rowsWritten / hours },
  ];
  return {
    dollarsPerMatchHour: hourly.reduce((total, { used, dollarsAMillion }) => total + (used * dollarsAMillion) / 1e6, 0),
    freeHoursPerDay: Math.min(...hourly.map(({ used, freeADay }) => freeADay / used)),
  };
}
