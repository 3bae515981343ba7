import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { type Match, createClient, createThreadedClient, serveThreadedClient } from "../../client/index.ts";
import { defineGame, t } from "../../src/index.ts";
import { verifyReplay } from "../../src/testing/index.ts";
import { duel, four, squad, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";
import { freePort } from "./workerd.ts";

const server = hosted();
const { keep } = server;
const player = (options = {}) => createClient(server.url, options);
const names = (match: Pick<Match, "roster">) => match.roster.map(({ name }) => name);

afterEach(() => void vi.unstubAllGlobals());

function storage() {
  const items = new Map<string, string>();
  return {
    getItem: (key: string) => items.get(key) ?? null,
    setItem: items.set.bind(items),
    removeItem: items.delete.bind(items),
  };
}

test.each(["/", "/deep/prefix", "/deep/prefix//"])("the address may end in %s", async (path) => {
  const match = await keep(createClient(server.url + path).create(walk.game, { options: { laps: 5 } }));
  expect([match.seat, match.options]).toEqual([0, { map: "ice", laps: 5 }]);
});

test("a code as people type it finds its match, and names in any script stay text", async () => {
  const host = await keep(player({ name: "李小龍 👩‍👩‍👧" }).create(walk));
  const fullWidth = host.code.replace(/./g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 0xfee0));
  const typed = ` ${host.code.slice(0, 3)}-${host.code.slice(3)}/\n`
    .toLowerCase()
    .replaceAll("0", "O")
    .replaceAll("1", "l");
  const guests = [
    await keep(player({ name: "<script>alert(1)</script>" }).join(walk, typed)),
    await keep(player({ name: "محمد" }).join(walk, fullWidth)),
  ];
  expect(guests.map(({ code }) => code)).toEqual([host.code, host.code]);
  await eventually(() => expect(names(host)).toEqual(["李小龍 👩‍👩‍👧", "<script>alert(1)</script>", "محمد"]));
});

test.each(["", "..", "a/b?c#d", "%"])("the text %j is no match's code", async (code) => {
  await expect(player().join(walk, code)).rejects.toMatchObject({
    code: "not_found",
    message: expect.stringContaining("code"),
  });
});

test("a spectator takes no seat and gets no hidden field", async () => {
  const host = await keep(player().create(duel));
  await keep(player().join(duel, host.code));
  const watcher = await keep(player().watch(duel, host.code));
  await eventually(() => expect(watcher.confirmed.players.size).toBe(2));
  await eventually(() => expect(host.confirmed.players.of(0)?.pin).toBe(1234));
  expect([watcher.seat, watcher.roster.length, watcher.confirmed.players.of(0)!.pin]).toEqual([-1, 2, undefined]);
});

test("a wish for a team is honoured", async () => {
  const match = await keep(player().create(squad, { team: "blue" }));
  expect(match.roster[0]!.team).toBe("blue");
});

test("a reloaded tab returns to its seat, by code or by quickPlay, even in a full match", async () => {
  const others = [await keep(player({ region: "sam" }).quickPlay(duel))];
  vi.stubGlobal("window", { sessionStorage: storage() });
  const before = await keep(player({ region: "sam" }).quickPlay(duel));
  const byQuickPlay = await keep(player({ region: "sam" }).quickPlay(duel));
  const byCode = await keep(player().join(duel, before.code));
  for (const match of [before, byQuickPlay, byCode]) expect([match.code, match.seat]).toEqual([others[0]!.code, 1]);
  await eventually(() =>
    expect([before.error?.code, byQuickPlay.error?.code, byCode.status]).toEqual(["replaced", "replaced", "playing"]),
  );
});

test("quickPlay after a match has ended finds a new one", async () => {
  const client = player({ region: "afr" });
  const first = await keep(client.quickPlay(walk));
  await first.command("win");
  await eventually(() => expect(first.status).toBe("ended"));
  const second = await keep(client.quickPlay(walk));
  expect(second.code).not.toBe(first.code);
  expect(second.status).toBe("playing");
});

