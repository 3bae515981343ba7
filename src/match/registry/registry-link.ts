import type { StoredRoom } from "../../core/formats/stored-room.ts";
import type { Deadlines } from "../deadlines.ts";
import { ROUTINE, type WriteScheduler } from "../persistence/write-scheduler.ts";
import type { Room } from "../room/room.ts";
import { storedPlayersOf } from "./describe.ts";
import type { MatchUpdate, RecordOutcomes, RegistryEffects } from "./entries.ts";
import { RetryClock } from "./retry-clock.ts";
import { SummaryPublisher } from "./summary-publisher.ts";

/** Bounds the calls that a match has in flight to the players' index. */
const MAX_RECORDED_AT_ONCE = 32;
/** An ended match waits this long for the index to drop it. After that the index finds out by asking. */
const MAX_UNLIST_MS = 86_400_000;

/** `stored` is undefined for a new match, and for one that the first release stored, of which no index has heard. */
interface Origin {
  readonly isStored: boolean;
  readonly stored: StoredRoom["registry"];
}

/** What a match still owes the registry: its summary, and the players who came in without being recorded. */
export class RegistryLink {
  readonly #room: Room;
  readonly #writes: WriteScheduler;
  readonly #summary: SummaryPublisher;
  readonly #unrecorded: Set<string>;
  readonly #retries: RetryClock;
  /** True while storage shows unrecorded players from before this boot. Each wake-up would record them all again. */
  #wokeInDebt: boolean;

  constructor(room: Room, writes: WriteScheduler, { isStored, stored }: Origin, nowMs: number) {
    this.#room = room;
    this.#writes = writes;
    this.#summary = new SummaryPublisher(room, isStored, stored ? (stored.unlistedSinceMs ?? null) : nowMs);
    this.#unrecorded = stored ? new Set(stored.unrecorded?.players) : storedPlayersOf(room);
    this.#retries = new RetryClock(this.#unrecorded.size > 0 ? (stored?.unrecorded?.sinceMs ?? nowMs) : null);
    this.#wokeInDebt = this.#unrecorded.size > 0;
  }

  /** An ended match does not delete itself before this. */
  get keepUntilMs(): number {
    const { ended } = this.#room.lifecycle;
    return ended && this.#summary.behindSinceMs !== null ? ended.atMs + MAX_UNLIST_MS : -Infinity;
  }

  get isRecording(): boolean {
    return this.#retries.isInFlight;
  }

  get timerMs(): number {
    return Math.min(this.#summary.timerMs, this.#retries.timerMs);
  }

  /** These players have just come in, and their index has not heard of it. */
  noteUnrecorded(players: readonly string[], nowMs: number): void {
    for (const player of players) this.#unrecorded.add(player);
    this.#dropStrangers();
    this.#retries.fellBehind(nowMs);
  }

  takeDue(deadlines: Deadlines, isTicking: boolean): RegistryEffects | undefined {
    if (this.#isSettled) return undefined;
    return { update: this.#summary.takeDue(deadlines, isTicking), players: this.#takePlayers(deadlines) };
  }

  listed(update: MatchUpdate, hasArrived: boolean, nowMs: number): void {
    this.#summary.settle(update, hasArrived, nowMs);
    this.#storeIfPaid();
  }

  recorded(players: readonly string[], outcomes: RecordOutcomes, nowMs: number): void {
    if (!this.#retries.settle(players, !outcomes.includes(undefined), nowMs)) return;
    players.forEach((player, index) => {
      const outcome = outcomes[index];
      // Those who failed go last, so that one shard that is down does not hold up the players of the others.
      this.#unrecorded.delete(player);
      if (outcome === undefined) this.#unrecorded.add(player);
      else if (outcome !== null) this.#room.evict(player, outcome);
    });
    if (this.#unrecorded.size === 0) this.#retries.caughtUp();
    this.#storeIfPaid();
  }

  /** Call it when a write starts. Gives what to store, and the function to call when that is stored. */
  beginWrite(nowMs: number): { readonly stored: StoredRoom["registry"]; readonly onStored: () => void } {
    const onStored = this.#summary.beginWrite(nowMs);
    const [unlistedSinceMs, sinceMs] = [this.#summary.behindSinceMs, this.#retries.behindSinceMs];
    const stored = {
      ...(unlistedSinceMs !== null && { unlistedSinceMs }),
      ...(sinceMs !== null && { unrecorded: { sinceMs, players: [...this.#unrecorded] } }),
    };
    return { stored, onStored };
  }

  get #isSettled(): boolean {
    return this.#summary.behindSinceMs === null && this.#retries.behindSinceMs === null;
  }

  #takePlayers(deadlines: Deadlines): string[] | undefined {
    if (this.#retries.behindSinceMs === null || !this.#retries.isDue(deadlines)) return undefined;
    this.#dropStrangers();
    if (this.#unrecorded.size === 0) {
      this.#retries.caughtUp();
      return undefined;
    }
    const players = [...this.#unrecorded].slice(0, MAX_RECORDED_AT_ONCE);
    this.#retries.begin(players, deadlines);
    return players;
  }

  /** Those who have gone without a trace need no record. That also bounds the set. */
  #dropStrangers(): void {
    const known = storedPlayersOf(this.#room);
    for (const player of this.#unrecorded) if (!known.has(player)) this.#unrecorded.delete(player);
  }

  /** A ticking match stores it with its next routine write, and an ended one is soon deleted. */
  #storeIfPaid(): void {
    if (!this.#wokeInDebt || !this.#isSettled) return;
    this.#wokeInDebt = false;
    if (!this.#room.lifecycle.ended) this.#writes.request(ROUTINE);
  }
}
