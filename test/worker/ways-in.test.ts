// The ways into a match, in workerd: what they count against, where a reload returns, and how they are rated.
import { expect, test } from "vitest";
import { type Match, type Region, createClient } from "../../client/index.ts";
import { contests } from "./contests.ts";
import { eventually, hosted } from "./hosted.ts";

const LIMIT = 5;
const { open, pair, melee, hosted: withHost } = contests;
const workerOf = (settings: object) => ({
  source: `
    import { createServer } from "../../src/cloudflare/index.ts";
    import { contests } from "./contests.ts";
    const server = createServer({ games: Object.values(contests), ...${JSON.stringify(settings)} });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});
const server = hosted(workerOf({}));
const limited = hosted(workerOf({ limits: { createsPerMinutePerAddress: LIMIT } }));
const { keep } = server;
const player = (region?: Region, token?: string) => createClient(server.url, { region, token });
const times = <Value>(count: number, make: (index: number) => Value) =>
  Array.from({ length: count }, (_, index) => make(index));

async function finish(matches: Match<typeof open>[]) {
  await eventually(() => expect(matches[0]!.status).toBe("playing"));
  await matches[0]!.command("win");
  await eventually(() => expect(matches.map(({ status }) => status)).toEqual(matches.map(() => "ended")));
}

test("create, quickPlay, queues and rematches spend one allowance, and joining spends none", async () => {
  const client = () => createClient(limited.url);
  const outcome = (join: Promise<Match<typeof open>>) =>
    limited.keep(join).then(
      () => "ok",
      (error) => error.code,
    );
  const duel = await Promise.all(times(2, () => client().queue(pair)));
  await finish(duel);
  const rematch = await Promise.all(duel.map((match) => limited.keep(match.rematch())));
  const classroom = await Promise.all(times(12, () => limited.keep(client().quickPlay(open))));
  expect(new Set(classroom.map(({ code }) => code)).size).toBe(2);

  const burst = await Promise.all(
    times(6, (index) => outcome(client().quickPlay(open, { options: { map: index + 1 } }))),
  );
  expect(burst.map(String).sort()).toEqual(["ok", ...times(5, () => "rate_limited")]);
  await finish(rematch);
  const refused = [client().create(open), client().queue(pair), rematch[0]!.rematch()];
  expect(await Promise.all(refused.map(outcome))).toEqual(times(3, () => "rate_limited"));
  const { headers } = await limited.http("POST", "/v1/games/pair/quick-play", await limited.guest(), {});
  expect(Number(headers.get("retry-after"))).toBeGreaterThan(0);
  expect(await Promise.all(times(4, () => outcome(client().quickPlay(open, { options: { map: 0 } }))))).toEqual(
    times(4, () => "ok"),
  );
});

test.each([
  ["quickPlay", "weur", "weur"],
  ["queue", "oc", "oc"],
  ["quickPlay", "sam", "me"],
] as const)("a reload returns by %s along a chain of rematches (from %s, asked in %s)", async (way, home, askedIn) => {
  const tokens = await server.guests(2);
  const first = await Promise.all(tokens.map((token) => player(home, token)[way](pair)));
  let matches = await Promise.all(tokens.map((token) => player(askedIn, token).join(pair, first[0]!.code)));
  for (const length of [3, 1]) {
    for (let round = 0; round < length; round++) {
      await finish(matches);
      matches = await Promise.all(matches.map((match) => keep(match.rematch())));
    }
    const { code, seat } = matches[0]!;
    matches[0] = await keep(player(home, tokens[0])[way](pair));
    expect([matches[0].code, matches[0].seat]).toEqual([code, seat]);
  }
  await finish(matches);
  await keep(matches[1]!.rematch());
  const [fresh, other] = await Promise.all([tokens[0], undefined].map((token) => keep(player(home, token)[way](pair))));
  expect(fresh!.code).toBe(other!.code);
});

test("queue returns a player to a rematch that is still waiting, and does not wait for it to start", async () => {
  const tokens = await server.guests(2);
  const duel = await Promise.all(tokens.map((token) => keep(player("apac", token).queue(pair))));
  await finish(duel);
  const { code } = await keep(duel[0]!.rematch());
  const back = await keep(player("apac", tokens[0]).queue(pair));
  expect([back.code, back.status]).toEqual([code, "waiting"]);
});

test("quickPlay does not send a player back to the stuck rooms that they have left, and others still go there", async () => {
  const stuck = await Promise.all(times(2, () => keep(player().create(withHost, { public: true }))));
  const ada = player();
  const codes: string[] = [];
  for (let attempt = 0; attempt < 3; attempt++) {
    const match = await ada.quickPlay(withHost);
    codes.push(match.code);
    match.leave();
    await eventually(() => expect(stuck.map(({ roster }) => roster.length)).toEqual([1, 1]));
  }
  expect(new Set(codes).size).toBe(3);
  expect(codes).toContain((await keep(player().quickPlay(withHost))).code);
});

test("a player who leaves a match in play may come back to it", async () => {
  const stays = await keep(player().quickPlay(open));
  const ada = player();
  (await ada.quickPlay(open)).leave();
  expect((await keep(ada.quickPlay(open))).code).toBe(stays.code);
});

const lastResultOf = (client: ReturnType<typeof player>, game: typeof open) =>
  eventually(async () => {
    const { items, standing } = await client.history(game);
    expect(items).toHaveLength(1);
    return { ...items[0]!, standing };
  });

test("whoever leaves later is placed higher, and no leaver gains", async () => {
  const clients = times(4, () => player());
  const matches = await Promise.all(clients.map((client) => keep(client.queue(melee))));
  for (const index of [0, 1, 2]) {
    matches[index]!.leave();
    await eventually(() => expect(matches[3]!.roster).toHaveLength(3 - index));
  }
  await finish([matches[3]!]);
  const results = await Promise.all(clients.map((client) => lastResultOf(client, melee)));
  expect(results.map(({ rank, ratingChange }) => [rank, ratingChange! > 0])).toEqual([
    [4, false],
    [3, false],
    [2, false],
    [1, true],
  ]);
});

test("a party alone in a match is not rated, and with strangers is rated only against them", async () => {
  const party = { key: "friends", size: 2 };
  const friends = times(2, () => player());
  await finish(await Promise.all(friends.map((client) => keep(client.queue(pair, { party })))));
  expect(await lastResultOf(friends[0]!, pair)).toMatchObject({ rank: 1, ratingChange: null, standing: null });

  const clients = [player(), ...friends, player()];
  const matches = await Promise.all(
    clients.map((client) => keep(client.queue(melee, friends.includes(client) ? { party } : {}))),
  );
  for (const index of [3, 2]) {
    matches[index]!.leave();
    await eventually(() => expect(matches[0]!.roster).toHaveLength(index));
  }
  await finish(matches.slice(0, 2));
  const changes = await Promise.all(clients.map(async (client) => (await lastResultOf(client, melee)).ratingChange!));
  expect(changes.map((change) => change > 0)).toEqual([true, false, false, false]);
});

test("a match that is made to wait for its host does so, in its rematch too, and traps no quickPlay player", async () => {
  const [hostClient, stranger] = [player("afr"), player("afr")];
  const host = await keep(hostClient.create(open, { start: "host", public: true }));
  const passing = await stranger.quickPlay(open);
  expect([passing.code, passing.status]).toEqual([host.code, "waiting"]);
  passing.leave();
  const elsewhere = await keep(stranger.quickPlay(open));
  expect(elsewhere.code).not.toBe(host.code);
  expect(host.status).toBe("waiting");
  await host.start();
  await finish([host]);
  const next = await keep(host.rematch());
  await next.setReady(true);
  expect(next.status).toBe("waiting");
});

test("a code finds its game, however it was typed", async () => {
  const { code } = await keep(player().create(melee));
  const find = async (typed) => (await fetch(`${server.url}/v1/codes/${encodeURIComponent(typed)}`)).json();
  expect(await find(` ${code.slice(0, 3)}-${code.slice(3)}`.toLowerCase())).toEqual({ game: "melee", code });
  for (const typed of ["ZZZZZZ", "no"]) expect(await find(typed)).toMatchObject({ error: { code: "not_found" } });
});
