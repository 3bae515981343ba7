// Who gets into the console, and what a Worker without one holds of it.
import { globSync } from "node:fs";
import { createAdmin } from "edgetick/admin";
import { describe, expect, test } from "vitest";
import { WRONG_GUESSES_A_MINUTE } from "../../src/admin/credential.ts";
import { createAdminApi } from "../../src/admin/routes/admin-api.ts";
import { localConsole } from "../../src/cli/launcher/local-console.js";
import { configure } from "../../src/http/config.ts";
import { eventually } from "../worker/hosted.ts";
import { bundle } from "../worker/workerd.ts";
import { bazaar, duel } from "./games.ts";
import { SECRET, consoleServer, workerWith } from "./support.ts";

const server = consoleServer();
const LOCAL = "a-local-secret-of-32-characters!!";
let addresses = 0;
/** Each request comes from an address of its own, so that no refusal is merely the rate limit's. */
const fresh = () => ({ "cf-connecting-ip": `192.0.2.${++addresses % 250}` });

/** Every route that the console has, from its router. */
const ROUTES = [
  ...new Set(
    createAdminApi({}, { ports: { services: {} } })
      .routes.filter(({ method, path }) => method !== "ALL" && path !== "/admin/")
      .map(({ method, path }) => `${method} ${path.replace(/:(\w+)/g, "{$1}")}`),
  ),
];

async function walk(token, headers = {}, code = "ABCDEF") {
  const statuses = new Set<number>();
  for (const route of [...ROUTES, "GET /v1/admin/other", "OPTIONS /v1/admin/player/ban"]) {
    const [method, path] = route.replace("{game}", "bazaar").replace("{code}", code).split(" ");
    const body = method !== "POST" ? undefined : path.endsWith("/end") ? {} : { player: "ada" };
    const answer = await server.http(method, `${path}?player=ada&game=duel`, token, body, { ...fresh(), ...headers });
    expect(answer.headers.get("access-control-allow-origin")).toBeNull();
    expect(answer.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
    statuses.add(answer.status);
  }
  return [...statuses].sort((a, b) => a - b);
}

const statusOf = async (token, headers = {}) =>
  (await server.http("GET", "/v1/admin/setup", token, undefined, headers)).status;

describe("with a secret", () => {
  test("the OpenAPI document has each of the console's routes, beside the players'", async () => {
    const { paths, components } = (await server.http("GET", "/v1/openapi.json")).body;
    const described = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).flatMap(([method, { security }]) =>
        security?.[0]?.operator ? `${method.toUpperCase()} ${path}` : [],
      ),
    );
    expect(described.sort()).toEqual(ROUTES.toSorted());
    expect(ROUTES).toHaveLength(17);
    expect(Object.keys(components.securitySchemes).sort()).toEqual(["bearer", "operator"]);
    for (const [, name] of JSON.stringify(paths).matchAll(/"#\/components\/schemas\/(\w+)"/g))
      expect(components.schemas).toHaveProperty(name);
  });

  test("every route refuses no credential, a wrong one and another origin, and nothing is done", async () => {
    const ada = await server.keep(server.as("ada").create(bazaar));
    for (const token of [undefined, "wrong", SECRET.slice(0, -1), `${SECRET}x`, SECRET.toUpperCase(), "undefined"])
      expect(await walk(token, {}, ada.code)).toEqual([401]);
    for (const headers of [{ origin: "https://example.com" }, { origin: "null" }, { "sec-fetch-site": "same-site" }])
      expect(await walk(SECRET, headers, ada.code)).toEqual([401, 403]);
    expect((await server.get("audit")).items).toEqual([]);
    await ada.command("say", { text: "still here" });
    expect((await server.http("GET", "/admin", SECRET)).status).toBe(200);
  });

  test("wrong guesses are limited for each address, even when they come at once", async () => {
    const guesser = { "cf-connecting-ip": "198.51.100.1" };
    const statuses = await Promise.all(Array.from({ length: 30 }, (_, guess) => statusOf(`guess ${guess}`, guesser)));
    expect(statuses.filter((status) => status === 401)).toHaveLength(WRONG_GUESSES_A_MINUTE);
    expect(new Set(statuses)).toEqual(new Set([401, 429]));
    expect([await statusOf(SECRET, guesser), await statusOf(SECRET, fresh())]).toEqual([429, 200]);
  });

  test("the secret may end with the newline of a file", async () => {
    await server.workerd.deploy(workerWith("admin: createAdmin({ secret: (env) => env.KEY })", { KEY: `${SECRET}\n` }));
    expect(await statusOf(SECRET)).toBe(200);
  });
});

