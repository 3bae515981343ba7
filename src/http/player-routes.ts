// The routes for guest tokens, the leaderboard and a player's history and live matches.
import { type OpenAPIHono, createRoute } from "@hono/zod-openapi";
import { currentSeasonOf } from "../matchmaking/queue-settings.ts";
import { indexOfPlayer } from "../matchmaking/registry/queries.ts";
import { valueOf } from "../matchmaking/rpc.ts";
import { SIGNED_IN, answers } from "./describe.ts";
import type { HttpPorts } from "./ports.ts";
import type { RequestGuard } from "./request-guard.ts";
import * as schemas from "./schemas.ts";

const guest = createRoute({
  method: "post",
  path: "/v1/guests",
  operationId: "guest",
  summary: "Become a guest. With a valid guest's token, renew it",
  security: [{}, ...SIGNED_IN],
  responses: answers("A bearer token.", schemas.guestAnswer),
});

const leaderboard = createRoute({
  method: "get",
  path: "/v1/games/{game}/leaderboard",
  operationId: "leaderboard",
  summary: "List the rated players, best first. By default, those of the current season",
  request: { params: schemas.gameParams, query: schemas.seasonQuery },
  responses: answers("One page.", schemas.leaderboardAnswer),
});

const history = createRoute({
  method: "get",
  path: "/v1/games/{game}/history",
  operationId: "history",
  summary: "List this player's matches, newest first. By default, those of every season",
  security: SIGNED_IN,
  request: { params: schemas.gameParams, query: schemas.seasonQuery },
  responses: answers("One page, and the player's standing.", schemas.historyAnswer),
});

const seats = createRoute({
  method: "get",
  path: "/v1/games/{game}/seats",
  operationId: "seats",
  summary: "List the live matches in which this player holds a seat",
  security: SIGNED_IN,
  request: { params: schemas.gameParams, query: schemas.seatsQuery },
  responses: answers("One page, last joined first.", schemas.seatsAnswer),
});

export function addPlayerRoutes(api: OpenAPIHono, guard: RequestGuard, ports: HttpPorts): void {
  const { ledgerAt } = ports.services;

  api.openapi(guest, async (c) => c.json({ token: await guard.identities.issueGuest(c) }, 200));

  api.openapi(leaderboard, async (c) => {
    const { cursor, limit, season = currentSeasonOf(guard.game(c)) } = c.req.valid("query");
    return c.json(
      await ledgerAt(guard.game(c).rules.game.name)((ledger) => ledger.leaderboard(Number(cursor ?? 0), limit, season)),
      200,
    );
  });

  api.openapi(seats, async (c) => {
    const { cursor, limit } = c.req.valid("query");
    const game = guard.game(c).rules.game.name;
    const { id } = await guard.account(c);
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    const page = await indexOfPlayer(ports.services, id)((index) => index.seatedMatches(id, game, before, limit));
    return c.json(valueOf(page), 200);
  });

  api.openapi(history, async (c) => {
    const { cursor, limit, season } = c.req.valid("query");
    const { id } = await guard.account(c);
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    const seasons = { matches: season ?? null, standing: season ?? currentSeasonOf(guard.game(c)) };
    return c.json(
      await ledgerAt(guard.game(c).rules.game.name)((ledger) => ledger.history(id, before, limit, seasons)),
      200,
    );
  });
}
