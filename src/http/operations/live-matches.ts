// `server.matches`: an operator's list of a game's live matches.
import { fail } from "../../core/errors.ts";
import { refuseUnknownSettings } from "../../core/game/unknown-settings.ts";
import type { Page } from "../../matchmaking/answers.ts";
import { REGIONS, WORLD } from "../../matchmaking/regions.ts";
import { findMatches } from "../../matchmaking/registry/queries.ts";
import { type LiveMatch, type MatchFilter, SORT_KEY } from "../../matchmaking/registry/services.ts";
import type { HttpPorts } from "../ports.ts";

const DEFAULT_LIMIT = 50;
/** Each shard answers with up to a page. */
const MAX_LIMIT = 1000;
/** Longer than any code or name. */
const MAX_SEARCH_LENGTH = 200;
const CHOICES = {
  phase: ["waiting", "playing"],
  kind: ["public", "private", "queue"],
  region: [...REGIONS, WORLD],
} as const satisfies Record<string, readonly string[]>;

export interface MatchQuery extends MatchFilter {
  /** From the page before. */
  readonly cursor?: string | null | undefined;
  /** From 1 to 1,000. Default 50. */
  readonly limit?: number | undefined;
}

function need(holds: boolean, problem: string): void {
  if (!holds) fail("bad_value", `server.matches: ${problem}.`);
}

export function liveMatches({ services }: HttpPorts, game: string, query: MatchQuery): Promise<Page<LiveMatch>> {
  need(typeof query === "object" && query !== null, "the second argument must be an object, such as { phase }");
  const keys = [...Object.keys(CHOICES), "search", "cursor", "limit"];
  refuseUnknownSettings("bad_value", query, keys, (key) => `server.matches has no "${key}"`);
  const { cursor, limit = DEFAULT_LIMIT, ...filter } = query;
  for (const [key, choices] of Object.entries<readonly unknown[]>(CHOICES)) {
    const given = filter[key as keyof typeof CHOICES];
    need(given === undefined || choices.includes(given), `${key} must be one of ${choices.join(", ")}`);
  }
  const { search = "" } = filter;
  need(
    typeof search === "string" && search.length <= MAX_SEARCH_LENGTH,
    `search must be a string of up to ${MAX_SEARCH_LENGTH} characters`,
  );
  need(
    Number.isInteger(limit) && limit >= 1 && limit <= MAX_LIMIT,
    `limit must be a whole number from 1 to ${MAX_LIMIT}`,
  );
  need(!cursor || SORT_KEY.test(cursor), "cursor must come from an earlier page");
  return findMatches(services, game, filter, cursor || null, limit);
}
