// Everyone who waits in one Lobby's queues. Each step is stored before it is acted on, so it can be done again.
import { fail } from "../core/errors.ts";
import { type MatchingRules, type Opening, matchTickets } from "./matcher.ts";
import { type Region, commonestRegion } from "./regions.ts";
import type { Shelf } from "./shelf.ts";
import type { Ticket } from "./teams.ts";

export interface Queue extends MatchingRules {
  readonly worldwideAfterMs: number;
}

/** What a player asks of a queue. */
export interface Request {
  /** Unique to this wait, so that handing it to another Lobby twice adds it once. */
  readonly id: string;
  readonly player: string;
  readonly name: string;
  readonly queue: string;
  /** With their names in one fixed order. */
  readonly properties: Readonly<Record<string, string | number | boolean>>;
  readonly party: { readonly key: string; readonly size: number } | null;
  readonly skill: number;
  readonly region: Region;
}

/** The match that a group is going to. */
export interface Target {
  readonly code: string;
  /** Null when the match is already running. */
  readonly newId: string | null;
  readonly region: Region;
}

export type Stage =
  | { readonly is: "waiting" }
  /** Being handed to the worldwide Lobby, and then held by it. */
  | { readonly is: "moving" | "moved" }
  | { readonly is: "placing"; readonly target: Target; readonly side: number }
  /** `told` is set once an answer has carried the pass, after which asking to queue starts a new wait. */
  | {
      readonly is: "placed";
      readonly code: string;
      readonly seat: number | null;
      readonly token: string;
      readonly told: boolean;
    };

export interface Entry extends Request {
  readonly sinceMs: number;
  readonly stage: Stage;
}

/** A client asks for news every few seconds. One that has not for this long is not matched, since it may be gone. */
export const AWAY_MS = 10_000;
/** After this long it loses its place. */
export const GONE_MS = 45_000;
/** About 25 MB of an isolate's 128. */
export const MAX_ENTRIES = 50_000;

interface Party extends Ticket {
  readonly members: readonly Entry[];
}

/** Only players in the same pool may meet. */
export const poolOf = ({ queue, properties }: Request): string => JSON.stringify([queue, properties]);
export const partyOf = (request: Request): string =>
  JSON.stringify([
    request.queue,
    request.properties,
    request.party ? [request.party.key, request.party.size] : request.player,
  ]);
const isSearching = ({ stage }: Entry): boolean => stage.is !== "placing" && stage.is !== "placed";

export class WaitingList {
  readonly #shelf: Shelf<Entry>;
  readonly #entries = new Map<string, Entry>();
  /** Not stored: after a restart, everyone gets the whole allowance again. */
  readonly #seenAtMs = new Map<string, number>();
  /** The entries that still search, by party and then by player. Someone alone is a party of one. */
  readonly #parties = new Map<string, Map<string, Entry>>();
  readonly #waitingByQueue = new Map<string, number>();

  constructor(shelf: Shelf<Entry>, nowMs: number) {
    this.#shelf = shelf;
    for (const entry of shelf.all()) {
      this.#index(entry);
      this.seen(entry.player, nowMs);
    }
  }

  get size(): number {
    return this.#entries.size;
  }

  get(player: string): Entry | undefined {
    return this.#entries.get(player);
  }

