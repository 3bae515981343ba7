// One matching pass over the tickets that may meet each other. Its cost is a bounded search for each ticket.
import { type Sides, type Ticket, balance, packFull, packSome, peopleIn } from "./teams.ts";

export interface MatchingRules {
  readonly sideCount: number;
  readonly sideSize: number;
  /** The fewest people with whom a match may start short. */
  readonly minPeople: number;
  /** The most people with whom a match may start short when they are all on one side. */
  readonly maxUnopposed: number;
  readonly skillWindow: number;
  readonly skillWindowPerSecond: number;
  readonly startShortAfterMs: number;
  /** Whether parties are kept out of running matches. */
  readonly backfillsAloneOnly?: boolean;
}

/** A running match with empty seats. */
export interface Opening {
  readonly code: string;
  readonly skill: number;
  /** The number of free seats on each side. */
  readonly freeSeats: readonly number[];
}

export interface Group<T extends Ticket> {
  readonly sides: Sides<T>;
  /** Null for a new match. */
  readonly opening: Opening | null;
}

/** A search looks at this many neighbours in skill for each seat, which keeps a pass linear when few tickets fit. */
const NEIGHBOURS_PER_SEAT = 8;

const longestWaitFirst = (a: Ticket, b: Ticket): number => a.sinceMs - b.sinceMs;
const lowestSkillFirst = (a: Ticket, b: Ticket): number => a.skill - b.skill || longestWaitFirst(a, b);

/** A ticket in a doubly linked list of the unmatched tickets, in order of skill. */
interface SkillNode<T> extends Ticket {
  readonly ticket: T;
  below: SkillNode<T> | undefined;
  above: SkillNode<T> | undefined;
  matched: boolean;
}

/** Links tickets in order of skill. The nodes are made in that order too, so that neighbours lie close in memory. */
function linkBySkill<T extends Ticket>(tickets: readonly T[]): SkillNode<T>[] {
  let below: SkillNode<T> | undefined;
  return tickets.toSorted(lowestSkillFirst).map((ticket) => {
    const { size, skill, sinceMs } = ticket;
    const node: SkillNode<T> = { ticket, size, skill, sinceMs, below, above: undefined, matched: false };
    if (below) below.above = node;
    return (below = node);
  });
}

function unlink(node: SkillNode<unknown>): void {
  node.matched = true;
  if (node.below) node.below.above = node.above;
  if (node.above) node.above.below = node.below;
}

/** The first unmatched node with at least that skill, or else the last unmatched node. */
function nodeNear<T>(bySkill: readonly SkillNode<T>[], skill: number): SkillNode<T> | undefined {
  let [low, high] = [0, bySkill.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (bySkill[middle]!.skill < skill) low = middle + 1;
    else high = middle;
  }
  let [up, down] = [bySkill[low], bySkill[low - 1]];
  while (up?.matched) up = up.above;
  while (down?.matched) down = down.below;
  return up ?? down;
}

/** Up to `limit` nodes from `start` outwards, nearest in skill first. */
function nearest<T>(start: SkillNode<T> | undefined, skill: number, window: number, limit: number): SkillNode<T>[] {
  const found: SkillNode<T>[] = [];
  for (let up = start, down = start?.below; found.length < limit;) {
    const upGap = up ? Math.abs(up.skill - skill) : Infinity;
    const downGap = down ? Math.abs(down.skill - skill) : Infinity;
    // On a tie, take the node below: tickets of equal skill are linked longest wait first.
    const next = upGap < downGap || (upGap === downGap && up === start) ? up : down;
    if (!next || Math.min(upGap, downGap) > window) break;
    found.push(next);
    if (next === up) up = next.above;
    else down = next.below;
  }
  return found;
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
  const windowOf = (ticket: Ticket): number =>
    rules.skillWindow + (rules.skillWindowPerSecond * Math.max(0, nowMs - ticket.sinceMs)) / 1000;
  const bySkill = linkBySkill(tickets);
  const groups: Group<T>[] = [];
  const commit = (sides: Sides<SkillNode<T>>, opening: Opening | null): void => {
    for (const side of sides) side.forEach(unlink);
    groups.push({ sides: sides.map((side) => side.map(({ ticket }) => ticket)), opening });
  };

  for (const opening of openings) {
    const { skill, freeSeats } = opening;
    const near = nearest(nodeNear(bySkill, skill), skill, Infinity, limit);
    const willing = near.filter(
      (node) => Math.abs(node.skill - skill) <= windowOf(node) && (node.size === 1 || !rules.backfillsAloneOnly),
    );
    const sides = packSome(willing.sort(longestWaitFirst), freeSeats);
    if (sides.some((side) => side.length > 0)) commit(sides, opening);
  }

  for (const anchor of bySkill.toSorted(longestWaitFirst)) {
    if (anchor.matched) continue;
    const candidates = nearest(anchor, anchor.skill, windowOf(anchor), limit);
    let sides = packFull(candidates, sideCount, sideSize);
    if (!sides && nowMs - anchor.sinceMs >= rules.startShortAfterMs) {
      const some = packSome(candidates, new Array<number>(sideCount).fill(sideSize));
      const people = peopleIn(some.flat());
      const isOpposed = some.filter((side) => side.length > 0).length > 1;
      if (people >= rules.minPeople && (isOpposed || people <= rules.maxUnopposed)) sides = some;
    }
    if (sides) commit(balance(sides, sideSize), null);
  }
  return groups;
}
