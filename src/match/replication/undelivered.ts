// Stores the events and finished rounds that someone has yet to acknowledge, so that they outlive hibernation and crashes.
import type { StoredBatch, StoredEvent, StoredUndelivered } from "../../core/formats/stored-room.ts";
import { treeBytes } from "../../core/formats/tree-size.ts";
import { roundFromV1, roundToV1 } from "../../core/protocol/v1-conversions.ts";
import type { Layout } from "../../core/schema/layout.ts";
import { NO_SEAT } from "../../core/simulation/stepper.ts";
import type { Backlog } from "./backlog.ts";
import type { EventBatch, EventLog, LoggedRound } from "./event-log.ts";
import { hasSeat, numberOf } from "./seat-set.ts";

/** Of events, and as much again of rounds. Every write repeats them, and this is some 3,000 turns of one small event. */
export const MAX_UNDELIVERED_BYTES = 64 * 1024;
/** About what each takes as a tree, besides its values. */
const BATCH_BYTES = 16;
const EVENT_BYTES = 3;
const ROUND_BYTES = 90;

/** The newest that fit, and that are for someone who may have missed them. One that could never fit is passed over. */
function storeEvents(batches: readonly EventBatch[], backlogs: readonly Backlog[]): StoredBatch[] {
  const stored: StoredBatch[] = [];
  let waiting = backlogs;
  let spareBytes = MAX_UNDELIVERED_BYTES;
  for (let place = batches.length - 1; place >= 0 && spareBytes > 0; place--) {
    const { tick, atMs, events, unjoined } = batches[place]!;
    waiting = waiting.filter(({ acknowledgedTick }) => acknowledgedTick < tick);
    const kept: StoredEvent[] = [];
    for (const { index, payload, recipients } of events.toReversed()) {
      if (recipients && !waiting.some(({ seat }) => hasSeat(recipients, numberOf(seat)))) continue;
      const ownBytes = EVENT_BYTES + treeBytes(payload, MAX_UNDELIVERED_BYTES) + treeBytes(recipients);
      const bytes = ownBytes + (kept.length === 0 ? BATCH_BYTES + treeBytes(unjoined) : 0);
      if (bytes > MAX_UNDELIVERED_BYTES) continue;
      if ((spareBytes -= bytes) < 0) break;
      kept.push([index, payload, recipients]);
    }
    if (kept.length > 0) stored.push([tick, atMs, unjoined, kept.toReversed()]);
  }
  return stored.toReversed();
}

function storeRounds(rounds: readonly LoggedRound[]): StoredUndelivered["rounds"] {
  const stored: StoredUndelivered["rounds"][number][] = [];
  let spareBytes = MAX_UNDELIVERED_BYTES;
  for (const { tick, atMs, round } of rounds.toReversed()) {
    const bytes = ROUND_BYTES + treeBytes([round.seats, round.commits, round.reveals], MAX_UNDELIVERED_BYTES);
    if (bytes > MAX_UNDELIVERED_BYTES) continue;
    if ((spareBytes -= bytes) < 0) break;
    stored.push([tick, atMs, roundToV1(round)]);
  }
  return stored.toReversed();
}

/** `backlogs` has a place for each of the room's participants. Null if nobody can have missed anything. */
export function storeUndelivered(
  log: EventLog,
  { fingerprint }: Layout,
  backlogs: readonly (Backlog | undefined)[],
): StoredUndelivered | null {
  const present = backlogs.filter((backlog) => backlog !== undefined);
  const oldestTick = Math.min(...present.map(({ acknowledgedTick }) => acknowledgedTick));
  const events = storeEvents(log.batchesAfter(oldestTick), present);
  const rounds = storeRounds(log.roundsAfter(oldestTick));
  if (events.length + rounds.length === 0) return null;
  return { fingerprint, acknowledged: backlogs.map((backlog) => backlog?.acknowledgedTick ?? null), events, rounds };
}

/** Fills an empty log, and returns the tick that each participant had acknowledged. */
export function restoreUndelivered(
  stored: StoredUndelivered | undefined,
  { fingerprint }: Layout,
  log: EventLog,
): StoredUndelivered["acknowledged"] {
  // Another layout cannot encode these payloads. Its pages are new too, and so expect no old events.
  if (stored?.fingerprint !== fingerprint) return [];
  for (const [tick, atMs, unjoined, events] of stored.events) {
    // A client drops its predictions in a new epoch, so no event has a cause to be paired by.
    const unpredicted = { tick, cause: { seat: NO_SEAT, origin: tick }, mover: 0, strangers: null };
    const logged = events.map(([index, payload, seats]) => ({
      ...unpredicted,
      index,
      payload,
      recipients: seats && [...seats],
    }));
    log.addEvents(tick, atMs, logged, [...unjoined]);
  }
  for (const [tick, atMs, round] of stored.rounds) log.addRounds(tick, atMs, [roundFromV1(round)]);
  return stored.acknowledged;
}
