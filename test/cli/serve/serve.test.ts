// One project, built by wrangler as those of edgetick 0.1.0 are, through several starts on one data folder.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { projectOf } from "../../docs/pages.ts";
import { edgetick } from "../../support/command.ts";
import { writeFiles } from "../../support/folders.ts";
import { findProgram } from "../../support/programs.ts";
import { freePort } from "../../worker/workerd.ts";
import { moveCronRun } from "./cron.ts";
import { falling, sleeping } from "./games.ts";
import { PATIENCE, SOURCES, WRANGLER_TOML, processes, read, send, startServe, workerdOf } from "./support.ts";

/** Linux has `ss`, from the same package, and a whole range of loopback addresses. */
const isLinux = findProgram("ip") !== undefined;

const DAY_MS = 86_400_000;

/** The daily cron trigger is next due on a whole minute, an hour from now. */
const cronDue = new Date(Math.ceil(Date.now() / 60_000) * 60_000 + 3_600_000);
const CRON = `${cronDue.getUTCMinutes()} ${cronDue.getUTCHours()} * * *`;

const ADMIN_SECRET = "0123456789abcdef0123456789abcdef";
const LOCAL_SECRET = "fedcba9876543210fedcba9876543210";

const folder = projectOf({
  ...SOURCES,
  "wrangler.toml": `${WRANGLER_TOML}
    build.command = "node build.js"
    assets.directory = "dist"
    vars = { V_PLAIN = "toml", V_JSON = { deep = [1] }, V_FILE = "toml", V_FLAG = "toml" }
    secrets.required = ["V_REQUIRED"]
    kv_namespaces = [{ binding = "KV" }]
    r2_buckets = [{ binding = "FILES", bucket_name = "files" }]
    triggers.crons = ["${CRON}"]
    queues.producers = [{ binding = "JOBS", queue = "jobs" }]
    queues.consumers = [{ queue = "jobs", max_batch_timeout = 0 }]`,
  "build.js": `import { cpSync, rmSync } from "node:fs";
    rmSync("dist", { recursive: true, force: true });
    cpSync("public", "dist", { recursive: true, verbatimSymlinks: true });`,
  "public/index.html": "<h1>The game</h1>",
  "public/_headers": "/*\n  X-From-Headers-File: yes\n",
  "public/größe 1.txt": "large",
  "public/.env": "PRIVATE",
  "public/.well-known/security.txt": "contact",
  "private.txt": "PRIVATE",
  ".dev.vars": "V_DEV=dev",
  "secrets.env": `\uFEFFV_FILE="a # b"\r\nV_FLAG=file\r\n# A comment\r\nADMIN_SECRET=${ADMIN_SECRET}\r\nEDGETICK_LOCAL_ADMIN_SECRET=${LOCAL_SECRET}`,
  "migrations/9_notes.sql": `CREATE TABLE notes (text TEXT); -- One; two?
    CREATE TRIGGER echo AFTER INSERT ON notes WHEN new.text = 'a;b?' BEGIN INSERT INTO notes VALUES ('echo'); END;`,
  "migrations/10_first.sql": "INSERT INTO notes VALUES ('a;b?')\n-- No semicolon, and no newline",
});
const links = { "out.txt": "../private.txt", up: "../migrations", "env.txt": ".env", "alias.txt": "größe 1.txt" };
for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, "public", name));

const port = await freePort();
const start = (...args) =>
  startServe(folder, port, ["--secrets", "secrets.env", ...args], { V_REQUIRED: "process", V_OTHER: "process" });
let server;
beforeAll(async () => void (server = await start("--var", "V_FLAG=a=b:c")), 180_000);
afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true, force: true });
});

const FORGED = {
  "cf-connecting-ip": "203.0.113.1",
  "x-forwarded-for": "203.0.113.2",
  "x-real-ip": "203.0.113.3",
  "x-forwarded-proto": "https",
  "cf-ipcountry": "NZ",
};

/** The statuses of three new matches, of which the Worker allows an address two. */
async function threeCreates(from, headersOf) {
  const { token } = await read(server, "/v1/guests", { method: "POST" });
  const statuses = [];
  for (const number of [1, 2, 3]) {
    const headers = { ...headersOf(number), authorization: `Bearer ${token}`, "content-type": "application/json" };
    const { status } = await send(server, "/v1/games/sleeping/matches", { method: "POST", body: "{}", from, headers });
    statuses.push(status < 300 ? "made" : status);
  }
  return statuses;
}

