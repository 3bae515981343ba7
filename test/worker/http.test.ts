import { SignJWT } from "jose";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { createClient } from "../../client/index.ts";
import { duel, four, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const server = hosted();
const { http, guest, guests, control, keep } = server;
const refusal = (status: number, code: string, message = "") => ({
  status,
  body: { error: { code, message: expect.stringContaining(message) } },
});
const create = async (game: string, body = {}, token?: string) =>
  (await http("POST", `/v1/games/${game}/matches`, token ?? (await guest()), body)).body;

function accountToken(sub: string, expires = "1h", secret = "a secret for the tests' own accounts") {
  const claims = new SignJWT({ name: `Account ${sub}` }).setSubject(sub).setExpirationTime(expires);
  return claims.setProtectedHeader({ alg: "HS256" }).sign(new TextEncoder().encode(secret));
}

/** The status with which an upgrade is answered. */
function upgrade(path: string, origin: string) {
  const socket = new WebSocket(server.url.replace("http", "ws") + path, { origin });
  return new Promise((resolve) => {
    socket.on("open", () => resolve(101));
    socket.on("unexpected-response", (_, response) => resolve(response.statusCode));
    socket.on("error", () => {});
  }).finally(() => socket.terminate());
}

test("health answers, and the author's own routes are left alone", async () => {
  expect(await http("GET", "/health")).toMatchObject({ status: 200, body: { ok: true } });
  const own = await http("GET", "/v1/own");
  expect([own.body, own.headers.get("access-control-allow-origin")]).toEqual(["the author's own", null]);
});

test("50 simultaneous joins for 4 seats admit exactly 4, and the others hear that it is full", async () => {
  const tokens = await guests(50);
  const { code } = await create("four", {}, tokens[0]);
  const answers = await Promise.all(
    tokens.map((token) => http("POST", `/v1/games/four/matches/${code}/join`, token, {})),
  );
  const seated = answers.filter(({ status }) => status === 200);
  expect(seated.map(({ body }) => body.seat).sort((a, b) => a - b)).toEqual([0, 1, 2, 3]);
  expect(answers.filter(({ status }) => status !== 200)).toMatchObject(Array(46).fill(refusal(409, "full")));
});

test("200 players behind one address quickPlay at once, into exactly 25 matches of 8", async () => {
  const tokens = await guests(200);
  const answers = await Promise.all(
    tokens.map((token) => http("POST", "/v1/games/walk/quick-play", token, { region: "oc" })),
  );
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
  expect(new Set(answers.map(({ body }) => body.code)).size).toBe(25);
  expect(new Set(answers.map(({ body }) => `${body.code} ${body.seat}`)).size).toBe(200);
  expect(await control("firstHint", `walk/${answers[0]!.body.code}`)).toBe("oc");
});

test("quickPlay fills a public match with the wanted options, and gives a second tap the same seat", async () => {
  const region = "afr";
  await create("four", { region });
  const sand = await create("four", { region, public: true, options: { map: "sand" } });
  const [ada, bo] = await guests(2);
  const play = async (token?: string, options = {}) =>
    (await http("POST", "/v1/games/four/quick-play", token, { region, options })).body;
  const [first, second] = await Promise.all([play(ada), play(ada)]);
  expect(first).toMatchObject({ code: sand.code, seat: 1 });
  expect([second, await play(ada)]).toEqual([first, first]);
  expect(await play(bo, { map: "ice" })).toMatchObject({ seat: 0 });
});

test("public matches are listed in pages, with filters", async () => {
  const region = "me";
  const made = [];
  for (const laps of [1, 2, 2, 2, 5])
    made.push(await create("four", { region, public: true, name: "Ada", options: { laps } }));
  await create("four", { region, options: { laps: 2 } });
  const client = createClient(server.url, { region });
  const first = await client.list(four, { options: { laps: 2 }, open: true, limit: 2 });
  const rest = await client.list(four, { options: { laps: 2 }, cursor: first.cursor });
  expect([...first.items, ...rest.items].map(({ code }) => code)).toEqual(
    made
      .slice(1, 4)
      .map(({ code }) => String(code))
      .sort(),
  );
  expect(rest).toEqual({
    items: [
      {
        code: expect.any(String),
        phase: "waiting",
        players: 1,
        openSeats: 3,
        hostName: "Ada",
        options: { map: "ice", laps: 2 },
      },
    ],
    cursor: null,
  });
  expect((await client.list(four, { open: false })).items).toEqual([]);
  expect((await client.list(four, { phase: "playing" })).items).toEqual([]);
});

test("an unknown code says so and stores nothing", async () => {
  const token = await guest();
  expect(await http("POST", "/v1/games/four/matches/ZZZZZZ/join", token, {})).toMatchObject(
    refusal(404, "not_found", "no match with that code"),
  );
  expect(await http("POST", "/v1/games/four/matches/ZZ/watch", token, {})).toMatchObject(
    refusal(404, "not_found", "6 letters and digits"),
  );
  expect(await server.object("Match", "four/ZZZZZZ").call("inspect")).toEqual({ rows: {}, alarm: null, sockets: 0 });
});

test.each([
  ["POST", "/v1/games/nope/quick-play", {}, refusal(404, "unknown_game", "walk")],
  ["POST", "/v1/games/walk/matches", { options: { laps: 10 } }, refusal(400, "bad_options", "options.laps is 10")],
  ["POST", "/v1/games/walk/quick-play", { options: { lap: 1 } }, refusal(400, "bad_options", '"lap"')],
  ["POST", "/v1/games/walk/matches", '{"options":{"map":{"a":1}}}', refusal(400, "bad_options", "options.map")],
  ["POST", "/v1/games/walk/matches", { public: "yes" }, refusal(400, "bad_request", "public")],
  ["POST", "/v1/games/walk/matches", { laps: 3 }, refusal(400, "bad_request", '"laps"')],
  ["POST", "/v1/games/walk/quick-play", { public: false }, refusal(400, "bad_request", '"public"')],
  ["POST", "/v1/games/walk/matches", "{oops", refusal(400, "bad_request", "JSON")],
  ["POST", "/v1/games/walk/matches", "null", refusal(400, "bad_request", "The body")],
  ["POST", "/v1/games/walk/matches", { name: "x".repeat(20_000) }, refusal(413, "too_large", "16384")],
  ["POST", "/v1/games/squad/matches", { team: "green" }, refusal(400, "bad_team", "red, blue")],
  ["PUT", "/v1/games/duel/queue", { queue: "nope" }, refusal(404, "unknown_queue", "ranked")],
  ["PUT", "/v1/games/duel/queue", { queue: "maps" }, refusal(400, "bad_properties", '["ice","sand"]')],
  ["PUT", "/v1/games/squad/queue", { party: { key: "k", size: 3 } }, refusal(400, "bad_party", "at most 2")],
  ["GET", "/v1/games/walk/matches?limit=0", undefined, refusal(400, "bad_request", "limit")],
  ["GET", "/v1/games/walk/matches?options=%7B", undefined, refusal(400, "bad_request", "options")],
  ["GET", "/v1/games/walk/leaderboard?cursor=x", undefined, refusal(400, "bad_request", "cursor")],
  ["GET", "/v1/games/walk/matches/AAAAAA/socket", undefined, refusal(426, "upgrade_required")],
  ["GET", "/deep/prefix/v1/games/walk/nothing", undefined, refusal(404, "not_found")],
])(
  "%s %s with bad input (case %#) gets the one error shape, readable from another origin",
  async (method, path, body, expected) => {
    const answer = await http(method, path, await guest(), body, { origin: "https://elsewhere.example" });
    expect(answer).toMatchObject(expected);
    expect(answer.headers.get("access-control-allow-origin")).toBe("*");
  },
);

test("the OpenAPI document describes every route, under the prefix where it is mounted", async () => {
  const { body } = await http("GET", "/deep/prefix/v1/openapi.json");
  const operations = Object.values(body.paths).flatMap((path) =>
    Object.values(path as object).map((one) => String(one.operationId)),
  );
  expect(operations.sort().join(" ")).toBe(
    "cancelQueue create enterQueue findCode guest health history iceServers join leaderboard list queueStatus quickPlay rematch replay seats socket watch",
  );
  expect(body.servers).toEqual([{ url: `${server.url}/deep/prefix` }]);
  expect(body.components.schemas.Pass.required).toEqual(["code", "seat", "token"]);
});

test.each([undefined, "apac"] as const)(
  "a new match has a location hint only if a region was named (%s)",
  async (region) => {
    const client = () => createClient(server.url, { region });
    const made = await keep(client().create(walk));
    await made.command("win");
    await eventually(() => expect(made.status).toBe("ended"));
    const joins = [made.rematch(), client().quickPlay(walk, { options: { laps: 9 } })];
    const [queued] = await Promise.all([keep(client().queue(duel)), keep(client().queue(duel))]);
    const names = [made, ...(await Promise.all(joins.map(keep)))].map(({ code }) => `walk/${code}`);
    for (const name of [...names, `duel/${queued.code}`]) expect(await control("firstHint", name)).toBe(region);
  },
);

test("a preflight passes, and other origins are refused, the upgrade included", async () => {
  const { code } = await create("walk");
  const preflight = (origin: string) =>
    http("OPTIONS", "/strict/v1/games/walk/queue", undefined, undefined, {
      origin,
      "access-control-request-method": "PUT",
      "access-control-request-headers": "authorization,content-type",
    });
  const allowed = await preflight("https://game.example");
  expect(Object.fromEntries(allowed.headers)).toMatchObject({
    "access-control-allow-origin": "https://game.example",
    "access-control-allow-headers": "authorization,content-type",
    "access-control-allow-methods": expect.stringContaining("PUT"),
  });
  const refused = await preflight("https://game.example.evil.example");
  expect(refused).toMatchObject(refusal(403, "bad_origin"));
  expect(refused.headers.get("access-control-allow-origin")).toBeNull();
  const socket = `/strict/v1/games/walk/matches/${code}/socket`;
  const origins = ["https://game.example", server.url, "https://evil.example"];
  expect(await Promise.all(origins.map((origin) => upgrade(socket, origin)))).toEqual([101, 101, 403]);
});

test("authenticate admits the author's accounts, under their own names, and nobody else", async () => {
  const token = await accountToken("7");
  const match = await keep(createClient(`${server.url}/strict`, { token: () => token, name: "Impostor" }).create(walk));
  expect(match.roster[0]!.name).toBe("Account 7");
  const bad = [
    await accountToken("7", "-1h"),
    await accountToken("7", "1h", "another secret, as long as the real one"),
    await guest(),
  ];
  for (const other of bad)
    expect(await http("GET", "/strict/v1/games/walk/history", other)).toMatchObject(refusal(401, "unauthorized"));
  await expect(createClient(`${server.url}/strict`).create(walk)).rejects.toMatchObject({
    code: "unauthorized",
    message: expect.stringContaining("no guests"),
  });
  await eventually(() => expect(server.workerd.logs.join()).toContain("JWTExpired"));
  for (const secret of [token, ...bad]) expect(server.workerd.logs.join()).not.toContain(secret);
});

test("rates are limited by address, by player and for new matches, with Retry-After", async () => {
  const limited = async (count: number, send: (index: number) => ReturnType<typeof http>) => {
    const answers = await Promise.all(Array.from({ length: count }, (_, index) => send(index)));
    return answers.filter(({ status }) => status === 429).map(({ headers }) => Number(headers.get("retry-after")) > 0);
  };
  const tokens = await Promise.all(["a", "b", "c", "d", "e"].map((sub) => accountToken(sub)));
  expect(await limited(4, () => http("POST", "/tight/v1/guests"))).toEqual([true]);
  expect(await limited(7, () => http("GET", "/strict/v1/games/walk/history", tokens[4]))).toEqual([true, true]);
  await control("skip", 60_000);
  expect(await limited(3, (index) => http("POST", "/strict/v1/games/walk/matches", tokens[index], {}))).toEqual([true]);
});

test("a guest's token is renewed by use, and refused when forged or expired", async () => {
  const playerOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1]!, "base64url").toString()).sub;
  const history = (token?: string) => http("GET", "/v1/games/walk/history", token);
  const [token, other] = (await guests(2)) as [string, string];
  const [head, , signature] = token.split(".");
  const unsigned = `guest:${Buffer.from('{"alg":"none"}').toString("base64url")}.${token.split(".")[1]}.`;
  for (const forged of [
    undefined,
    `${head}.${other.split(".")[1]}.${signature}`,
    unsigned,
    `guest:${playerOf(token)}`,
  ]) {
    expect(await history(forged)).toMatchObject(refusal(401, "unauthorized"));
  }
  await control("skip", 200 * 86_400_000);
  const renewed = (await http("POST", "/v1/guests", token)).body.token;
  await control("skip", 200 * 86_400_000);
  expect([(await history(token)).status, (await history(renewed)).status]).toEqual([401, 200]);
  expect(playerOf(renewed)).toBe(playerOf(token));
  expect(playerOf((await http("POST", "/v1/guests", token)).body.token)).not.toBe(playerOf(token));
});
