// The entries of one Lobby's queues. Each change of stage is stored before it is acted on, so a restart can repeat it.
import { fail } from "../../core/errors.ts";
import { type Opening, matchTickets } from "../matcher/matcher.ts";
import type { Ticket } from "../matcher/teams.ts";
import {
  type QueueEntry,
  type QueueRequest,
  type Stage,
  canServe,
  isSearching,
  isSettled,
  partyOf,
  poolOf,
} from "../queue-entry.ts";
import type { QueueRules } from "../queue-settings.ts";
import { commonestRegion } from "../regions.ts";
import type { KeyValueStore } from "../storage/key-value-store.ts";
import { RollCall } from "./roll-call.ts";

/** A client polls every few seconds. A player who has not polled for this long may be gone, and is not matched. */
export const AWAY_MS = 10_000;
/** A player who has not polled for this long loses their entry. */
export const GONE_MS = 45_000;
/** This many entries take about 25 MB of an isolate's 128 MB. */
const MAX_ENTRIES = 50_000;
/** The length of all their `data` together. At two bytes a character, it takes 16 MB more. */
const MAX_DATA_CHARACTERS = 8_000_000;

/** Players who search together. A player alone is a party of one. */
interface Party {
  readonly key: string;
  readonly pool: string;
  members: TrackedEntry[];
}

/** A stored entry, with the state that is kept only in memory. */
interface TrackedEntry {
  entry: QueueEntry;
  /** When the player last polled. A restart sets it to now, or to when the entry was settled. */
  seenAtMs: number;
  readonly rollCall: RollCall;
  /** Null once the search is over. */
  party: Party | null;
}

interface ReadyParty extends Ticket {
  readonly members: readonly TrackedEntry[];
}

export class WaitingList {
  readonly #store: KeyValueStore<QueueEntry>;
  readonly #byPlayer = new Map<string, TrackedEntry>();
  readonly #parties = new Map<string, Party>();
  /** The latest party under each key that players have given. */
  readonly #partiesByGivenKey = new Map<string, Party>();
  readonly #waitingByQueue = new Map<string, number>();
  #unsettledCount = 0;
  #dataCharacters = 0;

  constructor(store: KeyValueStore<QueueEntry>, nowMs: number) {
    this.#store = store;
    for (const entry of store.all()) this.#insert(entry, entry.settledAtMs ?? nowMs);
    // An entry from format 1 has no time of settling, and without one each restart would keep it for longer.
    store.batch(() => {
      for (const tracked of this.#byPlayer.values()) {
        const { entry } = tracked;
        if (isSettled(entry) && entry.settledAtMs === undefined) this.#advance(tracked, entry.stage, nowMs);
      }
    });
  }

  /** Whether somebody is searching or being seated, or the list is full and a pass may make room. */
  get needsMatching(): boolean {
    return this.#unsettledCount > 0 || this.size >= MAX_ENTRIES;
  }

  get size(): number {
    return this.#byPlayer.size;
  }

  get(player: string): QueueEntry | undefined {
    return this.#byPlayer.get(player)?.entry;
  }