test("the Worker has its variables and secrets, and none that are for development", async () => {
  expect(await read(server, "/env")).toEqual({
    V_PLAIN: "toml",
    V_JSON: { deep: [1] },
    V_FILE: "a # b",
    V_FLAG: "a=b:c",
    V_REQUIRED: "process",
  });
  const statusWith = async (secret) =>
    (await send(server, "/v1/admin/matches", { headers: { authorization: `Bearer ${secret}` } })).status;
  expect([await statusWith(ADMIN_SECRET), await statusWith(LOCAL_SECRET)]).toEqual([200, 401]);
  expect(() => execFileSync("grep", ["-r", ADMIN_SECRET, join(folder, "edgetick-data")])).toThrow("Command failed");
});

test("D1 has its migrations in order, and a queue's consumer writes to KV and R2", async () => {
  expect(await read(server, "/notes")).toEqual(["a;b?", "echo"]);
  await send(server, "/stored", { method: "PUT", body: "job" });
  await expect.poll(() => read(server, "/stored"), PATIENCE).toEqual(["job", "job"]);
});

test("static files are served, even while the project is built again", async () => {
  rmSync(join(folder, "dist"), { recursive: true });
  expect(await send(server, "/")).toMatchObject({
    text: "<h1>The game</h1>",
    headers: { "content-type": expect.stringContaining("text/html"), "x-from-headers-file": "yes" },
  });
  const paths = [encodeURI("/größe 1.txt"), "/alias.txt", "/.well-known/security.txt"];
  const texts = await Promise.all(paths.map(async (path) => (await send(server, path)).text));
  expect(texts).toEqual(["large", "large", "contact"]);
  expect(server.output).toContain("are not served: .env, env.txt, out.txt, up");
});

test.each([
  ...["/out.txt", "/up/9_notes.sql", "/.env", "/env.txt", "/_headers"],
  ...["/../worker/worker.js", "/%2e%2e/worker/worker.js", "/..%2fworker%2fworker.js", "/..%5cworker%5cworker.js"],
  ...["/cdn-cgi/local/scheduled", "/cdn-cgi/local/explorer", "/cdn-cgi/handler/scheduled", "/__scheduled", "/json"],
])("%s is not found", async (path) => {
  expect((await send(server, path)).status).toBe(404);
});

test.runIf(isLinux)("it listens on one loopback port, and on nothing else", () => {
  const own = new RegExp(`pid=(${server.pid}|${workerdOf(server)}),`);
  const sockets = execFileSync("ss", ["-Hltuxnp"], { encoding: "utf8" }).split("\n");
  expect(sockets.filter((row) => own.test(row)).map((row) => row.split(/\s+/)[4])).toEqual([`127.0.0.1:${port}`]);
});

test.runIf(isLinux)("a client is limited by its socket's address, whatever its headers say", async () => {
  const { url, headers } = await read(server, "/echo", { from: "127.0.0.2", headers: FORGED });
  expect([url, headers["cf-connecting-ip"]]).toEqual([`${server.url}/echo`, "127.0.0.2"]);
  expect(JSON.stringify(headers)).not.toMatch(/203\.0|https|NZ/);
  const forged = (number) => ({ "cf-connecting-ip": `203.0.113.${number}`, "x-forwarded-for": `203.0.113.${number}` });
  for (const from of ["127.0.0.2", "127.0.0.3"])
    expect(await threeCreates(from, forged)).toEqual(["made", "made", 429]);
  await expect.poll(() => server.output.match(/name it in --trust-proxy/g), PATIENCE).toHaveLength(1);
});

test("a second server is refused the data folder, and the port", async () => {
  const second = (...args) => edgetick(folder, "serve", "--var", "V_REQUIRED:1", ...args);
  const otherPort = await freePort();
  const [sameData, samePort] = await Promise.all([
    second("--port", String(otherPort)),
    second("--port", String(port), "--data", "other"),
  ]);
  expect(sameData).toMatchObject({ status: 3, stderr: expect.stringContaining("Another edgetick serve is using it") });
  expect(samePort).toMatchObject({ status: 3, stderr: expect.stringContaining("EADDRINUSE") });
  expect((await send(server, "/")).status).toBe(200);
});