test("a tab is a player, a device is one across tabs, and a token carries a player anywhere", async () => {
  const { code } = await keep(player().create(walk));
  const seatOf = async (options = {}) => (await keep(player(options).join(walk, code))).seat;
  const localStorage = storage();
  const inNewTab = (options = {}) => (
    vi.stubGlobal("window", { localStorage, sessionStorage: storage() }),
    seatOf(options)
  );
  expect([await inNewTab(), await inNewTab(), await seatOf({ identity: "client" })]).toEqual([1, 2, 3]);
  expect([await inNewTab({ identity: "device" }), await inNewTab({ identity: "device" })]).toEqual([4, 4]);
  const token = await player({ identity: "device" }).token();
  vi.stubGlobal("window", {
    get sessionStorage() {
      throw new Error("Storage is blocked.");
    },
  });
  expect([await seatOf({ token }), await seatOf(), await seatOf()]).toEqual([4, 5, 6]);
});

/** Aborts as the join's request leaves, as its answer arrives, or as its socket is made. */
function abortAt(stage: string) {
  const controller = new AbortController();
  const [realFetch, RealSocket] = [fetch, WebSocket];
  const reached = (now: string) => now === stage && controller.abort();
  vi.stubGlobal("fetch", async (url: string, init: RequestInit) => {
    if (url.endsWith("/join")) reached("request");
    const response = await realFetch(url, init);
    reached(url.endsWith("/join") ? "answer" : "sign-in");
    return response;
  });
  vi.stubGlobal("WebSocket", function (url: string) {
    reached("socket");
    return new RealSocket(url);
  });
  return controller.signal;
}

test.each(["sign-in", "request", "answer", "socket"])(
  "a join aborted at its %s holds no seat, and the next holds one",
  async (stage) => {
    const host = await keep(player({ name: "Host" }).create(four));
    const quitter = player();
    await expect(quitter.join(four, host.code, { signal: abortAt(stage) })).rejects.toMatchObject({ code: "aborted" });
    vi.unstubAllGlobals();
    // Joins take turns, so this one starts only when the aborted one has cleared up.
    await keep(quitter.watch(four, host.code));
    const remounted = player({ name: "Ada" });
    await expect(remounted.join(four, host.code, { signal: abortAt(stage) })).rejects.toMatchObject({
      code: "aborted",
    });
    const match = await keep(remounted.join(four, host.code));
    await match.command("count");
    expect([match.seat, match.status, names(match)]).toEqual([1, "playing", ["Host", "Ada"]]);
  },
);

test.each(["answer", "socket"])("a return that is aborted at its %s keeps the seat", async (stage) => {
  const host = await keep(player({ name: "Host" }).create(four));
  const ada = player({ name: "Ada" });
  await ada.join(four, host.code);
  const reloaded = player({ token: await ada.token() });
  await expect(reloaded.join(four, host.code, { signal: abortAt(stage) })).rejects.toMatchObject({ code: "aborted" });
  vi.unstubAllGlobals();
  expect(names(await keep(reloaded.watch(four, host.code)))).toEqual(["Host", "Ada"]);
});

test.each([
  ["gives back a new seat", false, ["Host"]],
  ["keeps a seat that it returned to", true, ["Host", "Ada"]],
])("a threaded join whose abort crosses the worker's answer %s", async (_, hadSeat, seated) => {
  const host = await keep(player({ name: "Host" }).create(four));
  const ada = player({ name: "Ada" });
  if (hadSeat) await ada.join(four, host.code);
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  const crossing = new AbortController();
  // The match's first update comes just ahead of the answer.
  port1.addEventListener("message", ({ data }) => data.edgetick.method === "update" && crossing.abort());
  serveThreadedClient(four, port2);
  const reloaded = createThreadedClient(port1, server.url, { name: "Ada", token: await ada.token() });
  await expect(reloaded.join(four, host.code, { signal: crossing.signal })).rejects.toMatchObject({ code: "aborted" });
  // Joins wait for leaves, and the command's answer comes after the tick that would free the seat.
  (await reloaded.watch(four, host.code)).leave();
  await host.command("count");
  expect(names(host)).toEqual(seated);
});

test("a misplaced setting is refused by name, whichever way in", async () => {
  const joins = [player().create(walk, { laps: 3 }), player().queue(duel, { map: "ice" })];
  expect(await Promise.all(joins.map((join) => join.catch((error) => error)))).toMatchObject([
    { code: "bad_request", message: expect.stringContaining('"laps"') },
    { code: "bad_request", message: expect.stringContaining('"map"') },
  ]);
});

test("a token that no header can carry is named as the cause", async () => {
  await expect(player({ token: "李" }).create(four)).rejects.toMatchObject({ code: "unauthorized" });
});

