// Runs the recipes that need a database.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createClient } from "edgetick/client";
import { SignJWT } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { PATIENCE, enter, serveRecipe } from "./recipes.ts";

test("accounts: a guest's coins follow them into one account, on any device", async () => {
  const secret = "a secret that only the sign-in service has";
  const tokenOf = (sub, key = secret) =>
    new SignJWT({ sub, aud: "mine" }).setProtectedHeader({ alg: "HS256" }).sign(new TextEncoder().encode(key));
  const { url, load, logs } = await serveRecipe("accounts", { vars: { JWT_SECRET: secret } });
  const [{ game }, { signIn }] = [await load("game.ts"), await load("sign-in.ts")];
  async function coinsOf(client) {
    const match = await enter(client.create(game));
    return match.confirmed.players.of(match.seat).coins;
  }

  const guest = createClient(url);
  const match = await enter(guest.create(game));
  await match.command("dig");
  await expect(signIn(url, guest, await tokenOf("ada", "forged"))).rejects.toThrow("Send a guest's token");
  for (const token of [`${await guest.token()}x`, await tokenOf("bo")])
    await expect(signIn(url, createClient(url, { token }), await tokenOf("ada"))).rejects.toThrow("Send a guest's");
  const ada = await signIn(url, guest, await tokenOf("ada"));
  // This reward arrives after the link was made.
  await match.command("dig");
  await (await enter(ada.create(game))).command("dig");

  const onAnotherDevice = createClient(url, { token: await tokenOf("ada") });
  await expect.poll(() => coinsOf(onAnotherDevice), PATIENCE).toBe(3);
  expect(await coinsOf(await signIn(url, guest, await tokenOf("bo")))).toBe(0);
  expect(logs).toEqual([]);
});

test("your turn: an absent player gets a link to their seat, though the push service fails once", async () => {
  const requests = [];
  const push = createServer(async (request, response) => {
    const { authorization, "idempotency-key": key } = request.headers;
    requests.push({ authorization, key, ...(await json(request)) });
    response.writeHead(requests.length === 1 ? 503 : 200).end();
  }).listen(0, "127.0.0.1");
  await once(push, "listening");
  onTestFinished(() => void push.close());
  const vars = { PUSH_URL: `http://127.0.0.1:${push.address().port}`, PUSH_KEY: "sesame" };
  const { url, load } = await serveRecipe("your-turn", { vars });
  const [{ game }, { notifyMe }] = [await load("game.ts"), await load("notify.ts")];

  const [ada, bo] = [createClient(url), createClient(url)];
  await notifyMe(url, bo, "bo/phone");
  await expect(notifyMe(url, createClient(url, { token: "guest:forged" }), "x")).rejects.toThrow("Send your token");
  expect((await fetch(`${url}/devices/x`, { method: "PUT" })).status).toBe(401);
  const first = await enter(ada.create(game, { options: { remindSeconds: 1 } }));
  const second = await bo.join(game, first.code);
  await expect.poll(() => first.status, PATIENCE).toBe("playing");
  second.disconnect();
  await first.command("take", { count: 3 });
  first.disconnect();

  await expect.poll(() => requests.length, PATIENCE).toBe(2);
  expect(requests[0]).toMatchObject({ authorization: "Bearer sesame", to: "bo/phone", key: expect.any(String) });
  expect(requests[1]).toEqual(requests[0]);
  const back = await enter(bo.join(game, new URL(requests[1].link).searchParams.get("match")));
  expect(back.confirmed).toMatchObject({ sticks: 18, turn: back.seat });
});

/** Stops waiting for the caller, as the end of the hold would ten minutes later. */
const KICK_ROUTE = `server.app.post("/kick/:code", async (c) => {
  await server.match(game, c.req.param("code")).kick((await server.identify(c.req.raw, c.env)).id);
  return c.body(null);
});`;

test("tournament: four enter at once, one goes on by walkover, and one is champion", async () => {
  const { url, load, database, logs } = await serveRecipe("tournament", {
    edit: (code) => code.replace("export default", `${KICK_ROUTE}\n$&`),
  });
  const [{ game }, { standingOf }] = [await load("game.ts"), await load("tournament.ts")];
  const clients = Array.from({ length: 4 }, () => createClient(url));
  const standings = (some = clients) => Promise.all(some.map((client) => standingOf(url, client)));
  const states = async (some) => (await standings(some)).map(({ state }) => state);
  const seat = async (client) => enter(client.join(game, (await standingOf(url, client)).code));
  async function beat(winner, loser) {
    const [match] = await Promise.all([seat(winner), seat(loser)]);
    await expect.poll(() => match.status, PATIENCE).toBe("playing");
    await match.command("shoot");
  }

  await standings([...clients, ...clients]);
  expect(await states([createClient(url)])).toEqual(["full"]);
  const codes = (await standings()).map(({ code }) => code);
  const [[ada, bo], [absent, di]] = Map.groupBy(clients, (_, index) => codes[index]).values();
  await Promise.all([beat(bo, ada), seat(di)]);
  const headers = { authorization: `Bearer ${await absent.token()}` };
  await fetch(`${url}/kick/${(await standingOf(url, absent)).code}`, { method: "POST", headers });
  await expect.poll(() => states([ada, bo, absent, di]), PATIENCE).toEqual(["out", "playing", "out", "playing"]);
  await beat(di, bo);
  await expect.poll(() => states([ada, bo, absent, di]), PATIENCE).toEqual(["out", "out", "out", "champion"]);
  expect(await database.prepare("SELECT count(player) AS filled FROM slots").first("filled")).toBe(7);
  expect(logs).toEqual([]);
});
