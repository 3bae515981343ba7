import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { defineGame, defineRules, playReplay, t } from "edgetick";
import { estimateCost, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { lastSegmentOf, rowKey } from "../../src/core/formats/rows.ts";
import { decodeStored, encodeStored } from "../../src/core/formats/stored-match.ts";
import { Stream } from "../../src/core/math/random.ts";
import { MAX_REPLAY_BYTES } from "../../src/match/persistence/stretches.ts";
import { tagRules } from "../support/tag.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, admit, host, rawSocket, stored } from "./support.ts";

/** A world whose state depends, on every tick, on what each seat saw. `pages` is its size in kilobytes. */
function worldRules(mode, { version = 1, tickRate = 2, pages = 0, endless = true } = {}) {
  const game = defineGame({
    name: "world",
    version,
    mode,
    tickRate,
    seats: { min: 1, max: 8, dropIn: true },
    state: {
      seen: t.float(),
      comet: t.fixed(0, 4096, 1 / 16),
      players: t.table({ said: t.int(0, 1e9) }),
      pages: t.table({ text: t.string(1000) }),
    },
    commands: { say: { text: t.string(90_000) }, end: {} },
    events: { said: {} },
  });
  return defineRules(game, {
    endless,
    graceSeconds: 7200,
    ...(mode !== "turns" && { maxRewindMs: 1000 }),
    setup(world, ctx) {
      for (let page = 0; page < pages; page++) world.pages.spawn({ text: String(ctx.random()).padEnd(1000, "-") });
    },
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    step(world, ctx) {
      world.comet = (world.comet + ctx.random.range(1, 9)) % 4000;
      for (const { seat } of ctx.roster) world.seen = (world.seen + ctx.rewind(seat).comet) % 1e6;
    },
    commands: {
      say(world, _command, ctx) {
        world.players.of(ctx.seat).said++;
        ctx.emit("said");
      },
      end: (_world, _command, ctx) => ctx.end(),
    },
  });
}

function playedMs(rules, bytes) {
  const player = playReplay(rules, bytes);
  const fromSeconds = player.time;
  player.seek(player.lastTick);
  return 1000 * (player.time - fromSeconds);
}

/** The stored replay verifies in both formats, and plays from its first kept state to the match's own. */
function expectSound(sim, rules) {
  for (const version of [1, 2] as const) {
    const bytes = replayFromRows(sim.object.rows, version);
    const player = playReplay(rules, bytes);
    expect([player.cut, player.firstTick > 0]).toEqual(["endless", true]);
    expect(verifyReplay(rules, bytes)).toEqual({ ok: true, ticks: player.lastTick - player.firstTick });
    player.pause();
    player.seek(player.lastTick);
    expect(player.view().seen).toBe(stored(sim).simulation.live.expose().objects.seen);
  }
}

describe.each(["realtime", "lockstep", "turns"])("an endless match in %s mode", (mode) => {
  const windowMs = mode === "turns" ? DAY_MS : HOUR_MS;
  const stepMs = windowMs / 20;

  test.each([0, 100])("keeps a replay of its last stretch through crashes and a deploy, with %i KB", async (pages) => {
    const versions = [1, 2].map((version) => worldRules(mode, { version, pages, tickRate: 1 }));
    const sim = host(versions[0]);
    let ada = await sim.join({ player: "ada", rttMs: 600 });
    for (let step = 1; step <= 56; step++) {
      await sim.until(ada.match.command("say", { text: "hello" }));
      await sim.run(stepMs);
      if (step % 9 === 0) await sim.restart();
      if (step === 30) {
        await sim.restart(versions[1]);
        ada = await ada.rejoin();
      }
      if (step < 22 || step % 7 !== 0) continue;
      expectSound(sim, versions);
      expect(playedMs(versions, sim.replay())).toBeLessThanOrEqual(windowMs);
      expect(playedMs(versions, sim.replay())).toBeGreaterThan(0.75 * windowMs);
    }
    expect([...sim.object.rows.keys()].some((key) => key.startsWith("keyframe"))).toBe(pages > 0);
    await sim.until(ada.match.command("end"));
    // The first version has left the replay by now.
    expect(verifyReplay(versions[1], await ada.match.replay())).toMatchObject({ ok: true });
    expect([playReplay(versions[1], sim.replay()).result.outcome, sim.logs]).toEqual(["finished", []]);
  });
});

test("the first kept ticks can rewind into frames that are otherwise deleted", async () => {
  const rules = worldRules("realtime", { tickRate: 4 });
  const sim = host(rules);
  await sim.join({ rttMs: 600 });
  await sim.run(62 * MINUTE_MS);
  expectSound(sim, rules);

  const rows = new Map(sim.object.rows);
  const [key] = [...rows.keys()].sort();
  const { segment, room } = decodeStored(rows.get(key));
  const withEarlier = (earlier) =>
    replayFromRows(rows.set(key, encodeStored({ ...segment, cut: { ...segment.cut, earlier } }, room)));
  expect(verifyReplay(rules, withEarlier([]))).toMatchObject({ ok: false, tick: segment.startTick + 1 });
  for (const damaged of [[7], [[99]], [[[0, "text"]]], Array(999).fill([5])])
    expect(() => verifyReplay(rules, withEarlier(damaged))).toThrow(expect.objectContaining({ code: "bad_replay" }));
});

test("an endless match that records fast stays within the replay's bytes, and has no gap", async () => {
  const rules = worldRules("turns", { pages: 100 });
  const sim = host(rules);
  const players = [];
  while (players.length < 8) players.push(await sim.join());
  for (let round = 0; round < 42; round++)
    for (const { match } of players) await sim.until(match.command("say", { text: "!".repeat(90_000) }));
  expect(sim.usage.storedBytes).toBeLessThan(MAX_REPLAY_BYTES);
  expect(sim.replay().length).toBeGreaterThan(0.7 * MAX_REPLAY_BYTES);
  expectSound(sim, rules);
});

test("a match that ends straight after a cut has its result in the replay", async () => {
  const rules = worldRules("turns");
  const sim = host(rules);
  const ada = await sim.join();
  await sim.run(3 * HOUR_MS);
  await sim.until(ada.match.command("say", { text: "" }));
  expect(decodeStored([...sim.object.lastSegmentRows.values()][0]).segment.cut).toBeDefined();
  await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).end("Closing.")));
  expect(playReplay(rules, sim.replay())).toMatchObject({ cut: null, result: { reason: "Closing." } });
});