test("leaving and joining again at once ends with one live seat", async () => {
  const host = await keep(player({ name: "Host" }).create(four));
  const client = player({ name: "Ada" });
  for (let round = 0; round < 5; round++) (await client.join(four, host.code)).leave();
  const match = await keep(client.join(four, host.code));
  await match.command("count");
  expect(names(match)).toEqual(["Host", "Ada"]);
});

test("a page with an old definition is told to update, and takes no seat", async () => {
  const host = await keep(player().create(duel));
  const old = defineGame({ name: "duel", seats: { min: 2, max: 2 }, state: { count: t.int(0, 9) } });
  for (const join of [player().join(old, host.code), player().quickPlay(old), player().queue(old)].map((one) =>
    one.catch((error) => error),
  )) {
    expect(await join).toMatchObject({ code: "update_needed" });
  }
  expect((await keep(player().join(duel, host.code))).seat).toBe(1);
});

test("a server that is down, or an address that is none, says what to do", async () => {
  const client = createClient(`http://127.0.0.1:${await freePort()}`);
  await expect(client.quickPlay(walk)).rejects.toMatchObject({
    code: "unreachable",
    message: expect.stringContaining("Is the server running"),
  });
  await expect(createClient(`${server.url}/wrong`).list(walk)).rejects.toMatchObject({ code: "unreachable" });
  expect(() => createClient("localhost:8787")).toThrow("https://example.com");
});

test("after the end, its players can fetch the replay and meet in one rematch", async () => {
  const [ada, bo] = [player({ name: "Ada" }), player({ name: "Bo" })];
  const first = await keep(ada.create(duel, { options: { laps: 9 } }));
  const second = await keep(bo.join(duel, first.code));
  await eventually(() => expect(first.status).toBe("playing"));
  await expect(first.replay()).rejects.toMatchObject({ code: "not_ended" });
  await expect(first.rematch()).rejects.toMatchObject({ code: "not_ended" });
  await first.command("win");
  await eventually(() => expect([first.status, second.status]).toEqual(["ended", "ended"]));

  const replay = await first.replay();
  expect(verifyReplay(duel, replay)).toMatchObject({ ok: true });
  expect(await bo.replay(duel, first.code.toLowerCase())).toEqual(replay);
  await expect(player().replay(duel, first.code)).rejects.toMatchObject({ code: "forbidden" });
  await expect(player().join(duel, first.code)).rejects.toMatchObject({ code: "ended" });

  const again = await Promise.all([keep(first.rematch()), keep(second.rematch())]);
  expect(again[0].code).toBe(again[1].code);
  expect(again[0].code).not.toBe(first.code);
  await eventually(() =>
    expect([again[0].status, again[0].options.laps, names(again[0]).sort()]).toEqual(["playing", 9, ["Ada", "Bo"]]),
  );
});

test.each(["before", "after"])("a spectator who asks %s the players follows them to the rematch", async (when) => {
  const first = await keep(player({ name: "Ada" }).create(duel));
  const second = await keep(player({ name: "Bo" }).join(duel, first.code));
  const watcher = await keep(player().watch(duel, first.code));
  await first.command("win");
  await eventually(() => expect(watcher.status).toBe("ended"));

  const early = when === "before" ? await keep(watcher.rematch()) : null;
  const [next] = await Promise.all([keep(first.rematch()), keep(second.rematch())]);
  const following = early ?? (await keep(watcher.rematch()));
  expect([following.code, following.seat]).toEqual([next.code, -1]);
  await eventually(() => expect([following.status, names(following).sort()]).toEqual(["playing", ["Ada", "Bo"]]));
});

// `useJoin` leaves its match before it joins the next.
test("a player, a spectator and a shared screen who leave an ended match can still follow it to the rematch", async () => {
  const screen = await keep(player().create(duel, { seat: false }));
  const [first, second] = [await keep(player().join(duel, screen.code)), await keep(player().join(duel, screen.code))];
  const watcher = await keep(player().watch(duel, screen.code));
  await first.command("win");
  await eventually(() => expect([screen, watcher, second].map(({ status }) => status)).toEqual(Array(3).fill("ended")));

  for (const match of [screen, watcher, second]) match.leave();
  await eventually(() => expect(first.roster.map(({ connected }) => connected)).toEqual([true, false]));
  const next = await Promise.all([second, watcher, screen].map((match) => keep(match.rematch())));
  expect(new Set(next.map(({ code }) => code)).size).toBe(1);
  expect([next[0].seat, next[1].seat, next[1].isHost, next[2].seat, next[2].isHost]).toEqual([0, -1, false, -1, true]);
});
