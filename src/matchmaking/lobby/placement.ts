// Seats a group that a queue has matched, in a new match or in a running one.
import { EdgetickError, fail } from "../../core/errors.ts";
import type { Admission, Admitted, NewMatch } from "../match-service.ts";
import {
  type QueueEntry,
  type Stage,
  type TargetMatch,
  finalRefusal,
  meanSkill,
  partyOf,
  poolOf,
} from "../queue-entry.ts";
import { optionsOf } from "../queue-settings.ts";
import { type RpcError, refusalOf } from "../rpc.ts";
import type { LobbyContext } from "./lobby-context.ts";

/** A group's match is asked again for this long. It outlasts a restart, and any seat that was reserved unheard. */
const MAX_UNREACHABLE_MS = 60_000;

export function targetOf({ stage }: QueueEntry): TargetMatch | undefined {
  return stage.is === "placing" ? stage.target : undefined;
}

/** The players of each party in the group. */
function partiesIn(group: readonly QueueEntry[]): string[][] {
  const keys = new Set(group.flatMap(({ party }) => (party ? [party.key] : [])));
  return Array.from(keys, (key) => group.filter(({ party }) => party?.key === key).map(({ player }) => player));
}

/** Refuses the player whom the backend turned away, and their party. The others wait again, and keep their place. */
function stagesAfter({ code, message, player }: RpcError, group: readonly QueueEntry[]): Stage[] {
  const refused = group.find((entry) => entry.player === player);
  return group.map((entry) => {
    if (!refused || entry === refused) return finalRefusal(code, message);
    if (partyOf(entry) !== partyOf(refused)) return { is: "waiting" };
    return finalRefusal(code, `${refused.name}, of your party, was turned away: ${message}`);
  });
}

export class Placement {
  readonly #context: LobbyContext;
  /** The first entry of each group whose new match has been counted, so that a repeated call is not counted again. */
  readonly #counted = new WeakSet<QueueEntry>();
  /** By its first entry, since when a group's match could not be reached. */
  readonly #unreachableSinceMs = new WeakMap<QueueEntry, number>();

  constructor(context: LobbyContext) {
    this.#context = context;
  }

  /** Asks the group's match for seats, and gives each entry's next stage. Throws if it should be asked again. */
  async seat(group: readonly QueueEntry[]): Promise<Stage[]> {
    const { hosted, directory, ports } = this.#context;
    const first = group[0]!;
    const { code, newId } = targetOf(first)!;
    const answer = await this.#admit(group).catch((error: unknown): Admitted => {
      if (error instanceof EdgetickError && error.code !== "busy") return { refusal: refusalOf(error), listing: null };
      const sinceMs = this.#unreachableSinceMs.get(first) ?? ports.clock.now();
      this.#unreachableSinceMs.set(first, sinceMs);
      if (ports.clock.now() - sinceMs < MAX_UNREACHABLE_MS) throw error;
      const message = "The match could not be reached. Try again shortly.";
      return { refusal: { code: "busy", message, player: null }, listing: null };
    });
    if (!answer.listing) directory.remove(code);
    else if (hosted.queues.get(first.queue)?.backfill)
      directory.update(answer.listing, { pool: poolOf(first), skill: meanSkill(group) }, ports.clock.now());
    if (!answer.refusal)
      return answer.value.map(({ seat, token }) => ({ is: "placed", code, seat, token, told: false }));
    if (answer.refusal.player !== undefined) return stagesAfter(answer.refusal, group);
    // Players wait again if a running match has filled, the code was taken, or their match gave up on them while this
    // Lobby was down. Any other refusal by a new match, as when its setup throws, would happen again, so they are told.
    const { refusal, made } = answer;
    const mayRetry = newId === null || refusal.code === "code_taken" || (refusal.code === "ended" && made === false);
    return group.map(() => (mayRetry ? { is: "waiting" } : { is: "refused", ...refusal }));
  }

  async #admit(group: readonly QueueEntry[]): Promise<Admitted> {
    const { hosted, place, creates, ports } = this.#context;
    const { game } = hosted.rules;
    const first = group[0]!;
    const { code, newId, region } = targetOf(first)!;
    const create = newId === null ? undefined : this.#newMatch(group, code, newId);
    if (create && !this.#counted.has(first)) creates.spend(group.map(({ network }) => network));
    this.#counted.add(first);
    const entrants = group.map(({ player, name, data, stage, sinceMs }) => ({
      player,
      name,
      waitedMs: ports.clock.now() - sinceMs,
      data,
      team: stage.is === "placing" ? game.teams[stage.side] : undefined,
    }));
    const admission: Admission = { entrants, create, by: "lobby", edition: first.edition ?? hosted.edition };
    // With no hint, a match is made beside this Lobby.
    const hint = region === place && group.every(({ isNearest }) => isNearest) ? undefined : region;
    return ports.services.matchAt(game.name, code, hint)((match) => match.admit(admission));
  }

  #newMatch(group: readonly QueueEntry[], code: string, id: string): NewMatch {
    const { hosted, place } = this.#context;
    const { game } = hosted.rules;
    const first = group[0]!;
    const queue = hosted.queues.get(first.queue) ?? fail("unknown_queue", "The queue has been removed.");
    // With teams, a party shares one, and so is never rated against itself.
    const parties = queue.rated && game.teams.length === 0 ? partiesIn(group) : [];
    return {
      game: game.name,
      id,
      code,
      options: optionsOf(game, queue, first.properties),
      public: false,
      region: place,
      queue: {
        name: queue.name,
        seats: queue.sideCount * queue.sideSize,
        rated: queue.rated,
        ...(queue.season && { season: queue.season }),
      },
      ...(parties.length > 0 && { parties }),
    };
  }
}
