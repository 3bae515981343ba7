// createPeerClient in Node, which has no WebRTC.
import { createPeerClient } from "edgetick/peer";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { eventually } from "../worker/hosted.ts";
import { game, onEdge, onPlayer } from "./games.ts";
import { startWorker } from "./servers.ts";

let worker;
const matches = [];
beforeAll(async () => void (worker = await startWorker()));
afterEach(() => {
  for (const match of matches.splice(0)) match.leave();
  vi.restoreAllMocks();
});
afterAll(() => worker?.close());

const client = () => createPeerClient(worker.url);
async function keep(...joins) {
  const joined = await Promise.all(joins);
  matches.push(...joined);
  return joined;
}

async function expectPlayOnEdge(all) {
  await eventually(() => expect(all[0].status).toBe("playing"));
  await all[0].command("count");
  for (const match of all) {
    await eventually(() => expect(match.confirmed.count).toBe(1));
    expect(match.topology).toEqual({ kind: "edge" });
  }
}

test.each(["quickPlay", "create", "join", "watch", "queue"])(
  "%s refuses a game without its rules, and sends nothing",
  async (method) => {
    const fetch = vi.spyOn(globalThis, "fetch");
    await expect(
      client()[method](game, ...(["join", "watch"].includes(method) ? ["ABCDEF"] : [])),
    ).rejects.toMatchObject({
      code: "bad_definition",
      message: expect.stringContaining('createPeerClient needs the rules of "on-player"'),
    });
    await expect(client()[method](undefined)).rejects.toMatchObject({ code: "bad_definition" });
    expect(fetch).not.toHaveBeenCalled();
  },
);

test("what does not enter a match takes the game too", async () => {
  expect(await client().leaderboard(game)).toEqual({ items: [], cursor: null });
});

test("with no WebRTC, a code, a spectator, a replay and a rematch all work on the edge", async () => {
  const ada = client();
  const [made] = await keep(ada.create(onPlayer));
  const all = [made, ...(await keep(client().join(onPlayer, made.code), client().watch(onPlayer, made.code)))];
  await expectPlayOnEdge(all);
  await made.command("win");
  for (const match of all) await eventually(() => expect(match.status).toBe("ended"));
  expect((await ada.replay(onPlayer, made.code)).length).toBeGreaterThan(0);
  await expectPlayOnEdge(await keep(...all.map((match) => match.rematch())));
});

test.each(["quickPlay", "queue"])("with no WebRTC, %s leads to play on the edge", async (method) => {
  await expectPlayOnEdge(await keep(...Array.from({ length: 4 }, () => client()[method](onPlayer))));
});

test("rules for the edge ask for no ICE servers", async () => {
  const fetch = vi.spyOn(globalThis, "fetch");
  await expectPlayOnEdge(await keep(client().quickPlay(onEdge), client().quickPlay(onEdge)));
  expect(new Set(fetch.mock.calls.map(([url]) => url.split("/").at(-1)))).toEqual(new Set(["guests", "quick-play"]));
});
