import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { createClient } from "edgetick/client";
import { build } from "esbuild";
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { configure } from "../../src/http/config.ts";
import { blockWith, projectOf } from "../docs/pages.ts";
import { hosted } from "../worker/hosted.ts";
import { game, onEdge, onPlayer } from "./games.ts";

const STUN = { urls: ["stun:stun.example:3478", "stun:[2001:db8::1]"] };
const TURN = { urls: "turns:turn.example:443?transport=tcp", username: "ada", credential: "hunter2" };
const sourceOf = (iceServers) => configure({ games: [onPlayer], iceServers }, () => 0).iceServers;

describe("the setting", () => {
  afterEach(() => void vi.useRealTimers().restoreAllMocks());

  test("gives none by default, a list as it is, and a function's result without other keys", async () => {
    expect(await sourceOf(undefined)({})).toEqual([]);
    expect(await sourceOf([STUN, TURN])({})).toEqual([STUN, TURN]);
    expect(await sourceOf((env) => [{ ...TURN, ...env }])({ credential: "new", key: 1 })).toEqual([
      { ...TURN, credential: "new" },
    ]);
  });

  test.each([
    ["stun:stun.example", "iceServers must be a list, or a function of env"],
    [null, "iceServers must be a list, or a function of env"],
    [["stun:stun.example"], "iceServers[0] must be an object"],
    [[STUN, { url: "stun:stun.example" }], 'iceServers[1] has no "url"'],
    [[{}], "iceServers[0].urls must be a URL"],
    [[{ urls: [] }], "iceServers[0].urls must be a URL"],
    [[{ urls: "https://stun.example" }], "iceServers[0].urls must be a URL"],
    [[{ urls: "stun://stun.example" }], "iceServers[0].urls must be a URL"],
    [[{ urls: "stun:stun.example:70000" }], "iceServers[0].urls must be a URL"],
    [[{ urls: "stun:stun.example?transport=udp" }], "iceServers[0].urls must be a URL"],
    [[{ ...TURN, credential: undefined }], "iceServers[0] is a TURN server, and needs a credential"],
    [[{ ...TURN, username: 7 }], "iceServers[0].username must be a string"],
    [Array(17).fill(STUN), "iceServers has over 32 URLs"],
  ])("a wrong one (case %#) is refused by name", (iceServers, message) => {
    expect(() => sourceOf(iceServers)).toThrow(message);
  });

  test.each([
    [() => Promise.reject(new Error("No key.")), "No key."],
    [() => JSON.parse(""), "JSON"],
    [() => new Promise(() => {}), "It took over 5000 ms."],
    [async () => ({ iceServers: [TURN] }), "Its result must be a list."],
    [async () => [{ ...TURN, username: "" }], "Its result[0] is a TURN server, and needs a username."],
  ])("a function that fails (case %#) is logged, and the page is told only to try again", async (given, logged) => {
    vi.useFakeTimers();
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    const failure = sourceOf(given)({}).catch((error) => error);
    await vi.runAllTimersAsync();
    expect(await failure).toMatchObject({ code: "busy", message: expect.not.stringContaining(logged) });
    expect(log.mock.calls).toEqual([[expect.stringContaining(logged)]]);
  });
});

