// What a Lobby and the routes may ask of a match. Method names and keys cross versions during a deploy.
import type { Pass } from "../core/protocol/messages.ts";
import type { Inspection } from "../match/inspection.ts";
import type { Entrant, Listing, MatchInit } from "../match/ports.ts";
import type { MatchSummary, PlayerStatus } from "../match/registry/entries.ts";
import type { RpcResult } from "./rpc.ts";

export type NewMatch = Omit<MatchInit, "key" | "secret"> & { readonly game: string };

export interface Admission {
  readonly entrants: readonly Entrant[];
  /** Makes the match unless it exists. Asking twice with the same id makes it once. */
  readonly create?: NewMatch | undefined;
  /** Who makes the match, if that is not the first entrant: a shared screen, or a spectator who asks for a rematch. */
  readonly creator?: string | undefined;
  /** `"return"` admits only those who hold a seat already, as does `"code"` in a queue's match. */
  readonly by: "code" | "lobby" | "return";
  /** The edition of the entrants' pages. A match of another edition seats none of them. */
  readonly edition?: string | undefined;
}

/**
 * One pass for each entrant, or a refusal. Either way it has the match's current listing, or null if there is no
 * match.
 */
export type Admitted = RpcResult<Omit<Pass, "code">[]> & {
  readonly listing: Listing | null;
  /** Whether this call made the match. */
  readonly made?: boolean;
  readonly isRematch?: boolean;
  /** From an ended match: the code of the rematch, if the first entrant has asked for it. */
  readonly successor?: string | null;
};

export interface MatchService {
  admit(admission: Admission): Promise<Admitted>;
  watch(player: string, edition?: string): Promise<RpcResult<Omit<Pass, "code">>>;
  /** With `orWatch`, which a Worker of the first release does not give, a spectator gets a null `entrant`. */
  rematch(player: string, orWatch?: boolean): Promise<RpcResult<{ create: NewMatch; entrant: Entrant | null }>>;
  /** With `maxValues`, a larger state is cut short. */
  inspect(maxValues?: number): Promise<RpcResult<Inspection>>;
  kick(player: string, reason: string): Promise<RpcResult<void>>;
  /** Closes a banned player's places, and refuses their requests that are under way. */
  evict(player: string, reason: string): Promise<RpcResult<void>>;
  statusOf(player: string): Promise<RpcResult<PlayerStatus>>;
  summary(): Promise<RpcResult<MatchSummary>>;
  end(reason: string): Promise<RpcResult<void>>;
  /** Answers once the rules have had it, and that tick is stored. Asking twice with one `id` runs it once. */
  signal(id: string, name: string, payload: unknown): Promise<RpcResult<void>>;
}
