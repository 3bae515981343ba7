import type { Seat } from "../room/seat.ts";

/** A set of seat numbers, as bits. Spectators all see the same, so they share the one number `SPECTATORS`. */
export type SeatSet = number[];

export const SPECTATORS = -1;
/** V8 stores an integer of this many bits without boxing it. */
const WORD_BITS = 30;

export function numberOf(seat: Seat | null): number {
  return seat?.number ?? SPECTATORS;
}

export function hasSeat(set: Readonly<SeatSet> | null, seat: number): boolean {
  return (((set?.[Math.floor((seat + 1) / WORD_BITS)] ?? 0) >> ((seat + 1) % WORD_BITS)) & 1) === 1;
}

export function addSeat(set: SeatSet, seat: number): void {
  const word = Math.floor((seat + 1) / WORD_BITS);
  while (set.length <= word) set.push(0);
  set[word]! |= 1 << ((seat + 1) % WORD_BITS);
}

export function addSeats(set: SeatSet, others: Readonly<SeatSet> | null): void {
  others?.forEach((bits, word) => (set[word] = (set[word] ?? 0) | bits));
}

/** The seats of those that pass a test. */
export function seatsWhere<One extends { readonly seat: Seat | null }>(
  all: readonly One[],
  test: (one: One) => boolean,
): SeatSet {
  const set: SeatSet = [];
  for (const one of all) if (test(one)) addSeat(set, numberOf(one.seat));
  // A copy has no spare capacity, and the event log keeps many of these.
  return set.slice();
}
