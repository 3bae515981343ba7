// A match's answers to the routes and to Lobbies. It uses nothing of the platform, so the fault simulation runs it too.
import { fail } from "../core/errors.ts";
import type { Pass } from "../core/protocol/messages.ts";
import type { Authority } from "../match/authority.ts";
import type { Entrant, MatchInit } from "../match/ports.ts";
import { successorOf } from "../match/room/rematch.ts";
import { OUTDATED, refuseEdition } from "../match/room/edition.ts";
import { newCode } from "./codes.ts";
import type { Admission, Admitted, MatchService, NewMatch } from "./match-service.ts";
import { type RpcResult, rpcResultOf } from "./rpc.ts";

export type MatchRequest<Value> = (authority: Authority, nowMs: number) => Value;

/** The object that holds one match, or none yet. */
export interface MatchHost {
  /** Brings the stored match into memory, if there is one. */
  wake(): Promise<void>;
  /** The match in memory, and the name of its game. */
  held(): { readonly game: string; readonly authority: Authority } | undefined;
  /** Throws `"code_taken"` unless the object is empty, `"bad_options"`, and as `refuseEdition` does. */
  create(game: string, init: MatchInit, edition: string | undefined): void;
  /** As in MatchmakingPorts: restarts the object with the newest code, or resolves if that has just been tried. */
  readonly restartFor?: (edition: string) => Promise<void>;
  /** Runs the request at once, and answers when what it changed is stored. Throws `"not_found"` or `"cannot_open"`. */
  request<Value>(request: MatchRequest<Value>): Promise<Value>;
  /** An unguessable 32-bit integer. */
  readonly entropy: () => number;
}

export class MatchCalls implements MatchService {
  readonly #host: MatchHost;

  constructor(host: MatchHost) {
    this.#host = host;
  }

  async admit({ entrants, create, by, edition }: Admission): Promise<Admitted> {
    const host = this.#host;
    await host.wake();
    let made = false;
    let result = await rpcResultOf(() => {
      // Nothing is awaited from here until the seats are taken, so racing joins cannot overfill the match.
      if (create) made = this.#create(create, edition);
      return host.request((authority, nowMs) => authority.admit(entrants, nowMs, { by, creates: !!create, edition }));
    });
    const authority = host.held()?.authority;
    if (!authority || (create && authority.init.id !== create.id)) return { ...result, listing: null };
    const listing = authority.refreshListing();
    if (result.refusal?.code === OUTDATED) {
      await host.restartFor?.(edition!);
      result = await rpcResultOf(() => refuseEdition(listing.edition!, edition!));
    }
    return {
      ...result,
      listing,
      made,
      isRematch: authority.init.expected !== undefined,
      successor: by === "return" ? authority.successorFor(entrants[0]!.player) : null,
    };
  }

  watch(player: string, edition?: string): Promise<RpcResult<Omit<Pass, "code">>> {
    return this.answer((authority, nowMs) => authority.watch(player, nowMs, edition));
  }

  rematch(player: string, orWatch = false): Promise<RpcResult<{ create: NewMatch; entrant: Entrant | null }>> {
    const host = this.#host;
    return this.answer((authority, nowMs) => {
      const offer = authority.rematch(player, newCode(host.entropy), nowMs);
      if (!offer.entrant && !orWatch) fail("forbidden", "You did not play in this match.");
      return { entrant: offer.entrant, create: { game: host.held()!.game, ...successorOf(authority.init, offer) } };
    });
  }

  /** Wakes the match, and gives the request's answer or its refusal. */
  async answer<Value>(request: MatchRequest<Value>): Promise<RpcResult<Value>> {
    await this.#host.wake();
    return rpcResultOf(() => this.#host.request(request));
  }

  /** Makes the match unless it exists, and returns whether it did. */
  #create({ game, ...init }: NewMatch, edition: string | undefined): boolean {
    const host = this.#host;
    if (host.held()?.authority.init.id === init.id) return false;
    host.create(game, { ...init, key: Array.from({ length: 8 }, host.entropy) }, edition);
    return true;
  }
}
