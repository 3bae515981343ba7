import { type OpenAPIHono, createRoute } from "@hono/zod-openapi";
import { fail } from "../core/errors.ts";
import { checkProperties } from "../matchmaking/queue-settings.ts";
import { WORLD } from "../matchmaking/regions.ts";
import { RegistryClient } from "../matchmaking/registry/registry-client.ts";
import { valueOf } from "../matchmaking/rpc.ts";
import { SIGNED_IN, answers, body } from "./describe.ts";
import type { HttpPorts } from "./ports.ts";
import { REAL_CLOCK } from "./real-clock.ts";
import type { RequestGuard } from "./request-guard.ts";
import * as schemas from "./schemas.ts";

const shared = {
  path: "/v1/games/{game}/queue",
  security: SIGNED_IN,
  responses: answers("Where the player stands.", schemas.queueAnswer),
} as const;

const enter = createRoute({
  ...shared,
  method: "put",
  operationId: "enterQueue",
  summary: "Enter a queue. Asking again for the same one keeps the player's place",
  request: { params: schemas.gameParams, body: body(schemas.queueBody) },
});

const status = createRoute({
  ...shared,
  method: "get",
  operationId: "queueStatus",
  summary: "Wait a few seconds for a match. A player who stops asking loses their place",
  request: { params: schemas.gameParams, query: schemas.queueQuery },
});

const cancel = createRoute({
  ...shared,
  method: "delete",
  operationId: "cancelQueue",
  summary: "Leave the queue. The answer is cancelled, or matched if it is too late",
  request: { params: schemas.gameParams, query: schemas.queueQuery },
});

export function addQueueRoutes(api: OpenAPIHono, guard: RequestGuard, ports: HttpPorts): void {
  const { lobbyAt, ledgerAt } = ports.services;

  api.openapi(enter, async (c) => {
    const asked = c.req.valid("json");
    const { player, name, data } = await guard.entrant(c, asked);
    const { rules, queues } = guard.game(c);
    const game = rules.game.name;
    const queue =
      (asked.queue === undefined ? [...queues.values()][0] : queues.get(asked.queue)) ??
      fail("unknown_queue", `${game} has no such queue. It has ${[...queues.keys()].join(", ") || "none"}.`);
    const properties = checkProperties(queue, asked.properties);
    const party = asked.party && asked.party.size > 1 ? asked.party : null;
    if (party && party.size > queue.sideSize)
      fail("bad_party", `A party in the queue "${queue.name}" has at most ${queue.sideSize} players.`);

    const registry = new RegistryClient(game, { clock: REAL_CLOCK, services: ports.services, log: console });
    const own = guard.region(c, asked.region);
    const [ban, skill, region] = await Promise.all([
      registry.check(player),
      ledgerAt(game)((ledger) => ledger.skillOf(player, queue.season)),
      party ? lobbyAt(game, WORLD)((lobby) => lobby.homeOfParty(party.key, own)) : own,
    ]);
    if (ban) fail(ban.code, ban.message);
    const request = { id: crypto.randomUUID(), player, name, queue: queue.name, properties, party, skill, region: own };
    const answer = await guard.askLobby(c, asked.region, (origin) => {
      const from = { isNearest: asked.region === undefined, edition: origin.edition, network: origin.network };
      return lobbyAt(game, region)((lobby) => lobby.enter({ ...request, ...from, data }, asked.requeue, origin));
    });
    return c.json({ region, ...answer }, 200);
  });

  api.openapi(status, async (c) => {
    const { region, id } = c.req.valid("query");
    const { id: player } = await guard.account(c);
    const call = lobbyAt(guard.game(c).rules.game.name, region);
    const answer = await guard.askLobby(c, undefined, (origin) =>
      call((lobby) => lobby.queueNews(player, true, id, origin)),
    );
    return c.json({ region, ...answer }, 200);
  });

  api.openapi(cancel, async (c) => {
    const { region, id } = c.req.valid("query");
    const { id: player } = await guard.account(c);
    return c.json(
      { region, ...valueOf(await lobbyAt(guard.game(c).rules.game.name, region)((lobby) => lobby.cancel(player, id))) },
      200,
    );
  });
}