describe("the recipe for Cloudflare's TURN, against a stand-in", async () => {
  const requests = [];
  let behaviour: "answer" | "refuse" | "hang";
  const standIn = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, authorization: headers.authorization, body: await json(request) });
    if (behaviour === "hang") return;
    response.writeHead(behaviour === "answer" ? 201 : 401, { "content-type": "application/json" });
    response.end(JSON.stringify({ iceServers: [STUN, { ...TURN, credential: `made ${requests.length}` }] }));
  });
  await once(standIn.listen(0, "127.0.0.1"), "listening");
  afterAll(() => standIn.close().closeAllConnections());
  beforeEach(() => void ([behaviour, requests.length] = ["answer", 0]));

  const games = JSON.stringify(join(import.meta.dirname, "games.ts"));
  const recipe = blockWith("docs/deploying.md", "TURN_KEY_ID")
    .replace(/https:\/\/[^/]+/g, `http://127.0.0.1:${standIn.address().port}`)
    .replace("[rules]", "rules");
  const folder = projectOf({ "worker.ts": recipe, "rules.ts": `export { ALL_RULES as rules } from ${games};` });
  const { outputFiles } = await build({
    entryPoints: [join(folder, "worker.ts")],
    alias: ENTRY_POINTS,
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:workers"],
  }).finally(() => rmSync(folder, { recursive: true }));
  const text = (value) => ({ type: "text", value });
  const server = hosted({
    source: outputFiles[0].text,
    env: { TURN_KEY_ID: text("key-id"), TURN_KEY_API_TOKEN: text("key-token") },
  });
  const { keep } = server;
  const ask = async (client, code, name = game.name) =>
    server.http("POST", `/v1/games/${name}/matches/${code}/ice-servers`, await client?.token());
  const newClient = () => createClient(server.url);

  test("each way into a match leads to credentials of one's own, and a join alone makes none", async () => {
    const clients = Array.from({ length: 9 }, newClient);
    const made = await keep(clients[0].create(game));
    const matches = await Promise.all([
      Promise.resolve(made),
      keep(clients[1].join(game, made.code)),
      keep(clients[2].watch(game, made.code)),
      keep(clients[3].quickPlay(game)),
      keep(clients[4].create(game, { seat: false })),
      ...clients.slice(5).map((client) => keep(client.queue(game))),
    ]);
    expect(requests).toEqual([]);
    for (const [index, client] of clients.entries()) {
      const { body, headers } = await ask(client, matches[index].code);
      expect(body).toEqual({ iceServers: [STUN, { ...TURN, credential: `made ${index + 1}` }] });
      expect(headers.get("cache-control")).toBe("no-store");
    }
    expect(requests[0]).toEqual({
      method: "POST",
      url: "/v1/turn/keys/key-id/credentials/generate-ice-servers",
      authorization: "Bearer key-token",
      body: { ttl: 4200 },
    });
  });

  test("a stranger, a leaver and a player of a game on the edge get none", async () => {
    const [ada, bo] = [newClient(), newClient()];
    const { code } = await keep(ada.create(game));
    const onEdgeMatch = await keep(ada.create(onEdge));
    const statuses = [
      await ask(undefined, code),
      await ask(bo, code),
      await ask(ada, "ZZZZZZ"),
      await ask(ada, onEdgeMatch.code, onEdge.game.name),
    ].map(({ status }) => status);
    expect([statuses, requests]).toEqual([[401, 403, 404, 403], []]);
    (await bo.join(game, code)).leave();
    await expect.poll(async () => (await ask(bo, code)).status, { interval: 500, timeout: 8000 }).toBe(403);
  });

  test("one player cannot have credentials made without end", async () => {
    const ada = newClient();
    const { code } = await keep(ada.create(game));
    const answers = await Promise.all(Array.from({ length: 30 }, () => ask(ada, code)));
    expect(requests).toHaveLength(answers.filter(({ status }) => status === 200).length);
    expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200, 429]));
  });

  test("a provider that refuses is logged, and one that hangs stops no join", async () => {
    const ada = newClient();
    const { code } = await keep(ada.create(game));
    behaviour = "refuse";
    expect((await ask(ada, code)).body.error.code).toBe("busy");
    await expect.poll(() => server.workerd.logs.join()).toContain("Cloudflare's TURN answered 401.");
    behaviour = "hang";
    const hanging = ask(ada, code);
    await expect.poll(() => requests).toHaveLength(2);
    expect((await keep(newClient().join(game, code))).seat).toBe(1);
    standIn.closeAllConnections();
    expect((await hanging).status).toBe(503);
  });
});