  moving(): Entry[] {
    return [...this.#entries.values()].filter(({ stage }) => stage.is === "moving");
  }

  /** The groups whose seats are yet to be confirmed, by their match's code. */
  placing(): Map<string, Entry[]> {
    const groups = new Map<string, Entry[]>();
    for (const entry of this.#entries.values()) {
      const code = entry.stage.is === "placing" && entry.stage.target.code;
      if (code) groups.set(code, [...(groups.get(code) ?? []), entry]);
    }
    return groups;
  }

  waitingIn(queue: string): number {
    return this.#waitingByQueue.get(queue) ?? 0;
  }

  isGathering(entry: Entry): boolean {
    return isSearching(entry) && (this.#parties.get(partyOf(entry))?.size ?? 0) < (entry.party?.size ?? 1);
  }

  seen(player: string, nowMs: number): void {
    if (this.#entries.has(player)) this.#seenAtMs.set(player, nowMs);
  }

  /** Starts a wait, in place of any entry that the player has. Throws "party_full" or "busy". */
  add(request: Request, sinceMs: number, nowMs: number): void {
    const party = this.#parties.get(partyOf(request));
    if (request.party && party && !party.has(request.player) && party.size >= request.party.size) {
      fail("party_full", `That party already has its ${request.party.size} players.`);
    }
    if (this.size >= MAX_ENTRIES) fail("busy", "The queue is full. Try again shortly.");
    this.adopt({ ...request, sinceMs }, nowMs);
  }

  /** Takes over a wait that another Lobby has checked. */
  adopt(entry: Omit<Entry, "stage">, nowMs: number): void {
    this.#save({ ...entry, stage: { is: "waiting" } });
    this.seen(entry.player, nowMs);
  }

  /** Does nothing if that wait is over, as it may be after an await. */
  advance({ player, id }: Entry, stage: Stage): void {
    const entry = this.#entries.get(player);
    if (entry?.id === id) this.#save({ ...entry, stage });
  }

  remove({ player, id }: Entry): void {
    if (this.#entries.get(player)?.id !== id) return;
    this.#unindex(player);
    this.#seenAtMs.delete(player);
    this.#shelf.delete(player);
  }

  /**
   * Drops those who are gone, sets matched groups to "placing", and sets those who have waited long to "moving".
   * `newMatch` gives the code and id for a match that is to be made.
   */
  pass(
    queues: ReadonlyMap<string, Queue>,
    openings: ReadonlyMap<string, readonly Opening[]>,
    newMatch: () => { code: string; id: string },
    nowMs: number,
  ): void {
    const silenceOf = (entry: Entry): number => nowMs - this.#seenAtMs.get(entry.player)!;
    const filling = new Set<string>();
    for (const entry of this.#entries.values()) {
      if (entry.stage.is === "placing") filling.add(entry.stage.target.code);
      // A deploy may have removed the queue.
      if (silenceOf(entry) > GONE_MS || (isSearching(entry) && !queues.has(entry.queue))) this.remove(entry);
    }

    const pools = new Map<string, Party[]>();
    const move = (members: readonly Entry[]): void => {
      for (const entry of members)
        if (this.get(entry.player)?.stage.is === "waiting") this.advance(entry, { is: "moving" });
    };
    for (const party of [...this.#parties.values()]) {
      const members = [...party.values()];
      // Someone who comes back to a party that has moved on follows it.
      if (members.some(({ stage }) => stage.is !== "waiting")) move(members);
      else if (
        members.length === (members[0]!.party?.size ?? 1) &&
        members.every((entry) => silenceOf(entry) <= AWAY_MS)
      ) {
        const pool = poolOf(members[0]!);
        if (!pools.has(pool)) pools.set(pool, []);
        pools.get(pool)!.push({
          members,
          size: members.length,
          skill: meanSkill(members),
          sinceMs: Math.max(...members.map((entry) => entry.sinceMs)),
        });
      }
    }

    for (const [pool, parties] of pools) {
      const queue = queues.get(parties[0]!.members[0]!.queue)!;
      const open = (openings.get(pool) ?? []).filter(({ code }) => !filling.has(code));
      for (const { sides, opening } of matchTickets(parties, open, queue, nowMs)) {
        const members = sides.map((side) => side.flatMap((party) => party.members));
        const { code, id } = opening ? { code: opening.code, id: null } : newMatch();
        const target = { code, newId: id, region: commonestRegion(members.flat().map(({ region }) => region)) };
        members.forEach((entries, side) =>
          entries.forEach((entry) => this.advance(entry, { is: "placing", target, side })),
        );
      }
      for (const party of parties) if (nowMs - party.sinceMs >= queue.worldwideAfterMs) move(party.members);
    }
  }

  #save(entry: Entry): void {
    this.#unindex(entry.player);
    this.#index(entry);
    this.#shelf.put(entry.player, entry);
  }

  #index(entry: Entry): void {
    this.#entries.set(entry.player, entry);
    if (entry.stage.is === "waiting") this.#waitingByQueue.set(entry.queue, this.waitingIn(entry.queue) + 1);
    if (!isSearching(entry)) return;
    const key = partyOf(entry);
    this.#parties.set(key, (this.#parties.get(key) ?? new Map<string, Entry>()).set(entry.player, entry));
  }

  #unindex(player: string): void {
    const entry = this.#entries.get(player);
    if (!entry) return;
    this.#entries.delete(player);
    if (entry.stage.is === "waiting") this.#waitingByQueue.set(entry.queue, this.waitingIn(entry.queue) - 1);
    const key = partyOf(entry);
    const party = this.#parties.get(key);
    if (party?.delete(player) && party.size === 0) this.#parties.delete(key);
  }
}

export function meanSkill(entries: readonly Request[]): number {
  return entries.reduce((sum, { skill }) => sum + skill, 0) / entries.length;
}