test("a deploy can make a match endless, even one that has outgrown its replay", async () => {
  const rules = worldRules("realtime", { tickRate: 1 });
  const sim = host(worldRules("realtime", { tickRate: 1, endless: false }));
  await sim.join();
  await sim.run(30_000);
  await sim.restart();
  const [[key, row]] = sim.object.lastSegmentRows;
  const { segment, room } = decodeStored(row);
  sim.object.rows.set(key, encodeStored(segment, { ...room, replayBytes: MAX_REPLAY_BYTES }));
  await sim.run(MINUTE_MS);
  expect(decodeReplay(sim.replay()).at(-1).start).toBe("gap");
  await sim.restart(rules);
  await sim.run(MINUTE_MS);
  expectSound(sim, rules);
  expect(sim.object.rows.has(rowKey(0, 0))).toBe(false);
});

test("an endless match has no age limit, but is abandoned when nobody has a seat", async () => {
  const rules = defineRules(worldRules("turns").game, { endless: true });
  const old = host(rules);
  const [{ token }] = admit(old, "ada");
  for (let visit = 0; visit < 20; visit++) {
    const socket = rawSocket(old).hello(token);
    await old.run(1000);
    socket.close();
    await old.run(20 * DAY_MS);
  }
  expect(old.result).toBeNull();
  (await old.join({ player: "ada" })).match.leave();
  await old.run(2 * MINUTE_MS);
  expect(old.result).toMatchObject({ outcome: "abandoned", reason: "Everyone left." });
  expect(() => defineRules(rules.game, { endless: "yes" })).toThrow("endless must be true or false");
});

test("counters go on past the sizes that other matches never reach", () => {
  const keys = [0, 99_999_999, 100_000_000, 1_000_000_000, 2 ** 40].map((number) => rowKey(number, 0));
  expect([keys.toSorted(), lastSegmentOf(keys)]).toEqual([keys, 2 ** 40]);
  const wordAt = (position) => Object.assign(new Stream([1, 2, 3]), { position }).word();
  expect(wordAt(2 ** 36)).not.toBe(wordAt(0));
});

