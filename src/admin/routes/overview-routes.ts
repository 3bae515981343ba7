// The operator's routes for the server as a whole: its games, graphs, errors and audit log.
import { createRoute } from "@hono/zod-openapi";
import { hostedGame } from "../../http/config.ts";
import { answers } from "../../http/describe.ts";
import { REGIONS, WORLD } from "../../matchmaking/regions.ts";
import { mergeGroups } from "../logs/error-groups.ts";
import { metricsOf } from "../metrics.ts";
import { askEveryShard, storeAt } from "../services.ts";
import { signalForms } from "../signal-forms.ts";
import { FOR_OPERATORS, type RouteContext, operatorOf } from "./route-context.ts";
import * as schemas from "./schemas.ts";

const setup = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/setup",
  operationId: "adminSetup",
  summary: "Check a credential, and list the games and their signals",
  responses: answers("The operator's name, and what the server hosts.", schemas.setupAnswer),
});

const metrics = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/metrics",
  operationId: "adminMetrics",
  summary: "Read players, matches, queue waits and estimated cost over time",
  request: { query: schemas.metricsQuery },
  responses: answers("One point for each step, oldest first.", schemas.metricsAnswer),
});

const errors = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/errors",
  operationId: "adminErrors",
  summary: "List recent rule errors and failing calls, grouped by kind",
  responses: answers("The groups, last seen first.", schemas.errorsAnswer),
});

const audit = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/v1/admin/audit",
  operationId: "adminAudit",
  summary: "List what operators have done, newest first",
  request: { query: schemas.auditQuery },
  responses: answers("One page.", schemas.auditAnswer),
});

export function addOverviewRoutes({ api, config, ports }: RouteContext): void {
  api.openapi(setup, (c) => {
    const games = Array.from(config.games, ([name, { rules }]) => ({
      name,
      mode: rules.game.mode,
      signals: signalForms(rules),
    }));
    return c.json({ operator: operatorOf(c), regions: [...REGIONS, WORLD], games }, 200);
  });

  api.openapi(metrics, async (c) => {
    const { game, range } = c.req.valid("query");
    if (game !== undefined) hostedGame(config, game);
    return c.json(await metricsOf(ports, range, game, Date.now()), 200);
  });

  api.openapi(errors, async (c) => {
    const groups = await askEveryShard(ports, (shard) => shard.errors());
    return c.json({ items: mergeGroups(groups.flat()) }, 200);
  });

  api.openapi(audit, async (c) => {
    const { cursor, limit, player } = c.req.valid("query");
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    return c.json(await storeAt(ports)((store) => store.auditPage(before, limit, player)), 200);
  });
}
