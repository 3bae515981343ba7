// The backend's hooks in workerd, by every way in: the data that they get, and whom their refusals reach.
import { expect, test } from "vitest";
import { type Client, createClient } from "../../client/index.ts";
import { serveThreadedClient } from "../../client/thread/serve.ts";
import { createThreadedClient } from "../../client/thread/threaded-client.ts";
import { MAX_DATA_BYTES } from "../../src/match/room/entrant-data.ts";
import { BROKEN_MAP, CLUB_ENV, SLOW_MAP, clubs } from "./club.ts";
import { eventually, hosted } from "./hosted.ts";

const { open, trio, party } = clubs;
const server = hosted({
  env: CLUB_ENV,
  source: `
    import { createServer } from "../../src/cloudflare/index.ts";
    import { backends, clubs } from "./club.ts";
    const properties = { map: Array.from({ length: 100 }, (_, map) => map) };
    const server = createServer({
      games: Object.values(clubs),
      backends,
      queues: { trio: { default: { properties } } },
      authenticate: (id) => ({ id, name: id }),
    });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});
const { keep } = server;
let count = 0;
const player = (token = `player ${++count}`) => createClient(server.url, { token });
const refusal = (join: Promise<unknown>) =>
  join.then(
    () => "admitted",
    ({ code, message }) => `${code}: ${message}`,
  );
const BUSY = "busy: The game's backend did not answer. Try again shortly.";
const REFUSALS = [
  [{ refuse: "Level too low." }, "refused: Level too low."],
  [{ fail: true }, BUSY],
] as const;

function threadedPlayer(): Client {
  const { port1, port2 } = new MessageChannel();
  serveThreadedClient([open, trio, party], port2);
  const client = createThreadedClient(port1, server.url, { token: `player ${++count}` });
  for (const port of [port1, port2]) (port as unknown as { unref(): void }).unref();
  return client;
}

test.each([
  ["a page", () => player(), 1],
  ["a Web Worker", threadedPlayer, 2],
])("from %s, data reaches join with env by create, join, quickPlay, queue and rematch", async (_, client, map) => {
  const ada = await keep(client().create(open, { data: { level: 1 } }));
  const bo = await keep(client().join(open, ada.code, { data: { level: { toJSON: () => 2 } } }));
  expect(bo.confirmed).toMatchObject({ motto: expect.stringMatching(/^made by player \d+$/), levels: [11, 12] });
  await ada.command("win");
  await eventually(() => expect(bo.status).toBe("ended"));
  await keep(bo.rematch());
  expect((await keep(ada.rematch())).confirmed.levels).toEqual([12, 11]);

  expect((await keep(client().quickPlay(open, { options: { map }, data: { level: 3 } }))).confirmed.levels).toEqual([
    13,
  ]);
  const queued = await Promise.all(
    [4, 5, 6].map((level) => keep(client().queue(trio, { properties: { map }, data: { level } }))),
  );
  expect(queued[0]!.confirmed.levels.toSorted((a, b) => a - b)).toEqual([14, 15, 16]);
  expect(queued[0]!.confirmed.motto).toBe("made by null");
});

test("data has a bound in bytes, and is in no replay", async () => {
  const padded = (bytes: number) => ({ note: "é".repeat(100) + "x".repeat(bytes - 211) });
  const client = player();
  const match = await keep(client.create(open, { data: padded(MAX_DATA_BYTES) }));
  const data = padded(MAX_DATA_BYTES + 1);
  const joins = [
    player().create(open, { data }),
    player().join(open, match.code, { data }),
    player().quickPlay(open, { data }),
    player().queue(trio, { data }),
  ];
  for (const told of await Promise.all(joins.map(refusal)))
    expect(told).toMatch(/^too_large: data may take 4096 bytes.* 4097/);
  const deep = `{"data":${"[".repeat(8000)}${"]".repeat(8000)}}`;
  expect((await server.http("POST", "/v1/games/open/matches", "deep", deep)).body.error.code).toBe("too_large");
  await match.command("win");
  expect(Buffer.from(await match.replay()).includes("xxxx")).toBe(false);
});

test.each(REFUSALS)("with %j, create, join, quickPlay and rematch refuse, and hold no seat", async (data, told) => {
  const options = { map: "fail" in data ? 3 : 4 };
  const ada = await keep(player().quickPlay(open, { options }));
  const bo = player();
  expect(await refusal(bo.create(open, { data, options, public: true }))).toBe(told);
  expect(await refusal(bo.join(open, ada.code, { data }))).toBe(told);
  expect(await refusal(bo.quickPlay(open, { options, data }))).toBe(told);
  expect((await bo.list(open, { options })).items).toMatchObject([{ code: ada.code, players: 1 }]);

  const changing = {};
  const match = await keep(bo.quickPlay(open, { options, data: changing }));
  expect([match.code, match.seat]).toEqual([ada.code, 1]);
  await match.command("win");
  Object.assign(changing, data);
  expect(await refusal(match.rematch())).toBe(told);
  expect((await keep(ada.rematch())).roster).toHaveLength(1);
});

test("quickPlay asks the backend once about a player whom it fails, however many matches are open", async () => {
  const options = { map: 5 };
  for (let made = 0; made < 3; made++) await keep(player().create(open, { options, public: true }));
  const failures = () => server.workerd.logs.filter((line) => line.includes("join() failed")).length;
  const before = failures();
  expect(await refusal(player().quickPlay(open, { options, data: { fail: true } }))).toBe(BUSY);
  await eventually(() => expect(failures()).toBe(before + 1));
});

test.each([
  ["create", "pest", {}, "refused: No new matches for you."],
  ["join", "slow", { refuse: "No." }, "refused: No."],
])("when %s refuses the first of several who race into a new match, the others share it", async (_, id, data, told) => {
  const options = { map: SLOW_MAP };
  const first = refusal(player(id).quickPlay(id === "pest" ? open : trio, { options, data }));
  await new Promise((resolve) => setTimeout(resolve, 400));
  const others = await Promise.all(
    [1, 2].map(() => keep(player().quickPlay(id === "pest" ? open : trio, { options }))),
  );
  expect([await first, others[1]!.code]).toEqual([told, others[0]!.code]);
  expect(others.map(({ seat }) => seat).sort((a, b) => a - b)).toEqual([0, 1]);
});

test.each(REFUSALS)("with %j, a queue refuses that player and their party, and the others play", async (data, told) => {
  const properties = { map: "fail" in data ? 6 : 7 };
  const friends = { key: `friends ${properties.map}`, size: 2 };
  const waiting = keep(player().queue(trio, { properties }));
  const refused = await Promise.all([
    refusal(player("Cy").queue(trio, { properties, party: friends, data })),
    refusal(player().queue(trio, { properties, party: friends })),
  ]);
  expect(refused).toEqual([told, told.replace(": ", ": Cy, of your party, was turned away: ")]);
  const others = await Promise.all([1, 2].map(() => keep(player().queue(trio, { properties }))));
  expect((await waiting).code).toBe(others[0]!.code);
});

test("a create hook that fails ends the search of everyone whom the queue matched", async () => {
  const searches = [1, 2, 3].map(() => refusal(player().queue(trio, { properties: { map: BROKEN_MAP } })));
  expect(await Promise.all(searches)).toEqual([BUSY, BUSY, BUSY]);
});

test.each([
  ["a page", () => player()],
  ["a Web Worker", threadedPlayer],
])("a shared screen in %s hosts, returns by watch, and hosts the rematch", async (_, client) => {
  const television = client();
  const first = await television.create(party, { seat: false, public: true, options: { map: ++count } });
  expect([first.seat, first.isHost, first.roster]).toEqual([-1, true, []]);
  expect(first.confirmed.motto).toMatch(/^made by player/);
  const { code, options } = first;
  expect((await television.list(party, { options })).items).toMatchObject([{ code, players: 0, openSeats: 2 }]);
  const phones = [await keep(player().quickPlay(party, { options })), await keep(player().join(party, code))];
  expect(phones.map((phone) => [phone.code, phone.isHost])).toEqual(phones.map(() => [code, false]));
  expect((await keep(player().watch(party, code))).isHost).toBe(false);

  first.disconnect();
  const screen = await keep(television.watch(party, code));
  await screen.start();
  await phones[0]!.command("win");
  await eventually(() => expect([screen.status, phones[1]!.status]).toEqual(["ended", "ended"]));
  expect(await refusal(screen.replay())).toMatch(/^forbidden/);

  const again = await Promise.all(phones.map((phone) => keep(phone.rematch())));
  expect(await refusal(again[0]!.start())).toBe("forbidden: Only the host can start.");
  const next = await keep(screen.rematch());
  expect([next.code, next.seat, next.isHost]).toEqual([again[0]!.code, -1, true]);
  await next.start();
  await eventually(() => expect(again[1]!.status).toBe("playing"));
});

test("the backend's create can refuse a shared screen", async () => {
  expect(await refusal(player("pest").create(party, { seat: false }))).toBe("refused: No new matches for you.");
});
