// The registry as the Worker sees it. Each function finds the shard, or asks every shard and merges their answers.
import type { Page } from "../answers.ts";
import type { Caller, Services } from "../services.ts";
import { compareText } from "../storage/compare-text.ts";
import * as registry from "./services.ts";

type Indexes = Pick<Services, "matchIndexAt" | "playerIndexAt">;

/** Sorts after every key of a match. */
const FIRST_PAGE = "~";

/** The shard with this player's ban and matches. */
export function indexOfPlayer(services: Indexes, player: string): Caller<registry.PlayerIndexService> {
  return services.playerIndexAt(registry.playerShardOf(player));
}

async function fromShards<Item>(count: number, ask: (shard: number) => Promise<Item[]>): Promise<Item[]> {
  return (await Promise.all(Array.from({ length: count }, (_, shard) => ask(shard)))).flat();
}

function pageOf<Item>(sorted: Item[], limit: number, cursorOf: (item: Item) => string): Page<Item> {
  return { items: sorted.slice(0, limit), cursor: sorted.length > limit ? cursorOf(sorted[limit - 1]!) : null };
}

/** A page of a game's live matches, newest first. */
export async function findMatches(
  services: Indexes,
  game: string,
  filter: registry.MatchFilter,
  cursor: string | null,
  limit: number,
): Promise<Page<registry.LiveMatch>> {
  const { sortKeyOf } = registry;
  const found = await fromShards(registry.MATCH_SHARDS, (shard) =>
    services.matchIndexAt(shard)((index) => index.findMatches(game, filter, cursor ?? FIRST_PAGE, limit + 1)),
  );
  found.sort((a, b) => (sortKeyOf(a) < sortKeyOf(b) ? 1 : -1));
  return pageOf(found, limit, sortKeyOf);
}

/** The totals of each game that has a live match. It costs a call to each shard, and one row there for each game. */
export async function matchTotals(services: Indexes): Promise<registry.GameTotals[]> {
  const parts = await fromShards(registry.MATCH_SHARDS, (shard) =>
    services.matchIndexAt(shard)((index) => index.matchTotals()),
  );
  return [...new Set(parts.map(({ game }) => game))].sort().map((game) => {
    const sum = (key: Exclude<keyof registry.GameTotals, "game">): number =>
      parts.reduce((total, part) => total + (part.game === game ? part[key] : 0), 0);
    return {
      game,
      matches: sum("matches"),
      playing: sum("playing"),
      players: sum("players"),
      spectators: sum("spectators"),
    };
  });
}

/** A page of the bans in force, in the order of the players' ids. */
export async function listBans(services: Indexes, cursor: string | null, limit: number): Promise<Page<registry.Ban>> {
  const found = await fromShards(registry.PLAYER_SHARDS, (shard) =>
    services.playerIndexAt(shard)((index) => index.listBans(cursor ?? "", limit + 1)),
  );
  found.sort((a, b) => compareText(a.player, b.player));
  return pageOf(found, limit, ({ player }) => player);
}
