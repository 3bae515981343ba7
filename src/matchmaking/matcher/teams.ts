// Fitting parties onto the sides of a match, and evening the sides out. A game without teams has one side.

/** One player, or a party that must stay together. */
export interface Ticket {
  readonly size: number;
  /** The mean skill of its players. */
  readonly skill: number;
  readonly sinceMs: number;
}

export type Sides<T extends Ticket> = T[][];

/** Packing is NP-hard, so a search gives up after this many steps. Ordinary team sizes need far fewer. */
const MAX_PACKING_STEPS = 20_000;
/** Balancing tries every assignment of tickets to sides when there are at most this many, as for five against five. */
const MAX_ASSIGNMENTS = 1_024;

export const peopleIn = (tickets: readonly Ticket[]): number => tickets.reduce((sum, { size }) => sum + size, 0);
const strengthOf = (ticket: Ticket): number => ticket.size * ticket.skill;
const totalOf = (side: readonly Ticket[]): number => side.reduce((sum, ticket) => sum + strengthOf(ticket), 0);

/** Fills every seat, using the first candidate and then the earliest that fit. Returns null if it cannot. */
export function packFull<T extends Ticket>(
  candidates: readonly T[],
  sideCount: number,
  sideSize: number,
): Sides<T> | null {
  if (peopleIn(candidates) < sideCount * sideSize) return null;
  const sides: Sides<T> = Array.from({ length: sideCount }, () => []);
  const freeSeats = sides.map(() => sideSize);
  /** For each pattern of free seats, the index from which the remaining candidates are known not to fill it. */
  const deadEnds = new Map<string, number>();
  let steps = 0;

  function place(index: number): boolean {
    const ticket = candidates[index]!;
    return freeSeats.some((free, side) => {
      if (free < ticket.size || freeSeats.indexOf(free) < side) return false;
      freeSeats[side] = free - ticket.size;
      sides[side]!.push(ticket);
      if (fillFrom(index + 1)) return true;
      sides[side]!.pop();
      freeSeats[side] = free;
      return false;
    });
  }

  function fillFrom(first: number): boolean {
    if (freeSeats.every((free) => free === 0)) return true;
    const pattern = freeSeats.toSorted((a, b) => a - b).join();
    const end = deadEnds.get(pattern) ?? candidates.length;
    // If a party did not lead to a full match, a later party of the same size cannot either.
    const triedSizes: number[] = [];
    for (let index = first; index < end && steps++ < MAX_PACKING_STEPS; index++) {
      const { size } = candidates[index]!;
      if (triedSizes.includes(size)) continue;
      if (place(index)) return true;
      triedSizes.push(size);
    }
    deadEnds.set(pattern, Math.min(first, end));
    return false;
  }

  return place(0) ? sides : null;
}

/** Seats each candidate that fits, in order, on the side with the most free seats. Seats may stay empty. */
export function packSome<T extends Ticket>(candidates: readonly T[], capacities: readonly number[]): Sides<T> {
  const freeSeats = [...capacities];
  const sides: Sides<T> = freeSeats.map(() => []);
  for (const ticket of candidates) {
    const side = freeSeats.indexOf(Math.max(...freeSeats));
    if (freeSeats[side]! < ticket.size) continue;
    freeSeats[side]! -= ticket.size;
    sides[side]!.push(ticket);
  }
  return sides;
}

/**
 * The sum of the squares of the sides' total skills. Their plain sum is constant, so this is least when they are
 * even.
 */
const unevenness = (sides: Sides<Ticket>): number => sides.reduce((sum, side) => sum + totalOf(side) ** 2, 0);

function bestOfAll<T extends Ticket>(start: Sides<T>, sideSize: number): Sides<T> {
  const tickets = start.flat();
  const trial: Sides<T> = start.map(() => []);
  let best = start;
  let least = unevenness(start);
  function assign(index: number): void {
    const ticket = tickets[index];
    if (!ticket) {
      const score = unevenness(trial);
      if (score < least) [best, least] = [trial.map((side) => [...side]), score];
      return;
    }
    for (const side of trial) {
      if (peopleIn(side) + ticket.size > sideSize) continue;
      side.push(ticket);
      assign(index + 1);
      side.pop();
      // The remaining empty sides would only mirror this one.
      if (side.length === 0) break;
    }
  }
  assign(0);
  return best;
}

/** Swaps the two parties of equal size that most narrow the gap between two sides. Returns whether it swapped any. */
function exchange<T extends Ticket>(one: T[], other: T[]): boolean {
  const gap = totalOf(one) - totalOf(other);
  let best: [number, number] | undefined;
  let least = Math.abs(gap) - 1e-9;
  one.forEach((a, i) =>
    other.forEach((b, j) => {
      const after = Math.abs(gap - 2 * (strengthOf(a) - strengthOf(b)));
      if (a.size === b.size && after < least) [best, least] = [[i, j], after];
    }),
  );
  if (!best) return false;
  const [i, j] = best;
  [one[i], other[j]] = [other[j]!, one[i]!];
  return true;
}

/** Rearranges whole parties so that the sides' total skills are as close as can be found. */
export function balance<T extends Ticket>(packed: Sides<T>, sideSize: number): Sides<T> {
  const count = packed.flat().length;
  if (packed.length === 1) return packed;
  if (packed.length ** (count - 1) <= MAX_ASSIGNMENTS) return bestOfAll(packed, sideSize);
  const sides = packed.map((side) => [...side]);
  for (let round = 0, changed = true; changed && round < count; round++) {
    changed = false;
    for (const [index, one] of sides.entries()) {
      for (const other of sides.slice(index + 1)) changed = exchange(one, other) || changed;
    }
  }
  return sides;
}
