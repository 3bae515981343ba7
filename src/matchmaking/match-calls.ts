// A match's answers to the routes and to Lobbies. It uses nothing of the platform, so the fault simulation runs it too.
import { EdgetickError, fail } from "../core/errors.ts";
import type { Pass } from "../core/protocol/messages.ts";
import type { Authority } from "../match/authority.ts";
import type { Inspection } from "../match/inspection.ts";
import type { Entrant, MatchInit } from "../match/ports.ts";
import type { MatchSummary, PlayerStatus } from "../match/registry/entries.ts";
import { OUTDATED, refuseEdition } from "../match/room/edition.ts";
import { successorOf } from "../match/room/rematch.ts";
import { type BackendGate, EntrantRefused, type MatchAccess, sendSignal } from "../runtime/backend-gate.ts";
import { newCode } from "./codes.ts";
import type { Admission, Admitted, MatchService, NewMatch } from "./match-service.ts";
import { BanGate, type GuardedAccess } from "./registry/ban-gate.ts";
import type { RegistryClient } from "./registry/registry-client.ts";
import { type RpcResult, rpcResultOf } from "./rpc.ts";

export type MatchRequest<Value> = (authority: Authority, nowMs: number) => Value;

/** The object that holds one match, or none yet. */
export interface MatchHost extends MatchAccess {
  /** Brings the stored match into memory, if there is one. */
  wake(): Promise<void>;
  /** The match in memory, and the name of its game. */
  held(): { readonly game: string; readonly authority: Authority } | undefined;
  /** Throws `"code_taken"` unless the object is empty, and as `refuseEdition` does. */
  checkMayCreate(game: string, edition: string | undefined): void;
  /** Throws `"bad_options"`. */
  create(game: string, init: MatchInit): void;
  gate(game: string): BackendGate;
  /** Without it, nobody is banned or recorded. */
  readonly registry?: (game: string) => RegistryClient;
  /** As in MatchmakingPorts: restarts the object with the newest code, or resolves if that has just been tried. */
  readonly restartFor?: (edition: string) => Promise<void>;
  /** Runs the request at once, and answers when what it changed is stored. Throws `"not_found"` or `"cannot_open"`. */
  request<Value>(request: MatchRequest<Value>): Promise<Value>;
  /** An unguessable 32-bit integer. */
  readonly entropy: () => number;
}

