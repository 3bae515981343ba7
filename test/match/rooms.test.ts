import { expect, test } from "vitest";
import { MAX_SPECTATORS } from "../../src/match/room/admission.ts";
import { tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, MINUTE_MS, admit, codeOf, diceRules, host, rawSocket } from "./support.ts";

const ROOM = { tickRate: 10, start: "host", teams: ["red", "blue"], seats: { min: 2, max: 4 } };
const column = ({ match }, name) => match.roster.map((entry) => entry[name]);

async function room(count, gameChanges = {}, changes = ENDS_ON_REQUEST) {
  const sim = host(tagRules({ ...ROOM, ...gameChanges }, changes));
  const players = [];
  while (players.length < count) players.push(await sim.join({ rttMs: 20 }));
  const done = async (promise) => {
    await sim.until(promise);
    await sim.run(200);
  };
  await sim.run(200);
  return { sim, players, done };
}

test("a waiting room does not tick, hibernates, and starts when its host says so", async () => {
  const { sim, players, done } = await room(1);
  await expect(done(players[0].match.start())).rejects.toThrow("needs 2 players, and has 1");
  const bea = await sim.join();
  await done(bea.match.command("say", { text: "hi" }));
  const { tick } = sim;
  await sim.run(MINUTE_MS);
  expect([sim.tick, sim.object.match, bea.match.status]).toEqual([tick, null, "waiting"]);
  await done(players[0].match.start());
  expect([bea.match.status, bea.match.confirmed.said, sim.tick > tick + 1]).toEqual(["playing", ["hi"], true]);
});

test("without a host's start, play begins at the least number of seats and others drop in", async () => {
  const { sim, players } = await room(1, { start: "auto" });
  expect(players[0].match.status).toBe("waiting");
  await sim.join();
  const { match } = await sim.join();
  await sim.run(100);
  expect([players[0].match.status, match.status, match.confirmed.players.size]).toEqual(["playing", "playing", 3]);
});

test("a game with no drop-in refuses newcomers once it has started, but not its own players", async () => {
  const { sim, players } = await room(2, { start: "auto", seats: { min: 2, max: 4, dropIn: false } });
  await expect(sim.join()).rejects.toMatchObject({ code: "locked", message: "This match has already started." });
  expect((await players[1].rejoin()).match.seat).toBe(1);
});

test("only the host can start, lock or kick", async () => {
  const { players, done } = await room(2);
  const { match } = players[1];
  for (const act of [() => match.start(), () => match.setLocked(true), () => match.kick(0)])
    await expect(done(act())).rejects.toMatchObject({ code: "forbidden" });
  expect([match.status, match.locked, match.roster.length]).toEqual(["waiting", false, 2]);
});

test("teams fill evenly, a player may change to one with room, and they are fixed once play starts", async () => {
  const joined = [];
  const { players, done } = await room(3, {}, { join: (_world, ctx) => void joined.push(`${ctx.seat} ${ctx.team}`) });
  expect(column(players[0], "team")).toEqual(["red", "blue", "red"]);
  await expect(done(players[1].match.setTeam("red"))).rejects.toThrow("That team is full.");
  await done(players[2].match.setTeam("blue"));
  expect(column(players[0], "team")).toEqual(["red", "blue", "blue"]);
  expect(joined).toEqual(["0 red", "1 blue", "2 red", "2 blue"]);
  await done(players[0].match.start());
  await expect(done(players[2].match.setTeam("red"))).rejects.toThrow("The teams are fixed.");
});

test("a wish for a team is honoured while it has room, and an unknown team is refused", async () => {
  const { sim } = await room(0);
  await expect(sim.join({ team: "green" })).rejects.toMatchObject({ code: "bad_team" });
  for (let count = 0; count < 2; count++) await sim.join({ team: "blue" });
  expect(column(await sim.join({ team: "blue" }), "team")).toEqual(["blue", "blue", "red"]);
});

test("ready marks, the lock and the host survive a restart", async () => {
  const { sim, players, done } = await room(2);
  await done(players[1].match.setReady(true));
  await done(players[0].match.setLocked(true));
  await sim.restart();
  await expect(sim.join()).rejects.toMatchObject({ code: "locked" });
  const bea = await players[1].rejoin();
  await sim.run(1000);
  expect([column(bea, "ready"), column(bea, "host"), bea.match.locked]).toEqual([[false, true], [true, false], true]);
  await done(bea.match.setReady(false));
  await done(players[0].match.setLocked(false));
  expect(column(await sim.join(), "ready")).toEqual([false, false, false]);
});

test.each(["host", "auto"])("a kicked player is told, and cannot come back or watch (start: %s)", async (start) => {
  const { sim, players, done } = await room(3, { start });
  await expect(done(players[0].match.kick(0))).rejects.toThrow("cannot kick themself");
  await expect(done(players[0].match.kick(3))).rejects.toThrow("Seat 3 is empty.");
  await done(players[0].match.kick(1));
  expect([players[1].match.error.code, column(players[2], "seat")]).toEqual(["kicked", [0, 2]]);
  await sim.restart();
  await expect(players[1].rejoin()).rejects.toMatchObject({ code: "kicked" });
  expect(codeOf(() => sim.object.call((match) => match.watch("Player 2", sim.now)))).toBe("kicked");
  const { match } = await sim.join();
  expect([match.seat, match.confirmed.players.of(1).id]).toEqual([1, 4]);
});