test("after SIGKILL no process is left, and at the next start players resume and alarms go on", async () => {
  const ada = await createClient(server.url).create(falling.game);
  const bo = await createClient(server.url).join(falling.game, ada.code);
  onTestFinished(() => [ada, bo].forEach((match) => match.disconnect()));
  const scores = () => [ada, bo].map(({ seat }) => ada.confirmed.balls.of(seat).score);
  await expect.poll(() => ada.confirmed.balls.of(ada.seat).position.y, PATIENCE).toBeCloseTo(0.5, 1);
  await Promise.all([ada.command("score"), bo.command("score"), bo.command("score")]);
  const asleep = await createClient(server.url).create(sleeping.game);
  await asleep.command("save");
  asleep.disconnect();

  async function expectToResume(scoresAfter) {
    await bo.command("score");
    await expect.poll(scores, PATIENCE).toEqual(scoresAfter);
    const { tick } = ada;
    await expect.poll(() => ada.tick, PATIENCE).toBeGreaterThan(tick + 10);
    expect([ada, bo].map(({ seat, status }) => `${seat} ${status}`)).toEqual(["0 playing", "1 playing"]);
  }

  const group = workerdOf(server);
  await server.stop("SIGKILL");
  await expect.poll(() => processes().filter((one) => one.group === group), PATIENCE).toEqual([]);
  await expect.poll(() => ada.status, PATIENCE).toBe("reconnecting");
  writeFiles(folder, { "migrations/11_second.sql": "INSERT INTO notes VALUES ('second');" });
  server = await start("--var", "RESTARTED=yes", "--trust-proxy", "127.0.0.4");
  await expectToResume([1, 3]);
  await expect.poll(() => read(server, "/notes"), PATIENCE).toEqual(["a;b?", "echo", "second", "saved"]);
  expect(await read(server, "/stored")).toEqual(["job", "job"]);

  // When only workerd dies, the server starts it again.
  process.kill(workerdOf(server), "SIGKILL");
  await expect.poll(() => server.output, PATIENCE).toContain("workerd ended with SIGKILL");
  await expectToResume([1, 4]);
});

test.runIf(isLinux)("a trusted proxy gives the client's address and scheme, and nobody else does", async () => {
  const seen = async (from) => {
    const { url, headers } = await read(server, "/echo", { from, headers: FORGED });
    return [new URL(url).protocol, headers["cf-connecting-ip"]];
  };
  expect(await seen("127.0.0.4")).toEqual(["https:", "203.0.113.2"]);
  expect(await seen("127.0.0.5")).toEqual(["http:", "127.0.0.5"]);
  const threeClients = (number) => ({ "x-forwarded-for": `203.0.113.${number}` });
  expect(await threeCreates("127.0.0.4", threeClients)).toEqual(["made", "made", "made"]);
  const oneLiar = (number) => ({ "x-forwarded-for": `203.0.113.${number}, 198.51.100.1` });
  expect(await threeCreates("127.0.0.4", oneLiar)).toEqual(["made", "made", 429]);
});

test("a cron trigger does not run before it is due, however often the server starts", async () => {
  expect(await read(server, "/cron")).toBe(null);
});

test("SIGTERM stops it with status 0, though a player is connected", async () => {
  const match = await createClient(server.url).create(falling.game);
  onTestFinished(() => match.disconnect());
  const group = workerdOf(server);
  expect(await server.stop()).toBe(0);
  await expect.poll(() => processes().filter((one) => one.group === group), PATIENCE).toEqual([]);
  expect(existsSync(join(folder, "edgetick-data/build/wrangler.json"))).toBe(false);
});

test("a migration that fails is named, and the server does not start", async () => {
  writeFiles(folder, { "migrations/12_bad.sql": "CREATE TABLE half (a); INSERT INTO nowhere VALUES (1);" });
  await expect(start()).rejects.toThrow(
    /^Exit 3[^]*12_bad.sql failed on DB, and changed nothing.*no such table: nowhere/,
  );
  // It would fail on `half` if the first attempt had left that table.
  writeFiles(folder, { "migrations/12_bad.sql": "CREATE TABLE half (a);" });
  // This is for the next test, which then needs no start of its own.
  moveCronRun(join(folder, "edgetick-data"), cronDue.getTime(), cronDue.getTime() - DAY_MS);
  server = await start();
  expect(server.output.match(/Applied .*/g)).toEqual(["Applied 12_bad.sql to DB."]);
});

test("a cron trigger that came due while the server was down runs, and reaches the matches", async () => {
  const ran = { cron: CRON, scheduledTime: cronDue.getTime() - DAY_MS, matches: expect.any(Number) };
  await expect.poll(() => read(server, "/cron"), PATIENCE).toEqual(ran);
});