export class MatchCalls implements MatchService {
  readonly #host: MatchHost;
  readonly #bans: BanGate;
  /** The backend's `create`, while it runs. Players who race to make one match share it. */
  #creating: {
    readonly id: string;
    readonly player: string | null;
    readonly secret: Promise<MatchInit["secret"]>;
  } | null = null;

  constructor(host: MatchHost) {
    this.#host = host;
    this.#bans = new BanGate(host);
  }

  async admit({ entrants, create, creator, by, edition }: Admission): Promise<Admitted> {
    const host = this.#host;
    await host.wake();
    let made = false;
    // A Lobby asks a player's last match for their seat. If they have none there, the next match checks them.
    const isSeated = (player: string): boolean => !!host.held()?.authority.statusOf(player).seated;
    const players = [...new Set(entrants.map(({ player }) => player).concat(creator ?? []))].filter(
      (player) => by !== "return" || isSeated(player),
    );
    // A player's index may take seconds to answer, and one who has asked in time must not lose their seat by that.
    for (const player of players.filter(isSeated))
      await this.answer((authority, nowMs) => authority.expect(player, nowMs));
    const seat = async (access: GuardedAccess): Promise<Omit<Pass, "code">[]> => {
      let vetted = entrants;
      if (create && !this.#holds(create)) {
        // The backend is asked first, so that a player whom it refuses leaves no empty match behind.
        host.checkMayCreate(create.game, edition);
        const secret = await this.#secretFor(create, create.queue ? null : (creator ?? entrants[0]?.player ?? null));
        if (!this.#holds(create)) vetted = await host.gate(create.game).vet(entrants, create, null);
        access.check();
        // Nothing is awaited from here until the seats are taken, so a match is stored with its first players.
        if ((made = !this.#holds(create))) this.#create(create, secret, edition, players);
      }
      const held = host.held() ?? (await this.#refuseAsMissing());
      return host.gate(held.game).admit(access, vetted, { by, creates: !!create, edition });
    };
    let result = await rpcResultOf(() => this.#guard(players, create, seat, entrants));
    // A reserved seat should be in its player's list as soon as anyone has the code.
    if (made) await host.when(({ isRecording }) => !isRecording);
    // The Lobby keeps the listing, so it must show no seat that a crash could take back.
    if (host.held()?.authority.durable === false) await host.when(({ durable }) => durable);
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

  async watch(player: string, edition?: string): Promise<RpcResult<Omit<Pass, "code">>> {
    await this.#host.wake();
    return rpcResultOf(() =>
      this.#guard([player], undefined, (access) =>
        access.request((authority, nowMs) => authority.watch(player, nowMs, edition)),
      ),
    );
  }

  async rematch(player: string, orWatch = false): Promise<RpcResult<{ create: NewMatch; entrant: Entrant | null }>> {
    const host = this.#host;
    const result = await this.answer((authority, nowMs) => {
      const offer = authority.rematch(player, newCode(host.entropy), nowMs);
      if (!offer.entrant && !orWatch) fail("forbidden", "You did not play in this match.");
      return { entrant: offer.entrant, create: { game: host.held()!.game, ...successorOf(authority.init, offer) } };
    });
    // The successor checks those who get an offer. One who gets none may have lost their place here to a ban.
    const game = host.held()?.game;
    const refusal = result.refusal && game && (await host.registry?.(game).check(player));
    return refusal ? { refusal } : result;
  }

  evict(player: string, reason: string): Promise<RpcResult<void>> {
    this.#bans.turnAway(player, reason);
    return this.answer((authority, nowMs) => authority.operate(nowMs).evict(player, reason));
  }

  /** A player whose request is under way may be about to take a seat, even in a match that is yet to be made. */
  async statusOf(player: string): Promise<RpcResult<PlayerStatus>> {
    const wasArriving = this.#bans.isArriving(player);
    const result = await this.answer((authority) => authority.statusOf(player));
    if (!wasArriving) return result;
    return { value: { seated: null, goneByMs: null, ...(!result.refusal && result.value), isOpen: true } };
  }

  summary(): Promise<RpcResult<MatchSummary>> {
    return this.answer(({ summary }) => summary);
  }

  async inspect(maxValues?: number): Promise<RpcResult<Inspection>> {
    // A match that has just woken welcomes its sockets in its first poll, and only then can probe them.
    const woken = await this.answer((authority, nowMs) => authority.wake(nowMs));
    if (woken.refusal) return woken;
    await this.answer((authority, nowMs) => authority.operate(nowMs).probe());
    await this.#host.when(({ isProbing }) => !isProbing);
    return this.answer((authority, nowMs) => authority.operate(nowMs).inspect(maxValues));
  }

  kick(player: string, reason: string): Promise<RpcResult<void>> {
    return this.answer((authority, nowMs) => authority.operate(nowMs).kick(player, reason));
  }

  end(reason: string): Promise<RpcResult<void>> {
    return this.answer((authority, nowMs) => authority.operate(nowMs).end(reason));
  }

  async signal(id: string, name: string, payload: unknown): Promise<RpcResult<void>> {
    await this.#host.wake();
    return rpcResultOf(() => sendSignal(this.#host, id, name, payload));
  }

  /** Wakes the match, and gives the request's answer or its refusal. */
  async answer<Value>(request: MatchRequest<Value>): Promise<RpcResult<Value>> {
    await this.#host.wake();
    return rpcResultOf(() => this.#host.request(request));
  }

  /** Asks each player's index once, and then does the work. An ended match takes in nobody new, so it records nobody. */
  #guard<Value>(
    players: readonly string[],
    create: NewMatch | undefined,
    work: (access: GuardedAccess) => Promise<Value>,
    entrants: readonly Entrant[] = [],
  ): Promise<Value> {
    const nameOf = (player: string): string | undefined => entrants.find((one) => one.player === player)?.name;
    const held = this.#host.held();
    const match = create ?? (held && { game: held.game, code: held.authority.init.code });
    if (!match) return this.#refuseAsMissing();
    const registry = this.#host.registry?.(match.game);
    const hasEnded = held?.authority.summary.phase === "ended";
    return this.#bans.guard(
      players,
      async (player) =>
        registry ? (hasEnded ? registry.check(player) : registry.enter(player, match.code, nameOf(player))) : null,
      // The match may have left memory while the indexes were asked.
      (access) => this.#host.wake().then(() => work(access)),
    );
  }

  /** With no match in memory, the host's `request` throws the reason. */
  #refuseAsMissing(): Promise<never> {
    return this.#host.request(() => fail("not_found", "There is no match with that code."));
  }

  #holds({ id }: NewMatch): boolean {
    return this.#host.held()?.authority.init.id === id;
  }

  /** If a shared `create` turns its player away, that says nothing of the others, so it runs again for each of them. */
  #secretFor(match: NewMatch, player: string | null): Promise<MatchInit["secret"]> {
    const ask = (): Promise<MatchInit["secret"]> =>
      this.#host
        .gate(match.game)
        .create(match, player)
        .catch((error: unknown) => {
          throw error instanceof EdgetickError ? new EntrantRefused(player, error) : error;
        });
    const shared = this.#creating;
    if (shared?.id === match.id) return shared.player === player ? shared.secret : shared.secret.catch(ask);
    const secret = ask();
    this.#creating = { id: match.id, player, secret };
    secret.catch(() => (this.#creating = null));
    return secret;
  }

  #create(
    { game, ...init }: NewMatch,
    secret: MatchInit["secret"],
    edition: string | undefined,
    asked: readonly string[],
  ): void {
    const host = this.#host;
    host.checkMayCreate(game, edition);
    host.create(game, { ...init, secret, key: Array.from({ length: 8 }, host.entropy) });
    this.#creating = null;
    // A line-up's players, and a rematch's players and shared screen, have places without having asked for them.
    const { authority } = host.held()!;
    const others = authority.storedPlayers.filter((player) => !asked.includes(player));
    if (others.length > 0) authority.noteUnrecorded(others);
  }
}