  moving(): QueueEntry[] {
    return Array.from(this.#byPlayer.values(), ({ entry }) => entry).filter(({ stage }) => stage.is === "moving");
  }

  /** The groups whose seats are yet to be confirmed, by their match's code. */
  placing(): Map<string, QueueEntry[]> {
    const groups = new Map<string, QueueEntry[]>();
    for (const { entry } of this.#byPlayer.values())
      if (entry.stage.is === "placing") append(groups, entry.stage.target.code, entry);
    return groups;
  }

  waitingIn(queue: string): number {
    return this.#waitingByQueue.get(queue) ?? 0;
  }

  isGathering({ player, party }: QueueEntry): boolean {
    return (this.#byPlayer.get(player)?.party?.members.length ?? Infinity) < (party?.size ?? 1);
  }

  /** The other players who search under this request's party key, but with another queue, properties or size. */
  disagreeingWith(request: QueueRequest): QueueEntry[] {
    const party = request.party && this.#partiesByGivenKey.get(request.party.key);
    if (!party || party.key === partyOf(request)) return [];
    return party.members.map(({ entry }) => entry).filter(({ player }) => player !== request.player);
  }

  isAway({ player }: QueueEntry, nowMs: number): boolean {
    return nowMs - (this.#byPlayer.get(player)?.seenAtMs ?? -Infinity) > AWAY_MS;
  }

  markSeen(player: string, nowMs: number): void {
    const tracked = this.#byPlayer.get(player);
    if (tracked) tracked.seenAtMs = nowMs;
  }

  /** A long poll has begun, which answers any roll call. */
  markPolled(player: string, nowMs: number): void {
    this.#byPlayer.get(player)?.rollCall.polled(nowMs);
  }

  /** Removes the player's entry if it is settled and has expired. Passes do that too, but run only during a search. */
  dropIfExpired(player: string, nowMs: number): void {
    const tracked = this.#byPlayer.get(player);
    if (tracked && isSettled(tracked.entry) && nowMs - tracked.seenAtMs > GONE_MS) this.remove(tracked.entry);
  }

  /** Adds an entry, in place of any that the player has. Throws "party_full" or "busy". */
  add(request: QueueRequest, sinceMs: number, nowMs: number): void {
    const others =
      this.#parties.get(partyOf(request))?.members.filter(({ entry }) => entry.player !== request.player) ?? [];
    if (others.length >= (request.party?.size ?? 1))
      fail("party_full", `That party already has its ${others.length} players.`);
    const hasRoomForData = !request.data || this.#dataCharacters + request.data.length <= MAX_DATA_CHARACTERS;
    if (this.size >= MAX_ENTRIES || !hasRoomForData) fail("busy", "The queue is full. Try again shortly.");
    this.#put({ ...request, sinceMs }, nowMs);
  }

  /** Adds an entry that another Lobby has accepted, with no checks. It is matched once its player has polled here. */
  adopt(wait: Omit<QueueEntry, "stage">, nowMs: number): void {
    this.#put(wait, nowMs);
    this.#byPlayer.get(wait.player)!.rollCall.awaitPoll();
  }

  /** Sets an entry's stage. Does nothing if the entry was removed or replaced, as it may be during an await. */
  advance({ player, id }: QueueEntry, stage: Stage, nowMs: number): void {
    const tracked = this.#byPlayer.get(player);
    if (tracked?.entry.id === id) this.#advance(tracked, stage, nowMs);
  }

  remove({ player, id }: QueueEntry): void {
    const tracked = this.#byPlayer.get(player);
    if (tracked?.entry.id !== id) return;
    this.#count(tracked.entry, -1);
    this.#leaveParty(tracked);
    this.#byPlayer.delete(player);
    this.#store.delete(player);
  }

  /**
   * One matching pass. Drops players who are gone, sets matched groups to "placing", and sets long waits to "moving".
   * `newMatch` gives the code and id for a match that is to be made. Entries of an unknown queue or of another
   * edition are kept and not matched, since it may be this Lobby that is out of date.
   * Returns the players who must poll again before they are seated. The caller ends their polls.
   */
  runMatching(
    queues: ReadonlyMap<string, QueueRules>,
    openings: ReadonlyMap<string, readonly Opening[]>,
    newMatch: () => { code: string; id: string },
    nowMs: number,
    edition?: string,
  ): string[] {
    let called: string[] = [];
    this.#store.batch(() => (called = this.#match(queues, openings, newMatch, nowMs, edition)));
    return called;
  }

  #match(...[queues, openings, newMatch, nowMs, edition]: Parameters<WaitingList["runMatching"]>): string[] {
    const called: string[] = [];
    const filling = new Set<string>();
    for (const { entry, seenAtMs } of this.#byPlayer.values()) {
      if (entry.stage.is === "placing") filling.add(entry.stage.target.code);
      if (nowMs - seenAtMs > GONE_MS) this.remove(entry);
    }

    const pools = new Map<string, ReadyParty[]>();
    const movedPools = new Map<string, ReadyParty[]>();
    for (const { pool, members } of this.#parties.values()) {
      const size = members.length;
      let isReady = size >= (members[0]!.entry.party?.size ?? 1);
      let hasMoved = false;
      let sinceMs = -Infinity;
      let skills = 0;
      for (const { entry, seenAtMs, rollCall } of members) {
        isReady &&= nowMs - seenAtMs <= AWAY_MS && !rollCall.isAwaited && canServe(queues, edition, entry);
        hasMoved ||= entry.stage.is !== "waiting";
        sinceMs = Math.max(sinceMs, entry.sinceMs);
        skills += entry.skill;
      }
      // A member who rejoins a party that has moved to the worldwide Lobby moves there too.
      if (hasMoved) this.#move(members, nowMs);
      if (isReady) append(hasMoved ? movedPools : pools, pool, { members, size, skill: skills / size, sinceMs });
    }

    for (const [pool, parties] of pools) {
      const queue = queues.get(parties[0]!.members[0]!.entry.queue)!;
      const open = (openings.get(pool) ?? []).filter(({ code }) => !filling.has(code));
      const unmatched = new Set(parties);
      for (const { sides, opening } of matchTickets(parties, open, queue, nowMs)) {
        for (const party of sides.flat()) unmatched.delete(party);
        const seated = sides.map((side) => side.flatMap(({ members }) => members));
        if (seated.flat().some(({ rollCall }) => rollCall.isDue(nowMs))) {
          // All are called together, or another's poll could be too old by the next pass.
          for (const { entry, rollCall } of seated.flat().filter((one) => one.rollCall.mayCall(nowMs))) {
            rollCall.call(nowMs);
            called.push(entry.player);
          }
          continue;
        }
        const { code, id } = opening ? { code: opening.code, id: null } : newMatch();
        const target = { code, newId: id, region: commonestRegion(seated.flat().map(({ entry }) => entry.region)) };
        seated.forEach((members, side) =>
          members.forEach((tracked) => this.#advance(tracked, { is: "placing", target, side }, nowMs)),
        );
      }
      const moved = movedPools.get(pool);
      if (moved) this.#followMoved([...unmatched], moved, queue, nowMs);
      for (const { members, sinceMs } of unmatched)
        if (nowMs - sinceMs >= queue.worldwideAfterMs) this.#move(members, nowMs);
    }
    return called;
  }

  /** Sends unmatched parties to the worldwide Lobby at once, if they make a match with some from here who are there. */
  #followMoved(unmatched: readonly ReadyParty[], moved: readonly ReadyParty[], queue: QueueRules, nowMs: number): void {
    if (unmatched.length === 0) return;
    for (const { sides } of matchTickets([...moved, ...unmatched], [], queue, nowMs)) {
      const group = sides.flat().flatMap(({ members }) => members);
      if (group.some(({ entry }) => entry.stage.is !== "waiting")) this.#move(group, nowMs);
    }
  }

  #move(members: readonly TrackedEntry[], nowMs: number): void {
    for (const tracked of members)
      if (tracked.entry.stage.is === "waiting") this.#advance(tracked, { is: "moving" }, nowMs);
  }

  #put(wait: Omit<QueueEntry, "stage">, nowMs: number): void {
    const entry: QueueEntry = { ...wait, stage: { is: "waiting" } };
    const old = this.get(entry.player);
    this.#store.batch(() => {
      if (old) this.remove(old);
      this.#insert(entry, nowMs);
      this.#store.put(entry.player, entry);
    });
  }

  #insert(entry: QueueEntry, seenAtMs: number): void {
    const tracked: TrackedEntry = { entry, seenAtMs, rollCall: new RollCall(), party: null };
    this.#byPlayer.set(entry.player, tracked);
    this.#count(entry, 1);
    if (isSearching(entry)) this.#joinParty(tracked);
  }

  #advance(tracked: TrackedEntry, stage: Stage, nowMs: number): void {
    this.#count(tracked.entry, -1);
    tracked.entry = { ...tracked.entry, stage, ...(isSettled({ stage }) && { settledAtMs: nowMs, data: undefined }) };
    this.#count(tracked.entry, 1);
    if (!isSearching(tracked.entry)) this.#leaveParty(tracked);
    else if (!tracked.party) this.#joinParty(tracked);
    this.#store.put(tracked.entry.player, tracked.entry);
  }

  #count({ queue, stage, data }: QueueEntry, change: number): void {
    this.#dataCharacters += change * (data?.length ?? 0);
    if (!isSettled({ stage })) this.#unsettledCount += change;
    if (stage.is === "waiting") this.#waitingByQueue.set(queue, this.waitingIn(queue) + change);
  }

  #joinParty(tracked: TrackedEntry): void {
    const key = partyOf(tracked.entry);
    const party = this.#parties.get(key) ?? { key, pool: poolOf(tracked.entry), members: [] };
    party.members = party.members.concat(tracked);
    this.#parties.set(key, (tracked.party = party));
    if (tracked.entry.party) this.#partiesByGivenKey.set(tracked.entry.party.key, party);
  }

  #leaveParty(tracked: TrackedEntry): void {
    const { party } = tracked;
    if (!party) return;
    tracked.party = null;
    party.members = party.members.filter((member) => member !== tracked);
    if (party.members.length > 0) return;
    this.#parties.delete(party.key);
    const given = tracked.entry.party?.key;
    if (given !== undefined && this.#partiesByGivenKey.get(given) === party) this.#partiesByGivenKey.delete(given);
  }
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
