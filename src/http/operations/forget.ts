// `server.forget`. Whatever leads to a match is erased only after that match, so a repeat finds all that is left.
import { EdgetickError, fail, messageOf } from "../../core/errors.ts";
import { type Place, REGIONS, WORLD } from "../../matchmaking/regions.ts";
import { forEachAtOnce } from "../../matchmaking/registry/calls.ts";
import { indexOfPlayer } from "../../matchmaking/registry/queries.ts";
import { type MatchRef, matchShardOf } from "../../matchmaking/registry/services.ts";
import type { HttpPorts, Trace } from "../ports.ts";

/** How many matches are erased before that progress is stored. */
const BATCH_MATCHES = 32;
const PLACES: readonly Place[] = [...REGIONS, WORLD];

/** Erases a player from a store outside matches, Lobbies, Ledgers and the registry. It may be called several times. */
export type Eraser = (player: string, names: readonly string[]) => Promise<void>;

async function forEach<Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const errors = await forEachAtOnce(items, work);
  if (errors.length > 0) throw errors[0];
}

class Forgetting {
  readonly #services: HttpPorts["services"];
  readonly #eraser: Eraser | undefined;
  readonly #player: string;
  readonly #names = new Set<string>();
  #erasedNames = -1;
  /** The matches that have been erased with the player's names known, as `GAME/CODE`. */
  readonly #done = new Set<string>();

  constructor({ services }: HttpPorts, eraser: Eraser | undefined, player: string) {
    this.#services = services;
    this.#eraser = eraser;
    this.#player = player;
  }

  async run(games: readonly string[]): Promise<void> {
    const [player, { ledgerAt, lobbyAt }] = [this.#player, this.#services];
    const lobbies = games.flatMap((game) => PLACES.map((place) => ({ game, call: lobbyAt(game, place) })));
    await forEach(games, (game) => ledgerAt(game)((ledger) => ledger.beginForgetting(player)));
    const noted: MatchRef[] = [];
    await forEach(lobbies, async ({ game, call }) => {
      for (const code of await call((lobby) => lobby.withdraw(player))) noted.push({ game, code });
    });
    await this.#eraseIndexed();
    for (const game of games) await this.#erasePlayed(game);
    // A match of the first release that has slept since is in no index, and has no result yet.
    for (const match of noted) await this.#eraseMatch(match, { names: [] });
    await this.#eraser?.(player, [...this.#names]);
    await forEach(lobbies, ({ call }) => call((lobby) => lobby.forget(player)));
    // A match that woke just now may have recorded the player on its way to forgetting them.
    await this.#eraseIndexed();
    await indexOfPlayer(this.#services, player)((index) => index.concealBan(player));
  }

  async #eraseIndexed(): Promise<void> {
    const player = this.#player;
    const call = indexOfPlayer(this.#services, player);
    const matches = await call((index) => index.matchesStoring(player));
    while (matches.length > 0) {
      const batch = matches.splice(0, BATCH_MATCHES);
      await forEach(batch, (match) => this.#eraseMatch(match, { names: match.names }));
      await this.#passOnNames();
      await call((index) => index.eraseMatches(player, batch));
      // A player who has come straight back must not be left with a seat that no ban can find.
      await forEach(batch, async ({ game, code }) => {
        const status = await this.#services.matchAt(game, code)((match) => match.statusOf(player));
        if (!status.refusal && status.value.isOpen) await call((index) => index.recordMatch(player, { game, code }));
      });
    }
  }

  async #erasePlayed(game: string): Promise<void> {
    const player = this.#player;
    const call = this.#services.ledgerAt(game);
    for (let batch; (batch = await call((ledger) => ledger.matchesPlayedBy(player, BATCH_MATCHES))).length > 0;) {
      await forEach(batch, ({ code, matchId, names }) => this.#eraseMatch({ game, code }, { matchId, names }));
      await this.#passOnNames();
      const seqs = batch.map(({ seq }) => seq);
      await call((ledger) => ledger.eraseResults(player, seqs));
    }
    await call((ledger) => ledger.finishForgetting(player));
  }

  async #eraseMatch({ game, code }: MatchRef, trace: Trace): Promise<void> {
    const { matchAt, lobbyAt, matchIndexAt } = this.#services;
    for (const name of trace.names) this.#names.add(name);
    if (this.#done.has(`${game}/${code}`)) return;
    const answer = await matchAt(game, code)((match) => match.forget(this.#player, trace));
    if (answer.refusal?.code === "not_found") return;
    if (answer.refusal) fail(answer.refusal.code, `Match ${code} of ${game}: ${answer.refusal.message}`);
    const { names, update, listing, successor } = answer.value;
    for (const name of names) this.#names.add(name);
    // The match tells these two by itself, but only in its own time.
    await matchIndexAt(matchShardOf(code))((index) => index.updateMatch(game, update));
    if (update.kind !== "private") await lobbyAt(game, update.region as Place)((lobby) => lobby.hear(listing, false));
    if (names.length === 0) return;
    this.#done.add(`${game}/${code}`);
    if (successor) await this.#eraseMatch({ game, code: successor }, { names: [] });
  }

  /** Gives the eraser any new names, before the last record of them goes. */
  async #passOnNames(): Promise<void> {
    if (this.#names.size === this.#erasedNames) return;
    await this.#eraser?.(this.#player, [...this.#names]);
    this.#erasedNames = this.#names.size;
  }
}

export async function forget(
  ports: HttpPorts,
  games: readonly string[],
  player: string,
  eraser?: Eraser,
): Promise<void> {
  ports.checkServices();
  try {
    await new Forgetting(ports, eraser, player).run(games);
  } catch (cause) {
    const message = `server.forget did not finish, and some of the player's data remains. Call it again. ${messageOf(cause)}`;
    throw new EdgetickError("unfinished", message, { cause });
  }
}