test("deleting old rows keeps eight players at 30 Hz within twice the floor", async () => {
  // Rows do not depend on the tick rate, so a slow match shows how many an hour takes once deleting has begun.
  const slow = host(worldRules("realtime"));
  await slow.join();
  await slow.run(HOUR_MS);
  const rowsBefore = slow.usage.rowsWritten;
  await slow.run(HOUR_MS);
  const rowsWritten = slow.usage.rowsWritten - rowsBefore;

  const sim = host(tagRules({}, { endless: true }));
  const players = [];
  while (players.length < 8) players.push(await sim.join({ rttMs: 60, jitterMs: 10 }));
  const before = sim.usage;
  for (let change = 0; change < 4 * 60; change++) {
    for (const { match } of players) match.setInput({ move: { x: change % 2 ? 1 : -1, y: 0 } });
    await sim.run(250);
  }
  const hourly = (meter) => 60 * (sim.usage[meter] - before[meter]);
  const hour = Object.fromEntries(["alarms", "messagesIn", "awakeMs", "elapsedMs"].map((one) => [one, hourly(one)]));
  // The replay is stored for as long as the match runs, and not for a week after each hour.
  const usage = { ...hour, rowsWritten, storedBytes: MAX_REPLAY_BYTES, replayKeepDays: 1 / 24 };
  // Any match writes a row a second and sets an alarm every 10 s. docs/modes.md gives the rest.
  expect(rowsWritten).toBe(3600 + 360 + 144);
  expect(estimateCost(usage).dollarsPerMatchHour).toBeLessThan(2 * 0.00576);
});

test.each(["realtime", "lockstep", "turns"])(
  "a week in %s mode, with players coming and going, takes flat memory and flat storage",
  async (mode) => {
    setFlagsFromString("--expose-gc");
    const collectGarbage = runInNewContext("gc");
    const rules = worldRules(mode, { tickRate: 1 });
    const sim = host(rules);
    // Hibernation would free whatever had leaked.
    sim.object.hibernate = () => {};
    const days = [];
    let visitors = 0;
    // The resident is never away for as long as the grace period.
    const [{ token }] = admit(sim, "resident");
    for (let hour = 1; hour <= 7 * 24; hour++) {
      const resident = rawSocket(sim, { reads: true }).hello(token);
      await sim.run(1000);
      const party = [];
      while (party.length < 4) {
        const player = `guest:${++visitors}`.padEnd(42, "-");
        party.push({ player, ...(await sim.join({ player, rttMs: 100 })) });
      }
      admit(sim, `no-show ${hour}`);
      const watcher = await sim.watch();
      for (const { match } of party) await sim.until(match.command("say", { text: "hello" }));
      await sim.run(10_000);
      await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).kick(party[0].player, "Go.")));
      for (const { match } of [...party, watcher]) match.leave();
      await sim.run(2 * MINUTE_MS);
      resident.close();
      if (hour % 24 === 0) {
        // Buffers are freed in the background, by the end of the next collection.
        for (let pass = 0; pass < 2; pass++) collectGarbage();
        const { heapUsed, arrayBuffers } = process.memoryUsage();
        const { departed } = sim.object.match.inside.room;
        days.push({
          heap: heapUsed + arrayBuffers,
          stored: sim.storedBytes,
          rows: sim.object.rows.size,
          departed: departed.length,
        });
      }
      await sim.run(hour * HOUR_MS - sim.now);
    }
    const [second, last] = [days[1], days[6]];
    // Only the lists of kicked players and of no-shows are still filling, each up to its bound and in one row.
    expect(last.stored).toBeLessThan(1.15 * second.stored + 5 * 24 * 60);
    expect(last.rows).toBeLessThanOrEqual(1.15 * second.rows);
    expect(last.departed).toBeLessThanOrEqual(1.15 * second.departed);
    // The heap also holds the test and its compiled code, which vary by about 1 MB.
    expect(last.heap - second.heap).toBeLessThan(2_000_000);
    expect([sim.result, sim.logs]).toEqual([null, []]);
    expectSound(sim, rules);
  },
);
