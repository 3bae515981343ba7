// A Lobby's queues. It answers players, and carries out the waiting list's decisions by calling matches and the
// worldwide Lobby.
import { EdgetickError, fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import { EntrantRefused } from "../../runtime/backend-gate.ts";
import type { QueueAnswer } from "../answers.ts";
import { newCode } from "../codes.ts";
import {
  type QueueEntry,
  type QueueRequest,
  canServe,
  disagreementOf,
  finalRefusal,
  isSearching,
  isSettled,
  partyOf,
  poolOf,
} from "../queue-entry.ts";
import type { HostedGame } from "../queue-settings.ts";
import { type Place, WORLD } from "../regions.ts";
import { type RpcResult, rpcResultOf, valueOf } from "../rpc.ts";
import type { Caller, LobbyService, RequestOrigin } from "../services.ts";
import type { CreateAllowance } from "./create-allowance.ts";
import type { Directory } from "./directory.ts";
import type { LobbyContext } from "./lobby-context.ts";
import { LongPolls } from "./long-polls.ts";
import { Placement, targetOf } from "./placement.ts";
import type { SeatAssignments } from "./seat-assignments.ts";
import type { WaitingList } from "./waiting-list.ts";

/** Keeps one call to the worldwide Lobby small. The other entries go after the next matching pass. */
const MAX_MOVED_AT_ONCE = 2_000;

/** A match reserves a seat for 20 s. A pass that has waited this long for its player is renewed before it is given. */
const FRESH_PASS_MS = 5_000;

const CANCELLED = { state: "cancelled" } as const;

/** Starts the stored key of each seat assignment, so it keeps its spelling. */
const scopeOf = (request: QueueRequest): string => `queue:${poolOf(request)}`;

export class Queueing {
  readonly #hosted: HostedGame;
  readonly #place: Place;
  readonly #list: WaitingList;
  readonly #directory: Directory;
  readonly #assignments: SeatAssignments;
  readonly #creates: CreateAllowance;
  readonly #placement: Placement;
  readonly #ports: LobbyContext["ports"];
  /** The calls under way: to a match by its code, and to the worldwide Lobby under WORLD. */
  readonly #calls = new Map<string, Promise<void>>();
  readonly #polls: LongPolls;
  readonly #world: Caller<LobbyService>;

  constructor(context: LobbyContext, list: WaitingList) {
    const { hosted, place, directory, assignments, creates, ports } = context;
    this.#hosted = hosted;
    this.#place = place;
    this.#list = list;
    this.#directory = directory;
    this.#assignments = assignments;
    this.#creates = creates;
    this.#placement = new Placement(context);
    this.#ports = ports;
    this.#polls = new LongPolls(ports.clock);
    this.#world = ports.services.lobbyAt(hosted.rules.game.name, WORLD);
  }

  /** Enters a player. One who still holds a seat from this queue gets it back, as after a reload. */
  async enter(request: QueueRequest, requeue: boolean): Promise<QueueAnswer> {
    const { id, player, name, queue, edition } = request;
    const earlier = this.#list.get(player);
    if (earlier && !isSettled(earlier) && (earlier.edition ?? edition) !== edition) await this.#endOldSearch(player);
    const old = this.#list.get(player);
    // A pass that was made for the page before a deploy is reclaimed below, so that its match checks the edition.
    if (old?.stage.is === "placed" && !old.stage.told && old.edition !== edition) this.#markDelivered(old, old.stage);
    const held = await this.#assignments.reclaim(scopeOf(request), { player, name }, edition);
    if (!held) return this.#enqueue(request, requeue);
    return {
      state: "matched",
      id,
      waitedMs: 0,
      waiting: this.#list.waitingIn(queue),
      worldwide: false,
      pass: held.pass,
      ...(held.isRematch && { rematch: true }),
    };
  }

  /** The player's status. Asking marks them as present. With an `id`, the answer is "cancelled" for any other entry. */
  async status(player: string, hold: boolean, id?: string, origin?: RequestOrigin): Promise<QueueAnswer> {
    this.#list.dropIfExpired(player, this.#ports.clock.now());
    if (this.#isStaleId(player, id)) return CANCELLED;
    this.#list.markSeen(player, this.#ports.clock.now());
    if (hold) this.#list.markPolled(player, this.#ports.clock.now());
    const entry = this.#list.get(player);
    // The client answers "cancelled" by entering again, and the Worker then tells it what a deploy has changed.
    if (entry && this.#isObsolete(entry, origin)) return this.cancel(player);
    if (entry?.stage.is === "moved") {
      const result = await this.#world((lobby) => lobby.queueNews(player, hold, undefined, origin));
      if (origin) this.#creates.merge(origin.network, result.createsFullAtMs);
      return this.#applyWorldAnswer(entry, result);
    }
    if (hold && entry && !isSettled(entry)) {
      await this.#polls.hold(player);
      return this.status(player, false, id, origin);
    }
    return this.#deliverUsable(player);
  }

  /**
   * Removes the player's entry. It first finishes any call that may seat them, so "cancelled" means no seat is held.
   */
  async cancel(player: string, id?: string): Promise<QueueAnswer> {
    this.#list.dropIfExpired(player, this.#ports.clock.now());
    if (this.#isStaleId(player, id)) return CANCELLED;
    const before = this.#list.get(player);
    const target = before && targetOf(before);
    if (target) await this.#seatGroup(target.code, this.#list.placing().get(target.code)!);
    if (this.#list.get(player)?.stage.is === "moving") await this.#handOver();

    const entry = this.#list.get(player);
    if (!entry || isSettled(entry)) return this.#deliverUsable(player);
    if (entry.stage.is === "moved")
      return this.#applyWorldAnswer(entry, await this.#world((lobby) => lobby.cancel(player)));
    if (entry.stage.is !== "waiting") fail("busy", "It is not yet known whether a match was made. Ask again.");
    this.#list.remove(entry);
    this.#polls.release(player);
    return CANCELLED;
  }

  /** Takes over entries from a region's Lobby. That Lobby sends them again if it restarts before it gets the answer. */
  adopt(entries: readonly QueueEntry[]): void {
    for (const entry of entries) {
      const known = this.#list.get(entry.player);
      if (known && (known.id === entry.id || !isSettled(known))) continue;
      this.#list.adopt(entry, this.#ports.clock.now());
    }
  }

  /** Runs one matching pass. Then starts, without awaiting them, the calls that `placing` and `moving` entries need. */
  runMatching(): void {
    const { rules, queues, edition } = this.#hosted;
    const nowMs = this.#ports.clock.now();
    const here =
      this.#place === WORLD
        ? new Map([...queues].map(([name, queue]) => [name, { ...queue, worldwideAfterMs: Infinity }]))
        : queues;
    const newMatch = (): { code: string; id: string } => ({
      code: newCode(this.#ports.entropy.uint32),
      id: this.#ports.entropy.uuid(),
    });
    const openings = this.#directory.openings(rules.game.teams, nowMs, edition);
    for (const player of this.#list.runMatching(here, openings, newMatch, nowMs, edition)) this.#polls.release(player);
    for (const [code, group] of this.#list.placing()) void this.#seatGroup(code, group);
    void this.#handOver();
  }

  /** Ends the search of a page from before a deploy. Its refusal is not meant for the page that has replaced it. */
  async #endOldSearch(player: string): Promise<void> {
    const result = await rpcResultOf(() => this.cancel(player));
    if (result.refusal?.code === "busy") valueOf(result);
  }

  /** Whether a search is from before a deploy. Only a Lobby that runs the same deploy as the Worker can tell. */
  #isObsolete(entry: QueueEntry, origin: RequestOrigin | undefined): boolean {
    const { queues, edition, deploy } = this.#hosted;
    return isSearching(entry) && (origin?.deploy ?? deploy) === deploy && !canServe(queues, edition, entry);
  }

  /** Throws "bad_party" if the party's other members asked for something else. Those still gathering are told too. */
  #checkPartyAgrees(request: QueueRequest): void {
    const nowMs = this.#ports.clock.now();
    const others = this.#list.disagreeingWith(request);
    if (others.length === 0) return;
    const message = `The party's members gave different ${disagreementOf(others[0]!, request)}. All must give the same.`;
    const isAnyPresent = others.some((entry) => !this.#list.isAway(entry, nowMs));
    for (const entry of others.filter((one) => one.stage.is === "waiting" && this.#list.isGathering(one))) {
      this.#list.advance(entry, { is: "refused", code: "bad_party", message }, nowMs);
      this.#polls.release(entry.player);
    }
    if (isAnyPresent) fail("bad_party", message);
  }

  /** Throws "rate_limited" if the player would need a new match, and their address may not make one. */
  #checkAllowance(request: QueueRequest): void {
    if (this.#creates.allows(request.network)) return;
    const { rules, edition } = this.#hosted;
    if (!this.#directory.openings(rules.game.teams, this.#ports.clock.now(), edition).has(poolOf(request)))
      this.#creates.check(request.network);
  }

  #isStaleId(player: string, id: string | undefined): boolean {
    return id !== undefined && this.#list.get(player)?.id !== id;
  }

  /** Adds the player's one entry. The same request again keeps their place, and a different one replaces the entry. */
  async #enqueue(request: QueueRequest, requeue: boolean, sinceMs?: number): Promise<QueueAnswer> {
    const { player } = request;
    this.#list.dropIfExpired(player, this.#ports.clock.now());
    const old = this.#list.get(player);
    if (requeue && old?.stage.is === "refused" && old.stage.told !== undefined) {
      this.#list.remove(old);
      fail(old.stage.code, old.stage.message);
    }
    // A refusal that the player never fetched was for an earlier request.
    if (old && old.stage.is !== "refused" && !(old.stage.is === "placed" && old.stage.told)) {
      const isSameSearch = partyOf(old) === partyOf(request);
      const isSame = isSameSearch && (old.data === request.data || !isSearching(old));
      // A requeue never replaces a different entry, or two tabs would replace each other's for ever.
      if (requeue && !isSame) fail("replaced", "This player has entered another queue somewhere else.");
      const answer = await (isSame ? this.status(player, false) : this.cancel(player));
      if (answer.state !== "cancelled") return answer;
      // New `data` for the same search keeps the player's place.
      return this.#enqueue(request, false, isSameSearch && !isSame ? old.sinceMs : undefined);
    }
    this.#checkPartyAgrees(request);
    this.#checkAllowance(request);
    // A player whose match never started keeps the time that they have already waited.
    const keepsPlace = requeue && old !== undefined && poolOf(old) === poolOf(request);
    this.#list.add(request, keepsPlace ? old.sinceMs : (sinceMs ?? this.#ports.clock.now()), this.#ports.clock.now());
    return this.#deliverStatus(player);
  }

  #markDelivered(entry: QueueEntry, { code, seat, token }: Pass): void {
    this.#list.advance(entry, { is: "placed", code, seat, token, told: true }, this.#ports.clock.now());
    if (this.#place !== WORLD) this.#assignments.remember(scopeOf(entry), entry.player, code);
  }

  /** As `#deliverStatus`, but an old pass is renewed first. If its seat is gone, the answer is "cancelled". */
  async #deliverUsable(player: string): Promise<QueueAnswer> {
    const entry = this.#list.get(player);
    if (entry?.stage.is !== "placed" || this.#ports.clock.now() - (entry.settledAtMs ?? 0) < FRESH_PASS_MS)
      return this.#deliverStatus(player);
    const call = this.#ports.services.matchAt(this.#hosted.rules.game.name, entry.stage.code);
    const renewed = await call((match) => match.admit({ entrants: [{ player, name: entry.name }], by: "return" }));
    if (this.#list.get(player)?.id !== entry.id) return CANCELLED;
    // The pass counts as delivered either way, so a player who enters again keeps the time already waited.
    const answer = this.#deliverStatus(player);
    return renewed.refusal || renewed.listing!.phase === "ended" ? CANCELLED : answer;
  }

  /** Builds the answer for a player, and records that their pass or refusal has been delivered. */
  #deliverStatus(player: string): QueueAnswer {
    const entry = this.#list.get(player);
    if (!entry) return CANCELLED;
    const { stage } = entry;
    if (stage.is === "refused") {
      if (stage.told) return CANCELLED;
      if (stage.told === undefined) this.#list.remove(entry);
      else this.#list.advance(entry, { ...stage, told: true }, this.#ports.clock.now());
      const error = new EdgetickError(stage.code, stage.message);
      throw stage.told === undefined ? error : new EntrantRefused(player, error);
    }
    const status = {
      id: entry.id,
      waitedMs: this.#ports.clock.now() - entry.sinceMs,
      waiting: this.#list.waitingIn(entry.queue),
      worldwide: this.#place === WORLD,
    };
    if (stage.is !== "placed") return { state: this.#list.isGathering(entry) ? "gathering" : "searching", ...status };
    if (!stage.told) this.#markDelivered(entry, stage);
    return { state: "matched", ...status, pass: { code: stage.code, seat: stage.seat, token: stage.token } };
  }

  /** Updates a moved entry from the worldwide Lobby's answer. That Lobby may hold an older id, so ours replaces it. */
  #applyWorldAnswer(entry: QueueEntry, result: RpcResult<QueueAnswer>): QueueAnswer {
    if (result.refusal?.player !== undefined) {
      this.#list.advance(entry, finalRefusal(result.refusal.code, result.refusal.message), this.#ports.clock.now());
      return this.#deliverStatus(entry.player);
    }
    const answer = valueOf(result);
    if (answer.state === "cancelled") this.#list.remove(entry);
    else if (answer.pass) this.#markDelivered(entry, answer.pass);
    return answer.state === "cancelled" ? answer : { ...answer, id: entry.id };
  }

  /** Runs `work`, or joins the call under way for this key. After a failure, the next matching pass tries again. */
  #singleFlight(key: string, work: () => Promise<void>): Promise<void> {
    const call =
      this.#calls.get(key) ??
      work()
        .catch((error: unknown) =>
          this.#ports.log.warn(
            `${this.#hosted.rules.game.name}: a queue could not reach ${key}, and will try again.`,
            error,
          ),
        )
        .finally(() => this.#calls.delete(key));
    this.#calls.set(key, call);
    return call;
  }

  #handOver(): Promise<void> {
    return this.#singleFlight(WORLD, async () => {
      const entries = this.#list.moving().slice(0, MAX_MOVED_AT_ONCE);
      if (entries.length === 0) return;
      await this.#world((lobby) => lobby.adopt(entries, this.#hosted.deploy));
      for (const entry of entries) {
        this.#list.advance(entry, { is: "moved" }, this.#ports.clock.now());
        this.#polls.release(entry.player);
      }
    });
  }

  #seatGroup(code: string, group: readonly QueueEntry[]): Promise<void> {
    return this.#singleFlight(code, async () => {
      const stages = await this.#placement.seat(group);
      group.forEach((entry, index) => {
        this.#list.advance(entry, stages[index]!, this.#ports.clock.now());
        this.#polls.release(entry.player);
      });
    });
  }
}