test("when the host leaves, the role passes on and the match continues", async () => {
  const { sim, players, done } = await room(3);
  players[0].match.leave();
  await sim.run(200);
  expect(column(players[2], "host")).toEqual([true, false]);
  await done(players[1].match.start());
  players[1].match.leave();
  await sim.run(500);
  expect([players[2].match.status, column(players[2], "host")]).toEqual(["playing", [true]]);
});

test("a host who drops briefly is still the host, and one who stays away is not", async () => {
  const { sim, players } = await room(2);
  players[0].link.cut(5000);
  await sim.run(15_000);
  expect(column(players[1], "host")).toEqual([true, false]);
  players[0].link.cut(15_000);
  await sim.run(20_000);
  expect(column(players[0], "host")).toEqual([false, true]);
});

test("everyone who asks for a rematch gets the first caller's code, and the others see who has asked", async () => {
  const { sim, players, done } = await room(3, { start: "auto" });
  const ask = (player, code) => sim.object.call((match) => match.rematch(player, code, sim.now));
  expect(codeOf(() => ask("Player 1", "EARLY"))).toBe("not_ended");
  await sim.run(2000);
  await done(players[0].match.command("say", { text: "end" }));
  await sim.run(5000);
  expect(ask("Player 2", "FIRST")).toEqual({
    code: "FIRST",
    entrant: { player: "Player 2", name: "Player 2", team: "blue" },
    expected: 3,
    heldFor: ["Player 1", "Player 2", "Player 3"],
  });
  await sim.run(200);
  expect(column(players[0], "rematch")).toEqual([false, true, false]);
  await sim.run(MINUTE_MS);
  expect([ask("Player 3", "SECOND").code, codeOf(() => ask("Stranger", "THIRD"))]).toEqual(["FIRST", "forbidden"]);
  await sim.run(200);
  expect(column(players[0], "rematch")).toEqual([false, true, true]);
});

test("a spectator takes no seat, gets no hidden field, and follows the match through a restart", async () => {
  const sim = host(diceRules());
  const players = [await sim.join(), await sim.join()];
  await expect(sim.join()).rejects.toMatchObject({ code: "full" });
  const { match } = await sim.watch();
  await sim.restart();
  await sim.until(players[0].match.command("roll"));
  await sim.run(1000);
  expect([match.seat, match.roster.length, match.confirmed.rolls]).toEqual([-1, 2, sim.world.rolls]);
  expect([...match.confirmed.players].map(({ total }) => total)).toEqual([undefined, undefined]);
  await expect(match.command("roll")).rejects.toMatchObject({ code: "forbidden" });
  await sim.until(players[1].match.command("resign"));
  await sim.run(100);
  expect(match.result.reason).toBe("Resigned.");
  await expect(sim.watch()).rejects.toMatchObject({ code: "ended" });
});

test("spectators are limited, and a place that is not taken up is freed", async () => {
  const { sim } = await room(1);
  const watch = (player) => sim.object.call((match) => match.watch(player, sim.now));
  for (let count = 0; count < MAX_SPECTATORS; count++) watch(`Fan ${count}`);
  expect(codeOf(() => watch("One more"))).toBe("full");
  expect(watch("Fan 0")).toEqual(watch("Fan 0"));
  await sim.run(21_000);
  expect(watch("One more").seat).toBeNull();
});

test("a reserved seat counts as taken, is shown to nobody, and is freed if its player never connects", async () => {
  const { sim, players } = await room(1);
  const [first] = admit(sim, "Bea", "Cy", "Di");
  expect(admit(sim, "Bea")).toEqual([first]);
  await sim.run(19_000);
  expect([codeOf(() => admit(sim, "Eve")), players[0].match.roster.length]).toEqual(["full", 1]);
  await sim.run(2000);
  expect(admit(sim, "Eve")[0].seat).toBe(1);
});

test("a pass that is asked for again just before it would expire is good for as long as a new one", async () => {
  const { sim } = await room(1);
  const ask = () => [...admit(sim, "Bea"), sim.object.call((match) => match.watch("Fan", sim.now))];
  const passes = ask();
  await sim.run(19_900);
  expect(ask()).toEqual(passes);
  await sim.run(19_000);
  expect(passes.map(({ token }) => rawSocket(sim).hello(token).closed)).toEqual([null, null]);
});

test("a party is seated together, on one team, or not at all", async () => {
  const { sim } = await room(1);
  expect(codeOf(() => admit(sim, "Bea", "Cy", "Di", "Eve"))).toBe("full");
  admit(sim, "Bea", "Cy");
  expect(sim.object.match.inside.room.seats.map(({ team }) => team)).toEqual(["red", "blue", "blue"]);
});
