// Who a waiting room waits for: absent players, an idle host, and an empty team.
import { defineGame, defineRules, t } from "edgetick";
import { describe, expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";
import { MINUTE_MS, admit, codeOf, diceRules, host } from "./support.ts";

const GAME = { tickRate: 5, start: "host", seats: { min: 2, max: 3 } };
const BOTS = { bot: () => undefined };
const column = ({ match }, name) => match.roster.map((entry) => entry[name]);

async function room(count, game = {}, changes = {}, origin = {}) {
  const sim = host(tagRules({ ...GAME, ...game }, changes), {}, origin);
  const players = [];
  while (players.length < count) players.push(await sim.join());
  await sim.run(200);
  return { sim, players };
}

describe("an absent player", () => {
  test.each([45_000, 9.5 * MINUTE_MS])("who spends %i ms sharing the code comes back as the host", async (ms) => {
    const { sim, players } = await room(1);
    players[0].link.cut(ms);
    await sim.run(ms + 20_000);
    expect([players[0].match.status, column(players[0], "host")]).toEqual(["waiting", [true]]);
  });

  test("keeps the room for ten minutes, and then it ends", async () => {
    const { sim, players } = await room(1);
    players[0].match.disconnect();
    await sim.run(10.5 * MINUTE_MS);
    expect(sim.result).toBeNull();
    await sim.run(MINUTE_MS);
    expect(sim.result.outcome).toBe("abandoned");
  });

  test("yields after 30 s, and only to a newcomer who finds the room full", async () => {
    const { sim, players } = await room(2);
    players[1].match.disconnect();
    await sim.run(25_000);
    await sim.join();
    expect(codeOf(() => admit(sim, "Early"))).toBe("full");
    await sim.run(6000);
    expect(codeOf(() => admit(sim, "One", "Two"))).toBe("full");
    expect(column(players[0], "name")).toEqual(["Player 1", "Player 2", "Player 3"]);
    expect(column(await sim.join(), "name")).toEqual(["Player 1", "Player 4", "Player 3"]);
  });

  test.each([
    [20_000, 3],
    [31_000, 2],
  ])("who has been away %i ms leaves %i to be dealt in", async (ms, count) => {
    const dealt = [];
    const { sim, players } = await room(3, {}, { start: (_world, ctx) => void dealt.push(ctx.roster.length) });
    players[2].match.disconnect();
    await sim.run(ms);
    await sim.until(players[0].match.start());
    await sim.run(500);
    expect([players[0].match.status, dealt]).toEqual(["playing", [count]]);
  });

  test("whose pass is on its way is dealt in", async () => {
    const { sim, players } = await room(3, { seats: { min: 2, max: 3, dropIn: false } });
    players[2].match.disconnect();
    await sim.run(MINUTE_MS);
    admit(sim, "Player 3");
    await sim.until(players[0].match.start());
    await sim.run(1000);
    expect((await players[2].rejoin()).match.status).toBe("playing");
  });

  test("does not keep a bot from the seat when the host starts", async () => {
    const { sim, players } = await room(2, { seats: { min: 2, max: 2 } }, BOTS);
    players[1].match.disconnect();
    await sim.run(31_000);
    await sim.until(players[0].match.start());
    await sim.run(500);
    expect([players[0].match.status, column(players[0], "name")]).toEqual(["playing", ["Player 1", "Bot 2"]]);
  });

  test.each([5, 120])("keeps the seat for exactly a graceSeconds of %i", async (graceSeconds) => {
    const { sim, players } = await room(3, {}, { graceSeconds });
    players[2].match.disconnect();
    await sim.run(graceSeconds * 1000 - 500);
    expect(codeOf(() => admit(sim, "Stranger"))).toBe("full");
    await sim.run(1000);
    expect(players[0].match.roster).toHaveLength(2);
  });

  test("keeps a turn-based seat for good", async () => {
    const sim = host(diceRules({ start: "host" }));
    for (const { match } of [await sim.join(), await sim.join()]) match.disconnect();
    await sim.run(60 * MINUTE_MS);
    expect(codeOf(() => admit(sim, "Stranger"))).toBe("full");
  });

  test("takes the room off the list until they are back", async () => {
    const { sim, players } = await room(1, {}, {}, { public: true });
    players[0].link.cut(5 * MINUTE_MS);
    await sim.run(1000);
    expect(sim.neighbours.listing).toMatchObject({ deserted: true, openSeats: 0 });
    await sim.run(5.5 * MINUTE_MS);
    expect([sim.neighbours.listing.deserted, sim.neighbours.listing.openSeats]).toEqual([undefined, 2]);
  });
});

describe("a host who does not start", () => {
  test("passes the role to each ready player in turn, although the room hibernates", async () => {
    const { sim, players } = await room(3, {}, {}, { public: true });
    await sim.until(Promise.all(players.map(({ match }) => match.setReady(true))));
    await sim.run(44_000);
    expect([sim.object.match, column(players[0], "host")]).toEqual([null, [true, false, false]]);
    await sim.run(2000);
    expect(column(players[0], "host")).toEqual([false, true, false]);
    await sim.run(45_000);
    await sim.until(players[2].match.start());
    await sim.run(500);
    expect(players[0].match.status).toBe("playing");
  });

  test.each([
    ["the room is private", 2, true, false],
    ["nobody is ready", 2, false, true],
    ["there are too few to start", 3, true, true],
  ])("keeps the role if %s", async (_, min, isReady, isPublic) => {
    const { sim, players } = await room(2, { seats: { min, max: 3 } }, {}, { public: isPublic });
    await sim.until(players[1].match.setReady(isReady));
    await sim.run(MINUTE_MS);
    expect(column(players[1], "host")).toEqual([true, false]);
  });
});

describe("a team with no players", () => {
  const CLOSED = { start: "auto", teams: ["cats", "dogs"], seats: { min: 2, max: 6, dropIn: false } };

  async function twoDogs(game, changes, origin) {
    const { sim } = await room(0, { ...CLOSED, ...game }, changes, origin);
    const players = [await sim.join({ team: "dogs" }), await sim.join({ team: "dogs" })];
    await sim.run(1000);
    return { sim, players, state: () => [players[0].match.status, ...column(players[0], "team")].join(" ") };
  }

  test.each([
    ["a newcomer", ({ sim }) => sim.join(), "playing dogs dogs cats"],
    ["a change of teams", ({ sim, players }) => sim.until(players[0].match.setTeam("cats")), "playing cats dogs"],
    ["a lock", ({ sim, players }) => sim.until(players[0].match.setLocked(true)), "playing dogs cats"],
  ])("holds up a closed match until %s", async (_, act, after) => {
    const dogs = await twoDogs();
    expect(dogs.state()).toBe("waiting dogs dogs");
    await act(dogs);
    await dogs.sim.run(1000);
    expect(dogs.state()).toBe(after);
  });

  test.each([
    ["newcomers can fill it", { seats: { min: 2, max: 6 } }, {}, {}, "playing dogs dogs"],
    ["bots fill it", {}, { ...BOTS, bots: { fillTo: 3 } }, {}, "playing dogs dogs cats"],
    ["a rematch can balance it", {}, {}, { expected: 2 }, "playing dogs cats"],
  ])("holds nothing up if %s", async (_, game, changes, origin, state) => {
    expect((await twoDogs(game, changes, origin)).state()).toBe(state);
  });

  test("refuses the start of a host who has locked the room", async () => {
    const { sim, players } = await twoDogs({ start: "host", seats: { min: 2, max: 6 } });
    await sim.until(players[0].match.setLocked(true));
    await expect(sim.until(players[0].match.start())).rejects.toThrow("A team has no players.");
  });

  test("gets its bots before a host's start closes the match", async () => {
    const { sim, players, state } = await twoDogs({ start: "host" }, { ...BOTS, bots: { fillTo: 4 } });
    await sim.until(players[0].match.start());
    await sim.run(500);
    expect(state()).toBe("playing dogs dogs cats cats");
  });

  test("ends a queue's match as a no-show", async () => {
    const queue = { name: "ranked", seats: 4, rated: true };
    const { sim } = await room(0, { ...CLOSED, seats: { min: 2, max: 4 } }, {}, { queue });
    admit(sim, ...["dogs", "dogs", "cats", "cats"].map((team, at) => ({ player: `Player ${at + 1}`, name: "", team })));
    const [{ match }] = [await sim.join(), await sim.join()];
    await sim.run(21_000);
    expect([match.result.reason, sim.neighbours.reports]).toEqual(["no_show", []]);
  });
});

test.each(["realtime", "turns"])("in %s mode, time and timers wait for play to start", async (mode) => {
  const game = defineGame({
    name: "clock",
    mode,
    start: "host",
    seats: { min: 1, max: 2 },
    state: { times: t.list(t.int(0, 999), 9) },
    commands: { look: {} },
    timers: { ring: {} },
  });
  const note = (world, _payload, ctx) => void world.times.push(ctx.time);
  const setup = (_world, ctx) => ctx.after(2, "ring");
  const sim = host(defineRules(game, { setup, commands: { look: note }, timers: { ring: note } }));
  const { match } = await sim.join();
  await sim.run(30_000);
  await sim.until(match.command("look"));
  expect([sim.world.times, match.time]).toEqual([[0], 0]);
  await sim.until(match.start());
  await sim.run(3000);
  expect(sim.world.times).toEqual([0, 2]);
});
