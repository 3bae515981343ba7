// The listings of one region's matches, and the seats in them that quickPlay has claimed.
import type { Listing } from "../../match/ports.ts";
import type { Page } from "../answers.ts";
import type { Opening } from "../matcher/matcher.ts";
import type { ListingFilter } from "../services.ts";
import type { KeyValueStore } from "../storage/key-value-store.ts";

type Options = Readonly<Record<string, unknown>>;

/** Which queued players may fill a running match: those of this pool, near this skill. */
export interface Backfill {
  readonly pool: string;
  readonly skill: number;
}

export interface DirectoryEntry {
  readonly listing: Listing;
  /** Set for a queue's match that takes more players. Null for a public match. */
  readonly backfill: Backfill | null;
  readonly updatedAtMs: number;
}

/** A match with open seats reports once a minute, so three missed reports mean that it is dead. */
export const OPEN_LISTING_TTL_MS = 190_000;
/** A full match reports only changes. It stays listed this long for spectators. */
export const FULL_LISTING_TTL_MS = 2 * 3_600_000;
/** A listing takes about 400 bytes of memory, and quickPlay reads them all. */
const MAX_LISTINGS = 20_000;

export function hasOptions(options: Options, wanted: Options): boolean {
  return Object.keys(wanted).every((name) => JSON.stringify(options[name]) === JSON.stringify(wanted[name]));
}

/**
 * The seats claimed in one match, by admissions that it has not answered yet. A listing that arrives meanwhile may or
 * may not count those seats, so `free` is counted here until the last answer.
 */
interface Claims {
  pending: number;
  free: number;
  readonly options: Options;
  readonly edition: string | undefined;
}

export class Directory {
  readonly #store: KeyValueStore<DirectoryEntry>;
  readonly #entries = new Map<string, DirectoryEntry>();
  readonly #claims = new Map<string, Claims>();

  constructor(store: KeyValueStore<DirectoryEntry>) {
    this.#store = store;
    for (const entry of store.all()) this.#entries.set(entry.listing.code, entry);
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Stores a listing, unless a later revision is known. An ended match is kept, so a late listing cannot revive it. */
  update(listing: Listing, backfill: Backfill | null, nowMs: number): void {
    const known = this.#entries.get(listing.code);
    if (known ? known.listing.revision > listing.revision : this.#entries.size >= MAX_LISTINGS) return;
    const entry = { listing, backfill: known?.backfill ?? backfill, updatedAtMs: nowMs };
    this.#entries.set(listing.code, entry);
    this.#store.put(listing.code, entry);
  }

  has(code: string): boolean {
    return this.#entries.has(code);
  }

  get(code: string): Listing | undefined {
    return this.#entries.get(code)?.listing;
  }

  remove(code: string): void {
    if (this.#entries.delete(code)) this.#store.delete(code);
  }

  sweep(nowMs: number): void {
    this.#store.batch(() => {
      for (const [code, entry] of this.#entries) if (isStale(entry, nowMs)) this.remove(code);
    });
  }

  /** These listings may be of matches that have deleted themselves, and so cannot say who their host was. */
  eraseUnshownHosts(nowMs: number): void {
    this.#store.batch(() => {
      this.sweep(nowMs);
      for (const { listing, updatedAtMs } of this.#entries.values())
        if (listing.phase === "ended" && listing.hostName !== null)
          this.update({ ...listing, hostName: null }, null, updatedAtMs);
    });
  }

  /** Claims a seat in the fullest public match of this edition that has one. Call `release` once the match has answered. */
  claim(wanted: Options, excluded: ReadonlySet<string>, nowMs: number, edition?: string): string | null {
    let best: [string, Claims] | undefined;
    const consider = (
      code: string,
      free: number,
      match: Pick<Claims, "options"> & { edition?: string | undefined },
    ): void => {
      const { options } = match;
      if (match.edition !== edition) return;
      if (free <= 0 || free >= (best?.[1].free ?? Infinity) || excluded.has(code) || !hasOptions(options, wanted))
        return;
      best = [code, this.#claims.get(code) ?? { pending: 0, free, options, edition }];
    };
    for (const [code, claims] of this.#claims) consider(code, claims.free, claims);
    for (const [code, entry] of this.#entries) {
      if (entry.backfill || this.#claims.has(code) || isStale(entry, nowMs)) continue;
      consider(code, entry.listing.openSeats, entry.listing);
    }
    if (!best) return null;
    const [code, claims] = best;
    claims.pending++;
    claims.free--;
    this.#claims.set(code, claims);
    return code;
  }

  /** Claims the first seat of a match that is about to be made, so that the next callers join it. */
  claimNew(code: string, seats: number, options: Options, edition?: string): void {
    this.#claims.set(code, { pending: 1, free: seats - 1, options, edition });
  }

  /**
   * Ends one claim, and returns whether it was the match's last. `unused` frees the seat, for a match that had room and
   * still refused the player.
   */
  release(code: string, unused: boolean): boolean {
    const claims = this.#claims.get(code)!;
    if (unused) claims.free++;
    return --claims.pending === 0 && this.#claims.delete(code);
  }

  /** Public matches in the order of their codes, so that a page is not disturbed by others coming and going. */
  page(filter: ListingFilter, after: string, limit: number, nowMs: number): Page<Listing> {
    const found: Listing[] = [];
    for (const entry of this.#entries.values()) {
      const { code, phase, openSeats, deserted, options } = entry.listing;
      if (
        entry.backfill ||
        code <= after ||
        phase === "ended" ||
        isEmpty(entry.listing) ||
        deserted ||
        isStale(entry, nowMs)
      )
        continue;
      if ((filter.phase ?? phase) !== phase || (filter.open ?? openSeats > 0) !== openSeats > 0) continue;
      if (filter.edition && (entry.listing.edition ?? filter.edition) !== filter.edition) continue;
      if (hasOptions(options, filter.options)) found.push(entry.listing);
    }
    const items = found.sort((a, b) => (a.code < b.code ? -1 : 1)).slice(0, limit);
    return { items, cursor: found.length > limit ? items.at(-1)!.code : null };
  }

  /** The running matches of this edition that queues may fill, by pool. `teams` is empty for a game without them. */
  openings(teams: readonly string[], nowMs: number, edition?: string): Map<string, Opening[]> {
    const byPool = new Map<string, Opening[]>();
    for (const entry of this.#entries.values()) {
      const { listing, backfill } = entry;
      if (!backfill || listing.phase !== "playing" || listing.openSeats === 0 || isStale(entry, nowMs)) continue;
      if (listing.edition !== edition) continue;
      const freeSeats =
        teams.length > 0 ? teams.map((team) => listing.openSeatsByTeam[team] ?? 0) : [listing.openSeats];
      if (!byPool.has(backfill.pool)) byPool.set(backfill.pool, []);
      byPool.get(backfill.pool)!.push({ code: listing.code, skill: backfill.skill, freeSeats });
    }
    return byPool;
  }
}

function isEmpty({ players, standby }: Listing): boolean {
  return players === 0 && !standby;
}

function isStale({ listing, backfill, updatedAtMs }: DirectoryEntry, nowMs: number): boolean {
  // A public match lists itself again when a player returns. A queue's match cannot, so its entry is kept.
  const isGone = isEmpty(listing) || listing.phase === "ended" || (listing.deserted && !backfill);
  return nowMs - updatedAtMs > (listing.openSeats === 0 && !isGone ? FULL_LISTING_TTL_MS : OPEN_LISTING_TTL_MS);
}
