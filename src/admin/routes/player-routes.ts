// The operator's routes for one player. An id may hold any character, so it is never part of a path.
import { createRoute } from "@hono/zod-openapi";
import { hostedGame } from "../../http/config.ts";
import { answers, body } from "../../http/describe.ts";
import { historyAnswer } from "../../http/schemas.ts";
import type { HistoryPage } from "../../matchmaking/answers.ts";
import { currentSeasonOf } from "../../matchmaking/queue-settings.ts";
import { indexOfPlayer, listBans } from "../../matchmaking/registry/queries.ts";
import { valueOf } from "../../matchmaking/rpc.ts";
import { DONE, DONE_ANSWER, FOR_OPERATORS, type RouteContext, audited } from "./route-context.ts";
import * as schemas from "./schemas.ts";

/** How many past matches, and how many live ones, a player's page starts with in each game. */
const FIRST_PAGE = 20;
const NEWEST = Number.MAX_SAFE_INTEGER;

const read = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/player",
  operationId: "adminPlayer",
  summary: "Read a player's ban, live matches, ratings and history",
  request: { query: schemas.playerQuery },
  responses: answers("All that is known of the player. It is empty for an unknown id.", schemas.playerAnswer),
});

const history = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/player/history",
  operationId: "adminHistory",
  summary: "List a player's matches in one game, newest first",
  request: { query: schemas.historyQuery },
  responses: answers("One page, and the player's standing.", historyAnswer),
});

const ban = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: "/v1/admin/player/ban",
  operationId: "adminBan",
  summary: "Ban a player from every game, and close their live seats",
  request: { body: body(schemas.banBody) },
  responses: DONE_ANSWER,
});

const unban = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: "/v1/admin/player/unban",
  operationId: "adminUnban",
  summary: "Lift a player's ban",
  request: { body: body(schemas.playerBody) },
  responses: DONE_ANSWER,
});

const forget = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: "/v1/admin/player/forget",
  operationId: "adminForget",
  summary: "Erase a player's data. It cannot be undone",
  request: { body: body(schemas.playerBody) },
  responses: DONE_ANSWER,
});

const bans = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/bans",
  operationId: "adminBans",
  summary: "List the bans in force",
  request: { query: schemas.bansQuery },
  responses: answers("One page.", schemas.bansAnswer),
});

export function addPlayerRoutes(context: RouteContext): void {
  const { api, config, operations } = context;
  const { services } = context.ports;

  async function seatsOf(player: string, game: string): Promise<schemas.PlayerAnswer["matches"]> {
    const call = indexOfPlayer(services, player);
    const { items } = valueOf(await call((index) => index.seatedMatches(player, game, NEWEST, FIRST_PAGE)));
    return items.map(({ code, phase, kind, queue, createdAtMs, seat, players }) => {
      const name = players.find((one) => one.seat === seat)?.name ?? "";
      return { game, code, phase, kind, queue, createdAtMs, name };
    });
  }

  /** The matches of every season, and the standing in the current one. */
  function historyOf(player: string, game: string, before: number, limit: number): Promise<HistoryPage> {
    const seasons = { matches: null, standing: currentSeasonOf(hostedGame(config, game)) };
    return services.ledgerAt(game)((ledger) => ledger.history(player, before, limit, seasons));
  }

  api.openapi(read, async (c) => {
    const { player } = c.req.valid("query");
    const names = [...config.games.keys()];
    const [ban, seats, games] = await Promise.all([
      indexOfPlayer(services, player)((index) => index.banOf(player)),
      Promise.all(names.map((game) => seatsOf(player, game))),
      Promise.all(names.map(async (game) => ({ game, ...(await historyOf(player, game, NEWEST, FIRST_PAGE)) }))),
    ]);
    return c.json({ ban, matches: seats.flat(), games }, 200);
  });

  api.openapi(history, async (c) => {
    const { player, game, cursor, limit } = c.req.valid("query");
    return c.json(await historyOf(player, game, Number(cursor ?? NEWEST), limit), 200);
  });

  api.openapi(ban, async (c) => {
    const { player, reason, untilMs } = c.req.valid("json");
    const until = new Date(untilMs ?? Number.NaN).toJSON() as string | null;
    const detail = [reason, until && `(until ${until})`].filter(Boolean).join(" ");
    await audited(context, c, { action: "ban", player, detail }, () => operations.ban(player, { reason, untilMs }));
    return c.json(DONE, 200);
  });

  api.openapi(unban, async (c) => {
    const { player } = c.req.valid("json");
    await audited(context, c, { action: "unban", player }, () => operations.unban(player));
    return c.json(DONE, 200);
  });

  api.openapi(forget, async (c) => {
    const { player } = c.req.valid("json");
    await audited(context, c, { action: "forget", player }, () => operations.forget(player));
    return c.json(DONE, 200);
  });

  api.openapi(bans, async (c) => {
    const { cursor = null, limit } = c.req.valid("query");
    return c.json(await listBans(services, cursor, limit), 200);
  });
}
