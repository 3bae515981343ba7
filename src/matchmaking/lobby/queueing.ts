// A Lobby's queues: the waiting list's decisions, carried to matches and to the worldwide Lobby.
import { entropy } from "../../cloudflare/entropy.ts";
import { lobbyAt, matchAt } from "../../cloudflare/stubs.ts";
import { fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { HostedGame } from "../../http/config.ts";
import type { QueueAnswer } from "../../http/schemas.ts";
import { newCode } from "../codes.ts";
import type { Admitted } from "../match-service.ts";
import { type QueueEntry, type QueueRequest, type TargetMatch, meanSkill, partyOf, poolOf } from "../queue-entry.ts";
import { optionsOf } from "../queue-settings.ts";
import { type Place, WORLD } from "../regions.ts";
import { refusalOf, valueOf } from "../rpc.ts";
import type { Directory } from "./directory.ts";
import { LongPolls } from "./long-polls.ts";
import type { SeatAssignments } from "./seat-assignments.ts";
import type { WaitingList } from "./waiting-list.ts";

/** Keeps one call to the worldwide Lobby small. The rest go with the next pass. */
const MAX_MOVED_AT_ONCE = 2_000;

const CANCELLED = { state: "cancelled" } as const;

const isSettled = ({ stage }: QueueEntry): boolean => stage.is === "placed" || stage.is === "refused";
const scopeOf = (request: QueueRequest): string => `queue:${poolOf(request)}`;

function targetOf({ stage }: QueueEntry): TargetMatch | undefined {
  return stage.is === "placing" ? stage.target : undefined;
}

export class Queueing {
  readonly #hosted: HostedGame;
  readonly #place: Place;
  readonly #list: WaitingList;
  readonly #directory: Directory;
  readonly #assignments: SeatAssignments;
  /** The calls under way: to a match by its code, and to the worldwide Lobby under WORLD. */
  readonly #calls = new Map<string, Promise<void>>();
  readonly #polls = new LongPolls();

  constructor(hosted: HostedGame, place: Place, list: WaitingList, directory: Directory, assignments: SeatAssignments) {
    this.#hosted = hosted;
    this.#place = place;
    this.#list = list;
    this.#directory = directory;
    this.#assignments = assignments;
  }

  /** A player who still has a seat from this queue gets it back, as after a reload. */
  async enter(request: QueueRequest, requeue: boolean): Promise<QueueAnswer> {
    const { id, player, name, queue } = request;
    const last = this.#assignments.codeOf(scopeOf(request), player);
    const held = last && (await this.#assignments.reclaim(last, { player, name }));
    if (!held) return this.#enqueue(request, requeue);
    return {
      state: "matched",
      id,
      waitedMs: 0,
      waiting: this.#list.waitingIn(queue),
      worldwide: false,
      pass: held.seated,
    };
  }

  /** With an `id`, it is about that wait alone. */
  async status(player: string, hold: boolean, id?: string): Promise<QueueAnswer> {
    if (this.#isStaleId(player, id)) return CANCELLED;
    this.#list.markSeen(player, Date.now());
    const entry = this.#list.get(player);
    if (entry?.stage.is === "moved")
      return this.#applyWorldAnswer(entry, valueOf(await this.#world((lobby) => lobby.queueNews(player, hold))));
    if (hold && entry && !isSettled(entry)) {
      await this.#polls.hold(player);
      return this.status(player, false, id);
    }
    return this.#deliverStatus(player);
  }

  /** Answers "cancelled" only when no seat has been, or can be, taken for this player. */
  async cancel(player: string, id?: string): Promise<QueueAnswer> {
    if (this.#isStaleId(player, id)) return CANCELLED;
    const before = this.#list.get(player);
    const target = before && targetOf(before);
    if (target) await this.#seatGroup(target.code, this.#list.placing().get(target.code)!);
    if (this.#list.get(player)?.stage.is === "moving") await this.#handOver();

    const entry = this.#list.get(player);
    if (!entry || isSettled(entry)) return this.#deliverStatus(player);
    if (entry.stage.is === "moved")
      return this.#applyWorldAnswer(entry, valueOf(await this.#world((lobby) => lobby.cancel(player))));
    if (entry.stage.is !== "waiting") fail("busy", "It is not yet known whether a match was made. Ask again.");
    this.#list.remove(entry);
    this.#polls.release(player);
    return CANCELLED;
  }

  /** Takes over entries from a region's Lobby, which repeats them if it restarts before hearing back. */
  adopt(entries: readonly QueueEntry[]): void {
    for (const entry of entries) {
      const known = this.#list.get(entry.player);
      if (known && (known.id === entry.id || !isSettled(known))) continue;
      this.#list.adopt(entry, Date.now());
    }
  }

  /** Matches whoever can be, and starts or repeats every call that the stored stages ask for. It waits for none. */
  runMatching(): void {
    const { rules, queues } = this.#hosted;
    const nowMs = Date.now();
    const here =
      this.#place === WORLD
        ? new Map([...queues].map(([name, queue]) => [name, { ...queue, worldwideAfterMs: Infinity }]))
        : queues;
    const newMatch = (): { code: string; id: string } => ({ code: newCode(entropy), id: crypto.randomUUID() });
    this.#list.runMatching(here, this.#directory.openings(rules.game.teams, nowMs), newMatch, nowMs);
    for (const [code, group] of this.#list.placing()) void this.#seatGroup(code, group);
    void this.#handOver();
  }

  #world: ReturnType<typeof lobbyAt> = (call) => lobbyAt(this.#hosted.rules.game.name, WORLD)(call);

  #isStaleId(player: string, id: string | undefined): boolean {
    return id !== undefined && this.#list.get(player)?.id !== id;
  }

  /** A player has one entry. Asking again for the same keeps their place, and asking for another replaces it. */
  async #enqueue(request: QueueRequest, requeue: boolean): Promise<QueueAnswer> {
    const { player } = request;
    const old = this.#list.get(player);
    if (old && !(old.stage.is === "placed" && old.stage.told)) {
      const isSame = partyOf(old) === partyOf(request);
      // Two tabs that each put their own wait back would never stop.
      if (requeue && !isSame) fail("replaced", "This player has entered another queue somewhere else.");
      const answer = await (isSame ? this.status(player, false) : this.cancel(player));
      return answer.state === "cancelled" ? this.#enqueue(request, false) : answer;
    }
    // Someone whose match never started has already done their waiting.
    const keepsPlace = requeue && old !== undefined && poolOf(old) === poolOf(request);
    this.#list.add(request, keepsPlace ? old.sinceMs : Date.now(), Date.now());
    return this.#deliverStatus(player);
  }

  #markDelivered(entry: QueueEntry, { code, seat, token }: Pass): void {
    this.#list.advance(entry, { is: "placed", code, seat, token, told: true });
    if (this.#place !== WORLD) this.#assignments.remember(scopeOf(entry), entry.player, code);
  }

  #deliverStatus(player: string): QueueAnswer {
    const entry = this.#list.get(player);
    if (!entry) return CANCELLED;
    const { stage } = entry;
    if (stage.is === "refused") {
      this.#list.remove(entry);
      fail(stage.code, stage.message);
    }
    const status = {
      id: entry.id,
      waitedMs: Date.now() - entry.sinceMs,
      waiting: this.#list.waitingIn(entry.queue),
      worldwide: this.#place === WORLD,
    };
    if (stage.is !== "placed") return { state: this.#list.isGathering(entry) ? "gathering" : "searching", ...status };
    if (!stage.told) this.#markDelivered(entry, stage);
    return { state: "matched", ...status, pass: { code: stage.code, seat: stage.seat, token: stage.token } };
  }

  /** Brings a moved entry in line with what the worldwide Lobby said, which may know the player by an older wait. */
  #applyWorldAnswer(entry: QueueEntry, answer: QueueAnswer): QueueAnswer {
    if (answer.state === "cancelled") this.#list.remove(entry);
    else if (answer.pass) this.#markDelivered(entry, answer.pass);
    return answer.state === "cancelled" ? answer : { ...answer, id: entry.id };
  }

  /** Runs `work` unless it is already running. A failure leaves the stages as they are, for the next pass. */
  #singleFlight(key: string, work: () => Promise<void>): Promise<void> {
    const call =
      this.#calls.get(key) ??
      work()
        .catch((error: unknown) =>
          console.warn(`${this.#hosted.rules.game.name}: a queue could not reach ${key}, and will try again.`, error),
        )
        .finally(() => this.#calls.delete(key));
    this.#calls.set(key, call);
    return call;
  }

  #handOver(): Promise<void> {
    return this.#singleFlight(WORLD, async () => {
      const entries = this.#list.moving().slice(0, MAX_MOVED_AT_ONCE);
      if (entries.length === 0) return;
      await this.#world((lobby) => lobby.adopt(entries));
      for (const entry of entries) {
        this.#list.advance(entry, { is: "moved" });
        this.#polls.release(entry.player);
      }
    });
  }

  #seatGroup(code: string, group: readonly QueueEntry[]): Promise<void> {
    return this.#singleFlight(code, async () => {
      const first = group[0]!;
      const answer = await this.#admit(group).catch((error: unknown): Admitted => {
        const refusal = refusalOf(error);
        if (refusal.code === "busy") throw error;
        return { refusal, listing: null };
      });
      if (!answer.listing) this.#directory.remove(code);
      else if (this.#hosted.queues.get(first.queue)?.backfill) {
        this.#directory.update(answer.listing, { pool: poolOf(first), skill: meanSkill(group) }, Date.now());
      }
      // A running match may have filled meanwhile. A new one that refuses, as when its setup throws, always will.
      const mayRetry = targetOf(first)!.newId === null || answer.refusal?.code === "code_taken";
      group.forEach((entry, index) => {
        if (!answer.refusal) {
          const { seat, token } = answer.value[index]!;
          this.#list.advance(entry, { is: "placed", code, seat, token, told: false });
        } else this.#list.advance(entry, mayRetry ? { is: "waiting" } : { is: "refused", ...answer.refusal });
        this.#polls.release(entry.player);
      });
    });
  }

  async #admit(group: readonly QueueEntry[]): Promise<Admitted> {
    const { game } = this.#hosted.rules;
    const first = group[0]!;
    const { code, newId, region } = targetOf(first)!;
    const queue = this.#hosted.queues.get(first.queue) ?? fail("unknown_queue", "The queue has been removed.");
    const create = {
      game: game.name,
      code,
      options: optionsOf(game, queue, first.properties),
      public: false,
      region: this.#place,
      queue: { name: queue.name, seats: queue.sideCount * queue.sideSize, rated: queue.rated },
    };
    const entrants = group.map(({ player, name, stage }) => ({
      player,
      name,
      team: stage.is === "placing" ? game.teams[stage.side] : undefined,
    }));
    return matchAt(
      game.name,
      code,
      region,
    )((match) => match.admit({ entrants, create: newId === null ? undefined : { ...create, id: newId }, by: "lobby" }));
  }
}
