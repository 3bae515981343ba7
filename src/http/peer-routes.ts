// The route that gives a page the STUN and TURN servers for its direct links.
import { type OpenAPIHono, createRoute } from "@hono/zod-openapi";
import { fail } from "../core/errors.ts";
import { isCarriable } from "../core/game/rules.ts";
import { checkCode } from "../matchmaking/codes.ts";
import { valueOf } from "../matchmaking/rpc.ts";
import { SIGNED_IN, answers } from "./describe.ts";
import type { IceServerSource } from "./ice-servers.ts";
import type { HttpPorts } from "./ports.ts";
import type { RequestGuard } from "./request-guard.ts";
import * as schemas from "./schemas.ts";

// It is not a key on a pass, because no join should wait for a TURN provider, and a match can outlast a credential.
const iceServers = createRoute({
  method: "post",
  path: "/v1/games/{game}/matches/{code}/ice-servers",
  operationId: "iceServers",
  summary: "Get STUN and TURN servers, as a player or a spectator of a match that has direct links",
  security: SIGNED_IN,
  request: { params: schemas.matchParams },
  responses: answers("The servers, as RTCPeerConnection takes them.", schemas.iceServersAnswer),
});

export function addPeerRoutes(api: OpenAPIHono, guard: RequestGuard, ports: HttpPorts, source: IceServerSource): void {
  api.openapi(iceServers, async (c) => {
    const { id } = await guard.account(c);
    const { rules } = guard.game(c);
    const { game } = rules;
    if (!isCarriable(rules)) fail("forbidden", `${game.name} runs only on the edge, so it needs no ICE servers.`);
    guard.countIceRequest(id);
    const call = ports.services.matchAt(game.name, checkCode(c.req.param("code")));
    if (!valueOf(await call((match) => match.statusOf(id))).isOpen)
      fail("forbidden", "ICE servers are only for those who are in this match. Join or watch it first.");
    return c.json({ iceServers: [...(await source(c.env))] }, 200);
  });
}
