// A deploy under the "deferred" strategy: the Worker changes at once, and each object only when it next starts.
import { expect, test } from "vitest";
import { type Match, type Region, createClient } from "../../client/index.ts";
import { eventually, hosted } from "./hosted.ts";
import { skewRules } from "./skew-game.ts";

const server = hosted({
  source: `
    import { DurableObject } from "cloudflare:workers";
    import { createServer } from "../../src/cloudflare/index.ts";
    import { skewRules } from "./skew-game.ts";
    const casual = { seats: 3, rated: false, startShortAfterSeconds: 0 };
    const pair = { seats: 2, worldwideAfterSeconds: 0 };
    const servers = [{ casual, pair }, { casual, pair, fresh: pair }].map((queues, index) =>
      createServer({ games: [skewRules(index + 1)], queues: { skew: queues } }));
    let [worker, objects] = [servers[0], servers[0]];
    let boots = 0;
    export default {
      fetch(request, env, ctx) {
        const [, name, forWorker, forObjects] = new URL(request.url).pathname.split("/");
        if (name === "boots") return Response.json(boots);
        if (name !== "deploy") return worker.app.fetch(request, env, ctx);
        [worker, objects] = [servers[forWorker - 1], servers[forObjects - 1]];
        return new Response();
      },
    };
    ${["Match", "Lobby", "Ledger"]
      .map(
        (name) => `export class ${name} extends DurableObject {
          constructor(ctx, env) { super(ctx, env); boots++; return new objects.${name}(ctx, env); }
        }`,
      )
      .join("\n")}`,
});
const { http, keep } = server;
const [v1, v2] = [skewRules(1), skewRules(2)];
const deploy = (worker: number, objects = worker) => http("GET", `/deploy/${worker}/${objects}`);
const visitor = (region: Region, token?: string) => createClient(server.url, { region, token });

async function plays(match: Match<typeof v1>) {
  await eventually(() => expect(match.status).toBe("playing"));
  await match.command("count");
}

test("new visitors play in new matches, while old pages finish theirs", async () => {
  await deploy(1);
  const old = await keep(visitor("weur").quickPlay(v1));
  await deploy(2);
  const fresh = await Promise.all([1, 2, 3].map(() => keep(visitor("weur").quickPlay(v2, { options: { v2: true } }))));
  fresh.push(await keep(visitor("weur").quickPlay(v2)));
  await Promise.all(fresh.map(plays));
  expect(new Set([old, ...fresh].map(({ code }) => code)).size).toBe(2);
  expect((await visitor("weur").list(v2)).items.map(({ code }) => code)).toEqual([fresh[0]!.code]);
  await expect(visitor("weur").join(v2, old.code)).rejects.toMatchObject({ code: "locked" });
  await expect(visitor("weur").watch(v2, old.code)).rejects.toMatchObject({ code: "locked" });

  await plays(old);
  expect(old.roster).toHaveLength(1);
  await old.command("win");
  await eventually(() => expect(old.result?.outcome).toBe("finished"));
});

test.each([
  ["quickPlay", "wnam"],
  ["queue", "enam"],
  ["join", "sam"],
] as const)("old pages reload into their own seats by %s", async (way, region) => {
  await deploy(1);
  const tokens = await server.guests(2);
  const first = (token: string) => visitor(region, token)[way === "queue" ? way : "quickPlay"](v1);
  const before = await Promise.all(tokens.map(first));
  await plays(before[0]!);
  await deploy(2);
  const { code } = before[0]!;
  const reload = (token: string) =>
    keep(way === "join" ? visitor(region, token).join(v2, code) : visitor(region, token)[way](v2));

  before[0]!.disconnect();
  const after = [await reload(tokens[0]!)];
  await eventually(() => expect(before[1]!.error?.code).toBe("update_needed"));
  after.push(await reload(tokens[1]!));
  expect(after.map((match) => [match.code, match.seat])).toEqual(before.map((match) => [code, match.seat]));
  await Promise.all(after.map(plays));
  await eventually(() => expect(after[0]!.view().count).toBe(3));
});

test("a queue does not backfill an old match, and an old page that still searches is told to update", async () => {
  await deploy(1);
  const old = await keep(visitor("eeur").queue(v1));
  let isWorldwide = false;
  const searching = visitor("eeur")
    .queue(v1, { name: "pair", onStatus: ({ worldwide }) => (isWorldwide = worldwide) })
    .catch((error) => error.code);
  await eventually(() => expect(isWorldwide).toBe(true));
  await deploy(2);
  const [casual, ...inNewQueue] = await Promise.all([
    keep(visitor("eeur").queue(v2)),
    keep(visitor("eeur").queue(v2, { name: "fresh" })),
    keep(visitor("apac").queue(v2, { name: "fresh" })),
  ]);
  expect([casual.code === old.code, inNewQueue[0].code, await searching]).toEqual([
    false,
    inNewQueue[1].code,
    "update_needed",
  ]);
  await Promise.all([old, casual, ...inNewQueue].map(plays));
});

test("a rematch that an old page began takes a new page, and the old one reloads into it", async () => {
  await deploy(1);
  const tokens = await server.guests(2);
  const [ada, bo] = await Promise.all(tokens.map((token) => visitor("oc", token).quickPlay(v1)));
  await plays(ada!);
  await ada!.command("win");
  await eventually(() => expect(bo!.status).toBe("ended"));
  const rematch = await ada!.rematch();
  await deploy(2);
  await expect(bo!.rematch()).rejects.toMatchObject({ code: "update_needed" });
  const result = await keep(visitor("oc", tokens[1]).join(v2, bo!.code));
  const next = await keep(result.rematch());
  await eventually(() => expect(rematch.error?.code).toBe("update_needed"));
  const back = await keep(visitor("oc", tokens[0]).quickPlay(v2));
  expect([next.code, back.code, back.seat]).toEqual([rematch.code, rematch.code, rematch.seat]);
  await Promise.all([next, back].map(plays));
});

test("objects that stay on the old code restart once, and refuse rather than seat a new page", async () => {
  await deploy(1);
  const [token] = await server.guests(1);
  const old = await keep(visitor("afr", token).quickPlay(v1));
  await deploy(2, 1);
  const before = (await http("GET", "/boots")).body;
  for (let attempt = 0; attempt < 3; attempt++)
    await expect(visitor("afr", token).quickPlay(v2)).rejects.toMatchObject({ code: "busy" });
  expect((await http("GET", "/boots")).body - before).toBe(2);
  await plays(old);
});
