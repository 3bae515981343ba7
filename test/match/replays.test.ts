import { defineGame, defineRules, playReplay, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { decodeStored, encodeStored } from "../../src/core/formats/stored-match.ts";
import { MAX_REPLAY_BYTES } from "../../src/match/persistence/stretches.ts";
import { RIGHT, plain, tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, codeOf, diceRules, host, segmentsOf } from "./support.ts";

/** Every tick looks into the past, so a frame alone is never enough to go on from. */
function chase(version = 1, meddle = () => {}) {
  const extra = version > 1 && { laps: t.int(0, 9).default(4) };
  const game = defineGame({
    name: "chase",
    version,
    tickRate: 10,
    seats: { min: 1, max: 4 },
    state: {
      ...extra,
      players: t.table({ x: t.fixed(0, 1e5, 1 / 16), seen: t.float(), luck: t.int(0, 9).ownerOnly() }),
    },
    input: { move: t.stick() },
    events: { second: { tick: t.int(0, 1e6) } },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      me.x += input.move.x * 100 * ctx.dt;
      for (const { x } of ctx.rewind(ctx.seat).players) me.seen += x;
    },
  });
  return defineRules(game, {
    join: (world, ctx) => void world.players.spawn({ luck: ctx.random.int(1, 9) }, { owner: ctx.seat }),
    step(world, ctx) {
      if (ctx.tick % 10 === 0) ctx.emit("second", { tick: ctx.tick });
      meddle(world, ctx);
    },
  });
}

const withoutKeys = (view) => JSON.parse(JSON.stringify(view, (name, value) => (name === "key" ? undefined : value)));

