// Runs the Worker of docs/backend.md on D1, with one more route that reaches the handle's other methods.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import { verifyReplay } from "edgetick/testing";
import { build } from "esbuild";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { filesOf, projectOf } from "../docs/pages.ts";
import { startWorkerd } from "./workerd.ts";

const PATIENCE = { timeout: 30_000 };
const HANDLE_ROUTE = `
server.app.post("/handle/:code/:method", async (c) => {
  const answer = server.match(rules, c.req.param("code"))[c.req.param("method")](...(await c.req.json()));
  return answer.then((value) => c.json(value instanceof Uint8Array ? [...value] : (value ?? null)), ({ code }) => c.json(code));
});`;

const files = filesOf("docs/backend.md");
const folder = projectOf({ ...files, "worker.ts": files["worker.ts"] + HANDLE_ROUTE });
const { outputFiles } = await build({
  entryPoints: [join(folder, "worker.ts")],
  alias: ENTRY_POINTS,
  bundle: true,
  write: false,
  format: "esm",
  conditions: ["workerd"],
  external: ["cloudflare:workers"],
});
const env = { DB: { type: "d1", id: "mine" }, NEWS_KEY: { type: "text", value: "sesame" } };
const workerd = await startWorkerd({ source: outputFiles[0].text, env });
afterAll(() => workerd.close().finally(() => rmSync(folder, { recursive: true, force: true })));
const { rules } = await import(join(folder, "rules.ts"));

const sql = async (text) => (await (await workerd.miniflare.getD1Database("DB")).prepare(text).all()).results;
const post = (path, body, headers) => fetch(workerd.url + path, { method: "POST", body, headers });
const handle = async (code, method, ...args) => (await post(`/handle/${code}/${method}`, JSON.stringify(args))).json();

async function enter(joining) {
  const match = await joining;
  onTestFinished(() => match.disconnect());
  return match;
}

test("with the database missing, a player gets busy, and only the log says why", async () => {
  const refusal = await createClient(workerd.url)
    .create(rules.game)
    .catch((error) => error);
  expect([refusal.code, refusal.message.includes("rewards")]).toEqual(["busy", false]);
  await expect.poll(() => workerd.logs.join()).toContain("no such table: rewards");
  await sql("CREATE TABLE rewards (id TEXT PRIMARY KEY, player TEXT, coins INTEGER)");
  await sql("CREATE TABLE rumours AS SELECT 'Dig <b>east</b>' AS text");
});

test("a player who leaves and comes straight back has what they earned", async () => {
  const client = createClient(workerd.url);
  const first = await enter(client.create(rules.game));
  await enter(createClient(workerd.url).join(rules.game, first.code));
  for (let digs = 0; digs < 3; digs++) await first.command("dig");
  first.leave();
  await expect.poll(async () => (await handle(first.code, "inspect")).roster.length).toBe(1);
  const second = await enter(client.join(rules.game, first.code));
  expect(second.confirmed.players.of(second.seat).coins).toBe(3);
  await second.command("listen");
  await expect.poll(() => second.confirmed.news, PATIENCE).toBe("Dig <b>east</b>");
});

test("the handle inspects, signals, kicks, ends and gives the replay, and finish pays whoever is left", async () => {
  const ada = await enter(createClient(workerd.url, { name: "Ada" }).create(rules.game));
  const bo = await enter(createClient(workerd.url, { name: "Bo" }).join(rules.game, ada.code));
  for (const match of [ada, ada, bo]) await match.command("dig");
  expect((await post(`/news/${ada.code}`, "Gold!")).status).toBe(403);
  await post(`/news/${ada.code.toLowerCase()}`, "Gold!", { "x-key": "sesame" });
  const { phase, world, roster } = await handle(ada.code, "inspect");
  expect([phase, world.news, world.players.map(({ found }) => found)]).toEqual(["playing", "Gold!", [2, 1]]);
  expect(verifyReplay(rules, new Uint8Array(await handle(ada.code, "replay")))).toMatchObject({ ok: true });

  await handle(ada.code, "kick", roster[1].player, "Be nice.");
  await expect.poll(() => bo.error, PATIENCE).toMatchObject({ code: "kicked", message: "Be nice." });
  await handle(ada.code, "end", { reason: "Closing time." });
  await expect.poll(() => ada.result, PATIENCE).toEqual({ outcome: "abandoned", reason: "Closing time.", ranks: [] });
  const paid = () =>
    Promise.all(roster.map(({ player }) => sql(`SELECT coins FROM rewards WHERE player = '${player}'`)));
  await expect.poll(paid, PATIENCE).toEqual([[{ coins: 2 }], [{ coins: 1 }]]);
  expect(await handle(ada.code, "signal", "announce", { text: "" })).toBe("ended");
});

test.each([
  ["ZZZZZZ", "inspect", [], "not_found"],
  ["no code", "end", [], "not_found"],
  ["ZZZZZZ", "kick", [0], "bad_value"],
  ["ZZZZZZ", "end", ["Cheating"], "bad_value"],
  ["ZZZZZZ", "end", [{ winner: 0 }], "bad_value"],
])("the handle on %s refuses %s", async (code, method, args, refusal) => {
  expect(await handle(code, method, ...args)).toBe(refusal);
});
