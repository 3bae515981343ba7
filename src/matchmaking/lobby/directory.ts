// What a Lobby knows of its region's matches, and which of their seats it has already promised.
import type { Opening } from "../matcher/matcher.ts";
import type { KeyValueStore } from "../storage/key-value-store.ts";

type Options = Readonly<Record<string, unknown>>;

/** What a match says of itself. */
export interface Listing {
  readonly code: string;
  readonly revision: number;
  readonly phase: "waiting" | "playing" | "ended";
  readonly players: number;
  readonly openSeats: number;
  readonly openSeatsByTeam: Readonly<Record<string, number>>;
  readonly hostName: string | null;
  readonly options: Options;
}

/** Set for a queue's match that takes more players; the others in the directory are public. */
export interface Backfill {
  readonly pool: string;
  readonly skill: number;
}

export interface DirectoryEntry {
  readonly notice: Listing;
  readonly backfill: Backfill | null;
  readonly heardAtMs: number;
}

export interface ListingFilter {
  readonly phase?: "waiting" | "playing" | undefined;
  readonly open?: boolean | undefined;
  readonly options: Options;
}

/** A match with open seats reports once a minute, so three missed reports mean that it is dead. */
export const OPEN_LISTING_TTL_MS = 190_000;
/** A full match reports only changes. It stays listed this long for spectators. */
export const FULL_LISTING_TTL_MS = 2 * 3_600_000;
/** Each costs about 400 bytes of memory, and quickPlay reads them all. */
const MAX_LISTINGS = 20_000;

export function hasOptions(options: Options, wanted: Options): boolean {
  return Object.keys(wanted).every((name) => JSON.stringify(options[name]) === JSON.stringify(wanted[name]));
}

/** Seats promised while answers are awaited. Notices may or may not count them yet, so `free` is kept apart. */
interface Claims {
  pending: number;
  free: number;
  readonly options: Options;
}

export class Directory {
  readonly #store: KeyValueStore<DirectoryEntry>;
  readonly #entries = new Map<string, DirectoryEntry>();
  readonly #claims = new Map<string, Claims>();

  constructor(store: KeyValueStore<DirectoryEntry>) {
    this.#store = store;
    for (const entry of store.all()) this.#entries.set(entry.notice.code, entry);
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Takes a notice unless a later one came first. An ended match stays for a while, to outrank stragglers. */
  update(notice: Listing, backfill: Backfill | null, nowMs: number): void {
    const known = this.#entries.get(notice.code);
    if (known ? known.notice.revision > notice.revision : this.#entries.size >= MAX_LISTINGS) return;
    const entry = { notice, backfill: known?.backfill ?? backfill, heardAtMs: nowMs };
    this.#entries.set(notice.code, entry);
    this.#store.put(notice.code, entry);
  }

  has(code: string): boolean {
    return this.#entries.has(code);
  }

  remove(code: string): void {
    if (this.#entries.delete(code)) this.#store.delete(code);
  }

  sweep(nowMs: number): void {
    for (const [code, entry] of this.#entries) if (isStale(entry, nowMs)) this.remove(code);
  }

  /** Promises a seat in the fullest public match that has one. Call `release` once the match has answered. */
  claim(wanted: Options, excluded: ReadonlySet<string>, nowMs: number): string | null {
    let best: [string, Claims] | undefined;
    const consider = (code: string, free: number, options: Options): void => {
      if (free <= 0 || free >= (best?.[1].free ?? Infinity) || excluded.has(code) || !hasOptions(options, wanted))
        return;
      best = [code, this.#claims.get(code) ?? { pending: 0, free, options }];
    };
    for (const [code, { free, options }] of this.#claims) consider(code, free, options);
    for (const [code, entry] of this.#entries) {
      if (entry.backfill || this.#claims.has(code) || isStale(entry, nowMs)) continue;
      consider(code, entry.notice.openSeats, entry.notice.options);
    }
    if (!best) return null;
    const [code, claims] = best;
    claims.pending++;
    claims.free--;
    this.#claims.set(code, claims);
    return code;
  }

  /** Promises the first seat of a match that is about to be made, so that the next callers join it. */
  claimNew(code: string, seats: number, options: Options): void {
    this.#claims.set(code, { pending: 1, free: seats - 1, options });
  }

  /** `unused` gives the seat back, when the match had room and still refused. Says whether this was the last claim. */
  release(code: string, unused: boolean): boolean {
    const claims = this.#claims.get(code)!;
    if (unused) claims.free++;
    return --claims.pending === 0 && this.#claims.delete(code);
  }

  /** Public matches in the order of their codes, so that a page is not disturbed by others coming and going. */
  page(
    filter: ListingFilter,
    after: string,
    limit: number,
    nowMs: number,
  ): { items: Listing[]; cursor: string | null } {
    const found: Listing[] = [];
    for (const entry of this.#entries.values()) {
      const { code, phase, players, openSeats, options } = entry.notice;
      if (entry.backfill || code <= after || phase === "ended" || players === 0 || isStale(entry, nowMs)) continue;
      if ((filter.phase ?? phase) !== phase || (filter.open ?? openSeats > 0) !== openSeats > 0) continue;
      if (hasOptions(options, filter.options)) found.push(entry.notice);
    }
    const items = found.sort((a, b) => (a.code < b.code ? -1 : 1)).slice(0, limit);
    return { items, cursor: found.length > limit ? items.at(-1)!.code : null };
  }

  /** The running matches that queues may fill, by pool. `teams` is empty for a game without them. */
  openings(teams: readonly string[], nowMs: number): Map<string, Opening[]> {
    const byPool = new Map<string, Opening[]>();
    for (const entry of this.#entries.values()) {
      const { notice, backfill } = entry;
      if (!backfill || notice.phase !== "playing" || notice.openSeats === 0 || isStale(entry, nowMs)) continue;
      const freeSeats = teams.length > 0 ? teams.map((team) => notice.openSeatsByTeam[team] ?? 0) : [notice.openSeats];
      if (!byPool.has(backfill.pool)) byPool.set(backfill.pool, []);
      byPool.get(backfill.pool)!.push({ code: notice.code, skill: backfill.skill, freeSeats });
    }
    return byPool;
  }
}

function isStale({ notice, heardAtMs }: DirectoryEntry, nowMs: number): boolean {
  const isFull = notice.openSeats === 0 && notice.players > 0 && notice.phase !== "ended";
  return nowMs - heardAtMs > (isFull ? FULL_LISTING_TTL_MS : OPEN_LISTING_TTL_MS);
}
