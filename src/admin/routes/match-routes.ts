// The operator's routes for finding a match, looking inside it and acting on it.
import { createRoute } from "@hono/zod-openapi";
import { fail } from "../../core/errors.ts";
import { hostedGame } from "../../http/config.ts";
import { REFUSED, answers, body } from "../../http/describe.ts";
import { matchParams } from "../../http/schemas.ts";
import { checkCode } from "../../matchmaking/codes.ts";
import { sortKeyOf } from "../../matchmaking/registry/services.ts";
import { valueOf } from "../../matchmaking/rpc.ts";
import { DONE, DONE_ANSWER, FOR_OPERATORS, type RouteContext, audited } from "./route-context.ts";
import * as schemas from "./schemas.ts";

/** The page asks every two seconds, so the state that it gets is bounded: a few hundred kilobytes at most. */
export const MAX_SHOWN_VALUES = 10_000;
const MATCH = "/v1/admin/games/{game}/matches/{code}";

const list = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/matches",
  operationId: "adminMatches",
  summary: "List the live matches of every game, region and kind, newest first",
  request: { query: schemas.matchesQuery },
  responses: answers("One page.", schemas.matchesAnswer),
});

const inspect = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: MATCH,
  operationId: "adminInspect",
  summary: "Read a match's roster, round trips and state, hidden fields included",
  request: { params: matchParams, query: schemas.inspectQuery },
  responses: answers("The match as it is now.", schemas.inspectionAnswer),
});

const kick = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: `${MATCH}/kick`,
  operationId: "adminKick",
  summary: "Remove a player from a match for good",
  request: { params: matchParams, body: body(schemas.kickBody) },
  responses: DONE_ANSWER,
});

const end = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: `${MATCH}/end`,
  operationId: "adminEnd",
  summary: "End a match, with nobody ranked",
  request: { params: matchParams, body: body(schemas.endBody) },
  responses: DONE_ANSWER,
});

const signal = createRoute({
  ...FOR_OPERATORS,
  method: "post",
  path: `${MATCH}/signal`,
  operationId: "adminSignal",
  summary: "Send a signal to a match's rules",
  request: { params: matchParams, body: body(schemas.signalBody) },
  responses: DONE_ANSWER,
});

const replay = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: `${MATCH}/replay`,
  operationId: "adminReplay",
  summary: "Download a match's replay so far",
  request: { params: matchParams, query: schemas.replayQuery },
  responses: {
    200: {
      description: "The replay.",
      content: { "application/octet-stream": { schema: { type: "string", format: "binary" } } },
    },
    default: REFUSED,
  },
});

export function addMatchRoutes(context: RouteContext): void {
  const { api, config, operations } = context;
  const { matchAt } = context.ports.services;

  function named({ game, code }: { game: string; code: string }): { game: string; code: string } {
    return { game: hostedGame(config, game).rules.game.name, code: checkCode(code) };
  }

  api.openapi(list, async (c) => {
    const { game: wanted, ...query } = c.req.valid("query");
    const pages = await Promise.all(
      (wanted === undefined ? [...config.games.keys()] : [wanted]).map(async (game) => {
        const { items, cursor } = await operations.matches(game, query);
        return { items: items.map((match) => ({ game, ...match })), cursor };
      }),
    );
    const found = pages.flatMap(({ items }) => items).sort((a, b) => (sortKeyOf(a) < sortKeyOf(b) ? 1 : -1));
    const items = found.slice(0, query.limit);
    const hasMore = found.length > items.length || pages.some(({ cursor }) => cursor !== null);
    return c.json({ items, cursor: hasMore ? sortKeyOf(items.at(-1)!) : null }, 200);
  });

  api.openapi(inspect, async (c) => {
    const { game, code } = named(c.req.valid("param"));
    const maxValues = c.req.valid("query").whole === "true" ? undefined : MAX_SHOWN_VALUES;
    const { roster, cuts = [], ...rest } = valueOf(await matchAt(game, code)((match) => match.inspect(maxValues)));
    return c.json({ ...rest, roster: [...roster], cuts: [...cuts] }, 200);
  });

  api.openapi(kick, async (c) => {
    const [{ game, code }, { player, reason }] = [named(c.req.valid("param")), c.req.valid("json")];
    await audited(context, c, { action: "kick", game, code, player, detail: reason }, () =>
      operations.match(game, code).kick(player, reason || undefined),
    );
    return c.json(DONE, 200);
  });

  api.openapi(end, async (c) => {
    const [{ game, code }, { reason }] = [named(c.req.valid("param")), c.req.valid("json")];
    await audited(context, c, { action: "end", game, code, detail: reason }, () =>
      operations.match(game, code).end(reason ? { reason } : {}),
    );
    return c.json(DONE, 200);
  });

  api.openapi(signal, async (c) => {
    const [{ game, code }, { name, payload }] = [named(c.req.valid("param")), c.req.valid("json")];
    const [id, detail] = [crypto.randomUUID(), `${name} ${JSON.stringify(payload)}`];
    await audited(context, c, { action: "signal", game, code, detail }, async () =>
      valueOf(await matchAt(game, code)((match) => match.signal(id, name, payload))),
    );
    return c.json(DONE, 200);
  });

  api.openapi(replay, async (c) => {
    const [{ game, code }, { matchId }] = [named(c.req.valid("param")), c.req.valid("query")];
    const call = matchAt(game, code);
    const stream = await audited(context, c, { action: "replay", game, code }, async () => {
      if (matchId !== undefined && valueOf(await call((match) => match.inspect(1))).matchId !== matchId)
        fail("not_found", "That match has deleted itself, and another has its code now.");
      return valueOf(await call((match) => match.replayForOperator()));
    });
    return c.body(stream, 200, {
      "Content-Type": "application/octet-stream",
      "Content-Disposition": `attachment; filename="${game}-${code}.replay"`,
    });
  });
}
