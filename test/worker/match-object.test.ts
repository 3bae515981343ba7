import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { MAX_MESSAGE_BYTES } from "../../src/core/protocol/messages.ts";
import { verifyReplay } from "../../src/testing/index.ts";
import { expectSharedCollision } from "./collision.ts";
import { noise, tally, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";
import { rawSocket } from "./raw-socket.ts";

const server = hosted();
const { http, keep, control, object, guest } = server;
const player = (options = {}) => createClient(server.url, options);
const passFor = async (game: string, code: string) =>
  (await http("POST", `/v1/games/${game}/matches/${code}/join`, await guest(), {})).body;

async function expectTicking(match: { tick: number; status: string }, ticks = 3) {
  const from = match.tick;
  await eventually(() => expect(match.tick).toBeGreaterThan(from + ticks));
  expect(match.status).toBe("playing");
}

test("two real clients get the same event for the same tick", () => expectSharedCollision(server.url));

test("rubbish, text, oversized frames and wrong tokens close only their sender", async () => {
  const honest = await keep(player().create(walk));
  const statuses: string[] = [];
  honest.onStatus((status) => statuses.push(status));
  const elsewhere = await passFor("walk", (await keep(player().create(walk))).code);
  const cases = [
    [Uint8Array.of(0xff, 1, 2, 3), "bad_message"],
    [new Uint8Array(), "bad_message"],
    ["hello?", "bad_message"],
    [new Uint8Array(MAX_MESSAGE_BYTES + 1), "too_large"],
  ] as const;
  for (const [frame, reason] of cases) {
    for (const seated of [false, true]) {
      const raw = await rawSocket(server.url, walk.game, honest.code);
      if (seated) raw.hello((await passFor("walk", honest.code)).token);
      raw.socket.send(frame);
      expect(await raw.closed).toMatchObject({ code: CLOSE_CODES[reason] });
    }
  }
  for (const token of [elsewhere.token, "0".repeat(32), await player().token()]) {
    const raw = await rawSocket(server.url, walk.game, honest.code);
    raw.hello(token);
    expect([await raw.closed, raw.received]).toMatchObject([{ code: CLOSE_CODES.bad_token }, []]);
  }
  expect(await (await rawSocket(server.url, walk.game, "ZZZZZZ")).closed).toMatchObject({
    code: CLOSE_CODES.not_found,
  });
  await expectTicking(honest);
  expect(statuses.filter((status) => status !== "playing")).toEqual([]);
});

test("a client that stops reading is sent bounded bytes and is closed, while the others play on", async () => {
  const honest = await keep(player().create(noise));
  const deaf = await rawSocket(server.url, noise.game, honest.code);
  deaf.hello((await passFor("noise", honest.code)).token);
  deaf.socket.pause();
  const before = honest.stats.bytesDown;
  await eventually(() => expect(honest.stats.bytesDown - before).toBeGreaterThan(400_000));
  expect(honest.status).toBe("playing");
  // In steps, so that the honest client is heard between them.
  for (let step = 0; step < 4; step++) {
    await control("skip", 3000);
    await expectTicking(honest, 10);
  }
  deaf.socket.resume();
  expect(await deaf.closed).toMatchObject({
    code: expect.toBeOneOf([CLOSE_CODES.silent, CLOSE_CODES.too_slow]),
    reason: expect.stringContaining("client"),
  });
  expect(Buffer.concat(deaf.received).length).toBeLessThan(150_000);
});

test("a turn-based match evicted between moves keeps its sockets and plays on", async () => {
  const ada = await keep(player().create(tally));
  const bo = await keep(player().join(tally, ada.code));
  const match = object("Match", `tally/${ada.code}`);
  const statuses: string[] = [];
  await eventually(() => expect(bo.status).toBe("playing"));
  for (const client of [ada, bo]) client.onStatus((status) => statuses.push(status));
  for (const [card, mover] of [ada, bo, ada, bo].entries()) {
    await match.evict();
    await mover.command("play", { card });
  }
  await eventually(() =>
    expect([ada.confirmed.moves, bo.confirmed.moves]).toEqual([
      [0, 1, 2, 3],
      [0, 1, 2, 3],
    ]),
  );
  expect([statuses, await match.boots()]).toEqual([[], 5]);
});

test("a match with no memory is woken by its alarm, by a call, and by a close, and not by a ping", async () => {
  const ada = await keep(player().create(tally));
  const match = object("Match", `tally/${ada.code}`);
  await ada.command("wind", { seconds: 1 });
  await match.evict();
  await eventually(() => expect(ada.confirmed.rings).toBe(1));
  expect(await match.boots()).toBe(2);

  await match.evict();
  const raw = await rawSocket(server.url, tally.game, ada.code).then(
    async (opened) => (opened.hello((await passFor("tally", ada.code)).token), opened),
  );
  await eventually(() => expect(ada.roster[1]?.connected).toBe(true));
  await match.evict();
  await keep(player().watch(tally, ada.code));
  expect(await match.boots()).toBe(4);

  await match.evict();
  raw.socket.send("ping");
  await eventually(() => expect(String(raw.received.at(-1))).toBe("pong"));
  expect(await match.boots()).toBe(4);
  raw.socket.close();
  await eventually(() => expect(ada.roster[1]?.connected).toBe(false));
});

test("a state over 2 MB is split over rows and restored", async () => {
  const ada = await keep(player().create(tally));
  const match = object("Match", `tally/${ada.code}`);
  await ada.command("hoard");
  const sizes = Object.values<number>((await match.call("inspect")).rows);
  expect(sizes.reduce((sum, size) => sum + size)).toBeGreaterThan(2 * 2 ** 20);
  expect(Math.max(...sizes)).toBeLessThan(2_000_000);
  await match.crash();
  await ada.command("audit");
  const expected = Array.from({ length: 300_000 }, (_, index) => Math.sqrt(index + 0.5)).reduce(
    (sum, value) => sum + value,
  );
  await eventually(() => expect(ada.confirmed.checksum).toBe(expected));
});

test("a write that fails resets the match, and the command that it held runs once", async () => {
  const ada = await keep(player().create(walk));
  await ada.command("count");
  await control("failAfter", `walk/${ada.code}`, 0);
  await ada.command("count");
  await eventually(async () =>
    expect([await object("Match", `walk/${ada.code}`).boots(), ada.status]).toEqual([2, "playing"]),
  );
  await expectTicking(ada);
  expect(ada.confirmed.count).toBe(2);
});

test("a rule that throws ends its own match, logs the stack, and leaves a replay that throws again", async () => {
  const [doomed, other] = [await keep(player().create(walk)), await keep(player().create(walk))];
  doomed.command("fail").catch(() => {});
  await eventually(() => expect(doomed.result).toMatchObject({ outcome: "error" }));
  await eventually(() => expect(server.workerd.logs.join()).toMatch(/the rule fell over[^]*at .*fail/));
  expect(JSON.stringify(verifyReplay(walk, await doomed.replay()))).toContain("the rule fell over");
  await expectTicking(other);
});

test("an abandoned match stops ticking, keeps its replay as long as set, and then deletes itself", async () => {
  const client = player({ region: "oc" });
  const ada = await client.quickPlay(walk);
  const match = object("Match", `walk/${ada.code}`);
  await ada.command("count");
  ada.leave();
  const after = async (ms: number) => {
    // Eviction waits for timers, so it also shows that none is left.
    await match.evict();
    await control("skip", ms);
    await match.call("ring");
  };
  await eventually(async () => expect((await client.list(walk)).items).toEqual([]));
  await after(61_000);
  await eventually(async () => expect(await control("results", ada.code)).toMatchObject([{ outcome: "abandoned" }]));
  await after(86_400_000);
  expect(verifyReplay(walk, await client.replay(walk, ada.code))).toMatchObject({ ok: true });
  await after(86_400_000);
  await eventually(async () => expect(await match.call("inspect")).toEqual({ rows: {}, alarm: null, sockets: 0 }));
  await expect(client.replay(walk, ada.code)).rejects.toMatchObject({ code: "not_found" });
});
