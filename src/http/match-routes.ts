// The routes that make, list and enter matches. The queue's routes are in queue-routes.ts.
import { type OpenAPIHono, createRoute, z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { fail } from "../core/errors.ts";
import type { Pass } from "../core/protocol/messages.ts";
import { checkCode, newCode } from "../matchmaking/codes.ts";
import { wantedOptions, wholeOptions } from "../matchmaking/game-options.ts";
import type { Admission, Admitted, NewMatch } from "../matchmaking/match-service.ts";
import type { Region } from "../matchmaking/regions.ts";
import { valueOf } from "../matchmaking/rpc.ts";
import type { Caller } from "../matchmaking/services.ts";
import { REFUSED, SIGNED_IN, answers, body } from "./describe.ts";
import type { HttpMatchService, HttpPorts } from "./ports.ts";
import { type RequestGuard, isUpgrade } from "./request-guard.ts";
import * as schemas from "./schemas.ts";

const GAME = "/v1/games/{game}";
const MATCH = `${GAME}/matches/{code}` as const;
const passResponses = answers("A pass for the match's socket.", schemas.pass);

const quickPlay = createRoute({
  method: "post",
  path: `${GAME}/quick-play`,
  operationId: "quickPlay",
  summary: "Take a seat in an open public match, or in a new one",
  security: SIGNED_IN,
  request: { params: schemas.gameParams, body: body(schemas.quickPlayBody) },
  responses: passResponses,
});

const create = createRoute({
  method: "post",
  path: `${GAME}/matches`,
  operationId: "create",
  summary: "Make a match and host it, from its first seat or as a shared screen",
  security: SIGNED_IN,
  request: { params: schemas.gameParams, body: body(schemas.createBody) },
  responses: passResponses,
});

const list = createRoute({
  method: "get",
  path: `${GAME}/matches`,
  operationId: "list",
  summary: "List a region's public matches",
  request: { params: schemas.gameParams, query: schemas.listQuery },
  responses: answers("One page, in the order of the codes.", schemas.listAnswer),
});

const join = createRoute({
  method: "post",
  path: `${MATCH}/join`,
  operationId: "join",
  summary: "Take a seat, or return to the one that this player holds",
  security: SIGNED_IN,
  request: { params: schemas.matchParams, body: body(schemas.joinBody) },
  responses: passResponses,
});

const watch = createRoute({
  method: "post",
  path: `${MATCH}/watch`,
  operationId: "watch",
  summary: "Spectate, or return as the match's shared screen",
  security: SIGNED_IN,
  request: { params: schemas.matchParams, body: body(schemas.playerBody) },
  responses: passResponses,
});

const rematch = createRoute({
  method: "post",
  path: `${MATCH}/rematch`,
  operationId: "rematch",
  summary: "Take a seat in an ended match's successor, or as a spectator watch it",
  security: SIGNED_IN,
  request: { params: schemas.matchParams, body: body(schemas.playerBody) },
  responses: passResponses,
});

const replay = createRoute({
  method: "get",
  path: `${MATCH}/replay`,
  operationId: "replay",
  summary: "Download the replay of an ended match that this player took part in",
  security: SIGNED_IN,
  request: { params: schemas.matchParams, query: schemas.replayQuery },
  responses: {
    200: {
      description: "The replay.",
      content: { "application/octet-stream": { schema: z.string().openapi({ format: "binary" }) } },
    },
    default: REFUSED,
  },
});

const socket = createRoute({
  method: "get",
  path: `${MATCH}/socket`,
  operationId: "socket",
  summary: "Open the match's WebSocket",
  request: { params: schemas.matchParams },
  responses: { 101: { description: "The first binary message must carry a pass's token." }, default: REFUSED },
});

const findCode = createRoute({
  method: "get",
  path: "/v1/codes/{code}",
  operationId: "findCode",
  summary: "Find which game has a match with this code",
  request: { params: schemas.codeParams },
  responses: answers("The game's name, and the code in its normal form.", schemas.codeAnswer),
});

const codeOf = (c: Context): string => checkCode(c.req.param("code"));
const passOf = (code: string, answer: Admitted): Pass => ({ code, ...valueOf(answer)[0]! });

export function addMatchRoutes(
  api: OpenAPIHono,
  guard: RequestGuard,
  ports: HttpPorts,
  games: readonly string[],
): void {
  const { matchAt, lobbyAt } = ports.services;
  const nameOf = (c: Context): string => guard.game(c).rules.game.name;
  const matchOf = (c: Context): Caller<HttpMatchService> => matchAt(nameOf(c), codeOf(c));

  /** Only a region that the client named is a hint. With none, a new match is made near this Worker, which is nearer. */
  function admit(c: Context, code: string, admission: Admission, hint?: Region): Promise<Admitted> {
    const { edition } = guard.game(c);
    return matchAt(nameOf(c), code, hint)((match) => match.admit({ ...admission, edition }));
  }

  /** A rematch counts as a new match for the one whose request makes it. The others enter whatever their allowance. */
  async function admitToRematch(c: Context, admission: Admission, next: NewMatch, hint?: Region): Promise<Admitted> {
    const refusal = guard.createRefusal(c);
    const answer = await admit(c, next.code, { ...admission, create: refusal ? undefined : next }, hint);
    if (refusal && answer.refusal?.code === "not_found") throw refusal;
    if (answer.made) guard.noteCreate(c);
    return answer;
  }

  async function spectate(c: Context, code: string, player: string): Promise<Pass> {
    const { edition } = guard.game(c);
    return { code, ...valueOf(await matchAt(nameOf(c), code)((match) => match.watch(player, edition))) };
  }

  api.openapi(quickPlay, async (c) => {
    const asked = c.req.valid("json");
    const entrant = await guard.entrant(c, asked);
    const wanted = wantedOptions(guard.game(c).rules.game, asked.options);
    const call = lobbyAt(nameOf(c), guard.region(c, asked.region));
    const pass = await guard.askLobby(c, asked.region, (origin) =>
      call((lobby) => lobby.quickPlay(entrant, wanted, origin)),
    );
    return c.json(pass, 200);
  });

  api.openapi(create, async (c) => {
    const asked = c.req.valid("json");
    const entrant = await guard.entrant(c, asked);
    const { player } = entrant;
    if (!asked.seat && asked.team !== undefined) fail("bad_team", "A shared screen has no seat, and so no team.");
    const options = wholeOptions(guard.game(c).rules.game, asked.options);
    guard.countCreate(c);
    const [game, region] = [nameOf(c), guard.region(c, asked.region)];
    const start = asked.start && { start: asked.start };
    for (;;) {
      const code = newCode(ports.entropy);
      const made = {
        game,
        id: crypto.randomUUID(),
        code,
        options,
        public: asked.public,
        region,
        queue: null,
        ...start,
      };
      const admission = asked.seat
        ? { entrants: [entrant], create: made }
        : { entrants: [], create: { ...made, screen: player }, creator: player };
      const answer = await admit(c, code, { ...admission, by: "code" }, asked.region);
      if (answer.refusal?.code === "code_taken") continue;
      valueOf(answer);
      const pass = asked.seat ? passOf(code, answer) : await spectate(c, code, player);
      // List the match now, so that its creator sees it at once. The match's own update reaches the Lobby later.
      if (made.public) await lobbyAt(game, region)((lobby) => lobby.hear(answer.listing!, true));
      return c.json(pass, 200);
    }
  });

  api.openapi(list, async (c) => {
    const { region, cursor, limit, phase, open, options = {} } = c.req.valid("query");
    const { rules, edition } = guard.game(c);
    const filter = { phase, open: open && open === "true", options: wantedOptions(rules.game, options), edition };
    return c.json(await lobbyAt(nameOf(c), guard.region(c, region))((lobby) => lobby.list(filter, cursor, limit)), 200);
  });

  api.openapi(findCode, async (c) => {
    const code = codeOf(c);
    // Each game that is asked counts as a request, so this is no faster a way to guess codes than `join`.
    for (let extra = 1; extra < games.length; extra++) guard.countRequest(c);
    const asked = await Promise.all(
      games.map(async (game) => ({ game, answer: await matchAt(game, code)((match) => match.summary()) })),
    );
    const known = asked.filter(({ answer }) => answer.refusal?.code !== "not_found");
    // Two games may have drawn the same code. A live match is the likelier one to be meant.
    const { game, answer } =
      known.find((one) => !one.answer.refusal && valueOf(one.answer).phase !== "ended") ?? known[0] ?? asked[0]!;
    valueOf(answer);
    return c.json({ game, code }, 200);
  });

  api.openapi(join, async (c) => {
    const entrants = [await guard.entrant(c, c.req.valid("json"))];
    return c.json(passOf(codeOf(c), await admit(c, codeOf(c), { entrants, by: "code" })), 200);
  });

  api.openapi(watch, async (c) => {
    const { player } = await guard.entrant(c, c.req.valid("json"));
    return c.json(await spectate(c, codeOf(c), player), 200);
  });

  api.openapi(rematch, async (c) => {
    const asked = c.req.valid("json");
    const { player, data } = await guard.entrant(c, asked);
    const next = valueOf(await matchOf(c)((match) => match.rematch(player, true)));
    const { code } = next.create;
    // A spectator's admission has no entrants. It only makes the successor, in case no player has asked yet.
    const entrants = next.entrant ? [{ ...next.entrant, data }] : [];
    const answer = await admitToRematch(c, { entrants, creator: player, by: "code" }, next.create, asked.region);
    const pass = passOf(code, answer);
    if (!next.entrant) return c.json(await spectate(c, code, player), 200);
    // The seat does not depend on this. A Lobby that misses it asks the ended match for its successor.
    await lobbyAt(
      nameOf(c),
      guard.region(c, asked.region),
    )((lobby) => lobby.followRematch(player, codeOf(c), code)).catch((error: unknown) =>
      console.warn(`${nameOf(c)}: a Lobby could not be told of the rematch ${code}.`, error),
    );
    return c.json(pass, 200);
  });

  api.openapi(replay, async (c) => {
    const { id } = await guard.account(c);
    const version = (c.req.valid("query").format ?? 1) < 2 ? 1 : 2;
    return c.body(valueOf(await matchOf(c)((match) => match.replay(id, version))), 200, {
      "Content-Type": "application/octet-stream",
      "Content-Disposition": `attachment; filename="${nameOf(c)}-${codeOf(c)}.replay"`,
    });
  });

  api.openapi(socket, (c) => {
    if (!isUpgrade(c)) fail("upgrade_required", "This address is a WebSocket.");
    return matchOf(c)((match) => match.fetch(new Request(c.req.url, { headers: { upgrade: "websocket" } })));
  });
}
