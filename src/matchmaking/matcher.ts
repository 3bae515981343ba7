// One matching pass over the tickets that may meet each other. It costs one sort and a bounded search for each ticket.
import { type Sides, type Ticket, balance, packFull, packSome, peopleIn } from "./teams.ts";

export interface MatchingRules {
  readonly sideCount: number;
  readonly sideSize: number;
  /** The fewest people with whom a match may start short. */
  readonly minPeople: number;
  readonly skillWindow: number;
  readonly skillWindowPerSecond: number;
  readonly startShortAfterMs: number;
}

/** A running match with empty seats. */
export interface Opening {
  readonly code: string;
  readonly skill: number;
  /** For each side. */
  readonly freeSeats: readonly number[];
}

export interface Group<T extends Ticket> {
  readonly sides: Sides<T>;
  /** Null for a new match. */
  readonly opening: Opening | null;
}

/** A search looks at this many neighbours in skill for each seat, which keeps a pass linear when few tickets fit. */
const NEIGHBOURS_PER_SEAT = 8;

/** Tickets in order of skill, from which the matched ones are unlinked. */
class Ladder<T extends Ticket> {
  readonly tickets: readonly T[];
  readonly #places: Map<T, number>;
  readonly #below: Int32Array;
  readonly #above: Int32Array;
  readonly #taken: Uint8Array;

  constructor(tickets: readonly T[]) {
    this.tickets = tickets.toSorted((a, b) => a.skill - b.skill || a.sinceMs - b.sinceMs);
    this.#places = new Map();
    this.#below = new Int32Array(tickets.length);
    this.#above = new Int32Array(tickets.length);
    this.#taken = new Uint8Array(tickets.length);
    this.tickets.forEach((ticket, place) => {
      this.#places.set(ticket, place);
      this.#below[place] = place - 1;
      this.#above[place] = place + 1;
    });
  }

  /** The ticket's place, or -1 once it is taken. */
  placeOf(ticket: T): number {
    const place = this.#places.get(ticket)!;
    return this.#taken[place] ? -1 : place;
  }

  /** The place of the first ticket that is not taken and has at least that skill, or else of the last one left. */
  placeNear(skill: number): number {
    let [low, high] = [0, this.tickets.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.tickets[middle]!.skill < skill) low = middle + 1;
      else high = middle;
    }
    while (this.#taken[low]) low = this.#above[low]!;
    if (low < this.tickets.length) return low;
    for (low--; this.#taken[low];) low = this.#below[low]!;
    return low;
  }

  /** Up to `limit` tickets from `place` outwards, nearest in skill first. */
  around(place: number, skill: number, window: number, limit: number): T[] {
    const found: T[] = [];
    const gapAt = (at: number): number => (this.tickets[at] ? Math.abs(this.tickets[at].skill - skill) : Infinity);
    for (let up = place, down = this.#below[place] ?? -1; found.length < limit;) {
      const [upGap, downGap] = [gapAt(up), gapAt(down)];
      const gap = Math.min(upGap, downGap);
      if (gap > window || gap === Infinity) break;
      // Among equals, those below have waited longer.
      const takeUp = upGap < downGap || (upGap === downGap && up === place);
      found.push(this.tickets[takeUp ? up : down]!);
      if (takeUp) up = this.#above[up]!;
      else down = this.#below[down]!;
    }
    return found;
  }

  take(ticket: T): void {
    const place = this.#places.get(ticket)!;
    const [below, above] = [this.#below[place]!, this.#above[place]!];
    this.#taken[place] = 1;
    if (below >= 0) this.#above[below] = above;
    if (above < this.tickets.length) this.#below[above] = below;
  }
}

/**
 * Fills the openings, and then makes new matches. Whoever has waited longest chooses first, from the nearest in skill
 * within their window, so that nobody waits for ever at the end of the scale.
 */
export function matchTickets<T extends Ticket>(
  tickets: readonly T[],
  openings: readonly Opening[],
  rules: MatchingRules,
  nowMs: number,
): Group<T>[] {
  const { sideCount, sideSize } = rules;
  const limit = sideCount * sideSize * NEIGHBOURS_PER_SEAT;
  const windowOf = (ticket: T): number =>
    rules.skillWindow + (rules.skillWindowPerSecond * Math.max(0, nowMs - ticket.sinceMs)) / 1000;
  const byWait = (a: T, b: T): number => a.sinceMs - b.sinceMs;
  const ladder = new Ladder(tickets);
  const groups: Group<T>[] = [];
  const commit = (sides: Sides<T>, opening: Opening | null): void => {
    for (const side of sides) for (const ticket of side) ladder.take(ticket);
    groups.push({ sides, opening });
  };

  for (const opening of openings) {
    const willing = ladder
      .around(ladder.placeNear(opening.skill), opening.skill, Infinity, limit)
      .filter((ticket) => Math.abs(ticket.skill - opening.skill) <= windowOf(ticket));
    const sides = packSome(willing.sort(byWait), opening.freeSeats);
    if (sides.some((side) => side.length > 0)) commit(sides, opening);
  }

  for (const anchor of tickets.toSorted(byWait)) {
    const place = ladder.placeOf(anchor);
    if (place < 0) continue;
    const candidates = ladder.around(place, anchor.skill, windowOf(anchor), limit);
    let sides = packFull(candidates, sideCount, sideSize);
    if (!sides && nowMs - anchor.sinceMs >= rules.startShortAfterMs) {
      const some = packSome(candidates, new Array<number>(sideCount).fill(sideSize));
      if (peopleIn(some.flat()) >= rules.minPeople) sides = some;
    }
    if (sides) commit(balance(sides, sideSize), null);
  }
  return groups;
}