describe("a replay of several segments, a restart and a deploy", () => {
  const rules = [chase(1), chase(2)];
  /** The server's world at each tick, as it was last played. */
  const worlds = new Map();
  let bytes;
  let deployTick;

  beforeAll(async () => {
    const sim = host(rules[0], { seed: 4 });
    async function record(ms) {
      for (let passed = 0; passed < ms; passed += 50) {
        await sim.run(50);
        worlds.set(sim.tick, plain(sim.world));
      }
    }
    const players = [await sim.join({ name: "Ada", rttMs: 120 }), await sim.join({ name: "Bea", rttMs: 30 })];
    players[0].match.setInput(RIGHT);
    await record(30_500);
    await sim.restart();
    await record(20_000);
    await sim.restart(rules[1]);
    deployTick = sim.tick;
    (await players[0].rejoin()).match.setInput(RIGHT);
    await record(25_000);
    bytes = sim.replay();
    expect(segmentsOf(sim)).toHaveLength(5);
  });

  test("verifies with the rules of both versions, and says which are missing otherwise", () => {
    expect(verifyReplay(rules, bytes)).toEqual({ ok: true, ticks: Math.max(...worlds.keys()) });
    for (const open of [verifyReplay, playReplay]) {
      expect(() => open(rules[0], bytes)).toThrow(
        `From tick ${deployTick}, this replay needs the rules of chase version 2`,
      );
      expect(codeOf(() => open(tagRules(), bytes))).toBe("wrong_rules");
      expect(() => open(tagRules(), bytes)).toThrow(expect.objectContaining({ cause: { game: "chase", version: 1 } }));
    }
  });

  test("verifyReplay names the first tick and field that differ", () => {
    const drifting = chase(1, (world, ctx) => ctx.tick === 263 && world.players.of(1).x++);
    expect(verifyReplay([drifting, rules[1]], bytes)).toMatchObject({
      ok: false,
      tick: 263,
      field: expect.stringMatching(/^players\[\d\]\.(x|seen)$/),
    });
    const lucky = chase(2, (world, ctx) => ctx.tick === 600 && (world.players.of(0).luck = 0));
    expect(verifyReplay([rules[0], lucky], bytes)).toMatchObject({ ok: false, tick: 600, field: "players[1].luck" });
  });

  test("verifyReplay names the tick of a difference that is gone by the next stored frame", () => {
    const blip = chase(2, (world, ctx) => void (world.laps = ctx.tick === 600 ? 5 : 4));
    expect(verifyReplay([rules[0], blip], bytes)).toMatchObject({ ok: false, tick: 600, field: null });
  });

  test("seeking anywhere, in any order, shows the world as it was played, hidden fields included", () => {
    const player = playReplay(rules, bytes);
    player.pause();
    const edges = [200, 400, deployTick + 200].flatMap((tick) => [tick + 2, tick - 1, tick, tick + 1, tick + 3]);
    for (const tick of [player.lastTick, 20, deployTick + 5, deployTick - 1, 310, ...edges, 25]) {
      player.seek(tick);
      expect([player.tick, withoutKeys(player.view(0))]).toEqual([tick, worlds.get(tick)]);
    }
    expect(player.roster.map(({ name }) => name)).toEqual(["Ada", "Bea"]);
    player.seek(deployTick);
    expect(player.view(0).laps).toBe(4);
  });

  test("a seek past either end stops at it", () => {
    const player = playReplay(rules, bytes);
    const reached = [Infinity, -5, NaN].map((tick) => (player.seek(tick), player.tick));
    expect(reached).toEqual([player.lastTick, player.firstTick, player.firstTick]);
  });

  test("it plays at its speed, blends between ticks, and stands still while paused", () => {
    const player = playReplay(rules, bytes);
    player.seek(100);
    player.view(0);
    expect(player.view(550).players.of(0).x).toBeCloseTo(worlds.get(105).players[0].x + 5);
    player.speed = 4;
    player.view(1050);
    expect(player.tick).toBe(125);
    player.pause();
    player.view(2000);
    expect([player.tick, player.paused]).toEqual([125, true]);
    player.play();
    player.view(9000);
    player.view(9250);
    expect(player.tick).toBe(135);
  });

  test("playing through fires each event once, seeking fires none, and the end pauses", () => {
    const player = playReplay(rules, bytes);
    const heard = [];
    player.on("second", ({ tick }, info) => heard.push([tick, info.tick]));
    player.seek(105);
    player.speed = 7;
    for (let nowMs = 0; !player.paused; nowMs += 130) player.view(nowMs);
    const expected = [...worlds.keys()].filter((tick) => tick > 105 && tick % 10 === 0).sort((a, b) => a - b);
    expect(heard).toEqual(expected.map((tick) => [tick, tick]));
    expect(withoutKeys(player.view(0))).toEqual(worlds.get(player.lastTick));
    player.play();
    expect(player.tick).toBe(player.firstTick);
  });

  test("a truncated, corrupt, newer or foreign file gets a clear error", () => {
    const changed = (place, change) => bytes.map((byte, index) => (index === place ? change(byte) : byte));
    const cases = [
      ...[0, 3, 8, 9, 500, bytes.length - 1].map((length) => [bytes.slice(0, length), /is truncated/]),
      ...[9, 77, 4000, bytes.length - 1].map((place) => [changed(place, (byte) => byte ^ 16), /is corrupt/]),
      [Uint8Array.from([...bytes, 0]), /is corrupt/],
      [changed(4, () => 3), /format version 3, which is newer/],
      [new TextEncoder().encode('{"error":"not_found"}'), /not in edgetick's format/],
      [replayFromRows(new Map()), /is corrupt/],
      ["a path", /is a Uint8Array/],
    ];
    for (const open of [verifyReplay, playReplay]) {
      for (const [file, message] of cases) {
        expect(() => open(rules, file)).toThrow(message);
        expect(codeOf(() => open(rules, file))).toBe("bad_replay");
      }
    }
  });
});

test("a turn-based replay plays its moves at a steady pace, however far apart they were", async () => {
  const rules = diceRules();
  const sim = host(rules);
  const players = [await sim.join(), await sim.join()];
  for (let move = 0; move < 6; move++) {
    await sim.run(move * 100_000);
    await sim.until(players[move % 2].match.command("roll"));
  }
  const player = playReplay(rules, sim.replay());
  const counts = Array.from({ length: 14 }, (_, step) => player.view(step * 500).rolls.length);
  expect([...new Set(counts)]).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect(player.view(9000).rolls).toEqual(sim.world.rolls);
});

test("a replay goes only to the match's players, only after the end, and holds no token or identity", async () => {
  const rules = tagRules({}, ENDS_ON_REQUEST);
  const sim = host(rules);
  const [ada, quitter, watcher] = [await sim.join({ name: "Ada" }), await sim.join({ name: "Bea" }), await sim.watch()];
  await expect(ada.match.replay()).rejects.toMatchObject({ code: "not_ended" });
  quitter.match.leave();
  await sim.until(ada.match.command("say", { text: "end" }));
  await expect(watcher.match.replay()).rejects.toMatchObject({ code: "forbidden" });
  expect(await quitter.match.replay()).toEqual(replayFromRows(sim.object.rows));
  const text = JSON.stringify(segmentsOf(sim));
  expect(text).toContain("Ada");
  for (const secret of ["Player 1", sim.object.match.inside.room.seats[0].token]) expect(text).not.toContain(secret);
  expect(playReplay(rules, await ada.match.replay()).result).toEqual(ada.match.result);
});

test("a match that outgrows its replay stops growing, and its replay verifies and plays across the gap", async () => {
  const rules = chase();
  const sim = host(rules);
  const ada = await sim.join({ rttMs: 200 });
  ada.match.setInput(RIGHT);
  await sim.run(25_000);
  await sim.restart();
  const [[key, row]] = sim.object.lastSegmentRows;
  const { segment, room } = decodeStored(row);
  sim.object.rows.set(key, encodeStored(segment, { ...room, replayBytes: MAX_REPLAY_BYTES }));
  await sim.run(45_000);
  expect(sim.object.rows.size).toBe(2);
  const fromTick = segmentsOf(sim)[0].state.tick;
  expect(verifyReplay(rules, sim.replay())).toEqual({
    ok: true,
    ticks: fromTick,
    gaps: [{ fromTick, toTick: sim.tick }],
  });
  const player = playReplay(rules, sim.replay());
  player.speed = 10;
  for (let nowMs = 0; !player.paused; nowMs += 500) player.view(nowMs);
  expect(withoutKeys(player.view(0))).toEqual(plain(sim.world));
});

async function recorded(ms) {
  const sim = host(chase());
  (await sim.join()).match.setInput(RIGHT);
  await sim.run(ms);
  return sim;
}

test.each([
  ["seek", (player) => player.seek(5), 5],
  ["pause", (player) => player.pause(), 20],
])("a listener's %s takes effect at its event", async (_, act, tick) => {
  const player = playReplay(chase(), (await recorded(6000)).replay());
  player.on("second", (event) => event.tick === 20 && act(player));
  player.speed = 4;
  for (const nowMs of [0, 1000]) player.view(nowMs);
  expect(player.tick).toBe(tick);
});

test("under rules that changed without a new version, play still ends as the match did", async () => {
  const sim = await recorded(6000);
  const player = playReplay(
    chase(1, (world) => world.players.of(0).x++),
    sim.replay(),
  );
  player.seek(player.lastTick);
  expect(withoutKeys(player.view())).toEqual(plain(sim.world));
});

test("an event that only an earlier version has can be listened to", async () => {
  const sim = await recorded(3000);
  const next = defineRules(defineGame({ name: "chase", version: 2, seats: { min: 1, max: 4 }, state: {} }), {});
  await sim.restart(next);
  await sim.run(1000);
  const player = playReplay([chase(), next], sim.replay());
  const heard = [];
  player.on("second", ({ tick }) => heard.push(tick));
  for (const nowMs of [0, 1000, 1500]) player.view(nowMs);
  expect(heard).toEqual([10]);
});