test.each([
  ["is not set", {}],
  ["has fewer than 32 characters", { ADMIN_SECRET: "hunter2" }],
])("a secret that %s refuses everything, and the log says so once", async (cause, env) => {
  await server.workerd.deploy(workerWith(undefined, env));
  for (const token of [undefined, "hunter2"])
    expect(await walk(token, { "cf-connecting-ip": "127.0.0.1" })).toEqual([403]);
  await eventually(() => expect(server.workerd.logs.filter((line) => line.includes(cause))).toHaveLength(1));
  expect(server.workerd.logs.join()).not.toContain("hunter2");
});

test("authorize names the operator, and anything but a name refuses", async () => {
  const authorize = `async (request, { env }) => {
    const cookie = request.headers.get("cookie");
    if (cookie === "throw") throw new Error("planted");
    return cookie === env.COOKIE ? "ops@example.com" : cookie === "true" || null;
  }`;
  await server.workerd.deploy(
    workerWith(`admin: createAdmin({ authorize: ${authorize} })`, { COOKIE: "id=1", ADMIN_SECRET: SECRET }),
  );
  for (const cookie of ["id=2", "throw", "true"]) expect(await walk(SECRET, { cookie })).toEqual([401]);
  expect(await walk(undefined, { cookie: "id=1", origin: "https://example.com" })).toEqual([401, 403]);
  await server.http("POST", "/v1/admin/player/unban", undefined, { player: "bo" }, { cookie: "id=1" });
  const { body } = await server.http("GET", "/v1/admin/audit", undefined, undefined, { cookie: "id=1" });
  expect(body.items).toMatchObject([{ operator: "ops@example.com", action: "unban" }]);
});

describe("npm start", () => {
  test("its secret opens the console from loopback alone, and loopback alone opens nothing", async () => {
    await server.workerd.deploy(workerWith(undefined, { EDGETICK_LOCAL_ADMIN_SECRET: LOCAL }));
    expect([await statusOf(LOCAL), await statusOf(undefined), await statusOf("wrong")]).toEqual([200, 401, 401]);
    expect(await walk(LOCAL, { "x-forwarded-for": "127.0.0.1", "x-forwarded-host": "localhost" })).toEqual([403]);
  });

  test("it makes a new secret for each run, and none for a server that others can reach", () => {
    const [first, second] = [localConsole(9000, []), localConsole(9000, ["--ip", "127.0.0.1"])];
    const secret = /^The console is at http:\/\/localhost:9000\/admin#secret=([\w-]{32})$/.exec(first.notice)[1];
    expect(first.flags).toEqual([`--var=EDGETICK_LOCAL_ADMIN_SECRET:${secret}`]);
    expect([second.flags.length, second.notice.includes(secret)]).toEqual([1, false]);
    for (const given of ["--ip 0.0.0.0", "--ip=*", "--ip 192.168.1.2", "--remote", "-r", "--tunnel"])
      expect(localConsole(9000, given.split(" ")).flags).toEqual([]);
  });
});

describe("a Worker with no admin", () => {
  const without = workerWith("");
  without.source = without.source.replace(/import \{ createAdmin.*/, "");

  test("bundles none of the console", async () => {
    const traces = ["src/admin/", "/v1/admin", "<!doctype", "ADMIN_SECRET", "TABLE audit"];
    const [plain, whole] = await Promise.all([bundle(without), bundle(workerWith())]);
    expect(traces.filter((text) => whole.includes(text))).toEqual(traces);
    expect(traces.filter((text) => plain.includes(text))).toEqual([]);
  });

  test("serves none of it, and makes none of its objects", async () => {
    const ledgers = () =>
      globSync("**/*Ledger*/*.sqlite", { cwd: other.workerd.storage }).filter((path) => !path.includes("metadata"));
    const ada = await other.keep(other.as("ada").create(bazaar));
    await ada.command("trip", { text: "it" }).catch(() => {});
    await eventually(async () => expect((await other.as("ada").history(bazaar)).items).toHaveLength(1));
    for (const path of ["/admin", "/v1/admin/setup"]) expect((await other.http("GET", path, SECRET)).status).toBe(404);
    expect(JSON.stringify((await other.http("GET", "/v1/openapi.json")).body)).not.toContain("admin");
    expect(ledgers()).toHaveLength(1);

    await other.workerd.deploy(workerWith());
    await other.keep(other.as("bo").create(bazaar));
    await eventually(() => expect(ledgers().length).toBeGreaterThan(1));
  });
  const other = consoleServer(without);
});

test("a wrong setting stops the Worker at start-up, and names the fix", () => {
  expect(() => createAdmin({ secret: SECRET })).toThrow("secret must be a function such as (env) => env.ADMIN_SECRET");
  expect(() => createAdmin({ secret: () => "", authorize: () => null })).toThrow("not both");
  expect(() => createAdmin({ authorise: () => null })).toThrow('createAdmin has no "authorise"');
  for (const admin of [true, null, SECRET, { secret: SECRET }, createAdmin])
    expect(() => configure({ games: [duel], admin }, Math.random)).toThrow('createAdmin(), from "edgetick/admin"');
});
