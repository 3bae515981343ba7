// Matches that server.create makes: seats held for named players, and a wait for the first player.
import { defineBackend } from "edgetick";
import { describe, expect, test } from "vitest";
import { shopRules } from "./backend-game.ts";
import { DAY_MS, MINUTE_MS, host } from "./support.ts";

const HOLD_MS = 15 * MINUTE_MS;
const LINE_UP = [
  { player: "ada", name: "Ada (1)", team: "blue" },
  { player: "bo", team: "red" },
  { player: "cy", name: "Cy (3)", team: "blue" },
];
const LOCKED = { code: "locked" };

describe.each(["realtime", "turns"])("in %s mode", (mode) => {
  function final({ seats = {}, hooks = {}, origin = {}, backend } = {}) {
    const rules = shopRules(mode, hooks, { teams: ["red", "blue"], seats: { min: 2, max: 4, ...seats } });
    const calls = { reward() {}, question: () => null };
    const options = { options: { topic: "cats" }, backend: backend && defineBackend(rules, { ...backend, calls }) };
    const sim = host(rules, options, { holdMs: HOLD_MS, lineUp: LINE_UP, ...origin });
    const join = (player, more = {}) => sim.join({ player, ...more });
    return { sim, join, runTo: (atMs) => sim.run(atMs - sim.now) };
  }

  test("seats, names and teams are held through hibernation and crashes, and play starts when all have come", async () => {
    const { sim, join } = final();
    await sim.run(5 * MINUTE_MS);
    await sim.restart();
    await expect(join("eve")).rejects.toMatchObject(LOCKED);
    const cy = await join("cy", { name: "Impostor", team: "red" });
    const bo = await join("bo", { name: "Bo" });
    await sim.run(5 * MINUTE_MS);
    await sim.restart();
    await sim.run(MINUTE_MS);
    expect([bo.match.status, cy.match.isHost]).toEqual(["waiting", true]);
    await join("ada");
    await sim.run(500);
    expect(bo.match.status).toBe("playing");
    expect(bo.match.roster.map(({ seat, name, team }) => [seat, name, team])).toEqual([
      [0, "Ada (1)", "blue"],
      [1, "Bo", "red"],
      [2, "Cy (3)", "blue"],
    ]);
    await expect(join("eve")).rejects.toMatchObject(LOCKED);
  });

  test("a player who leaves the waiting room empty is waited for, and gets the same seat again", async () => {
    const { sim, join } = final();
    (await join("cy")).match.leave();
    await sim.run(10 * MINUTE_MS);
    const [ada] = [await join("ada"), await join("bo")];
    await sim.run(1000);
    expect(ada.match.status).toBe("waiting");
    expect((await join("cy")).match.seat).toBe(2);
    await sim.run(500);
    expect(ada.match.status).toBe("playing");
  });

  test("the host cannot kick or lock, and nobody can change teams", async () => {
    const { sim, join } = final();
    const { match } = await join("ada");
    await expect(sim.until(match.kick(1))).rejects.toMatchObject({ code: "forbidden" });
    await expect(sim.until(match.setLocked(true))).rejects.toMatchObject({ code: "forbidden" });
    await expect(sim.until(match.setTeam("red"))).rejects.toThrow("The teams are fixed.");
  });

  test.each([true, false])(
    "when the hold ends it starts short, and dropIn %s decides about a latecomer",
    async (dropIn) => {
      const { sim, join, runTo } = final({ seats: { dropIn } });
      const [{ match }] = [await join("cy"), await join("bo")];
      await runTo(HOLD_MS - 1000);
      expect(match.status).toBe("waiting");
      await sim.run(2000);
      expect(match.status).toBe("playing");
      await expect(join("eve")).rejects.toMatchObject(LOCKED);
      expect(
        await join("ada").then(
          (ada) => ada.match.seat,
          ({ code }) => code,
        ),
      ).toBe(dropIn ? 0 : "locked");
      await sim.until(match.command("do", { what: "win" }));
      await sim.run(500);
      expect(sim.neighbours.reports).toMatchObject([{ outcome: "finished", noShows: dropIn ? [] : ["ada"] }]);
    },
  );

  test.each([[[]], [["bo"]], [["ada", "cy"]]])(
    "with only %j it is abandoned, and the result says who came",
    async (came) => {
      const { sim, join, runTo } = final();
      for (const player of came) await join(player);
      await runTo(HOLD_MS - 1000);
      expect(sim.result).toBeNull();
      await sim.run(2000);
      expect(sim.neighbours.reports).toMatchObject([
        {
          ...{ outcome: "abandoned", reason: "no_show", options: { topic: "cats" }, public: false },
          players: came.map((player) => ({ player, rank: null })),
          noShows: ["ada", "bo", "cy"].filter((player) => !came.includes(player)),
        },
      ]);
      await expect(join(came.includes("bo") ? "cy" : "bo")).rejects.toMatchObject({ code: "ended" });
      await sim.run(2 * MINUTE_MS);
      expect(sim.storedBytes).toBe(0);
    },
  );

  test("a player who asks at the last moment is waited for", async () => {
    const { sim, join, runTo } = final();
    await join("ada");
    await runTo(HOLD_MS - 100);
    const { match } = await join("bo", { rttMs: 1000 });
    await sim.run(2000);
    expect(match.status).toBe("playing");
  });

  test("no bot comes during the hold, and one that has taken a no-show's seat gives it back", async () => {
    const { sim, join, runTo } = final({ hooks: { bot() {} } });
    const { match } = await join("bo");
    await runTo(HOLD_MS - 1000);
    expect(match.roster).toHaveLength(1);
    await sim.run(2000);
    expect([match.status, match.roster[0].bot]).toEqual(["playing", true]);
    await join("ada");
    await sim.run(500);
    expect(match.roster).toMatchObject([{ name: "Ada (1)", bot: false }, { name: "bo" }]);
  });

  test.each([true, false])("a game that waits for its host does so until the hold ends: asked %s", async (isAsked) => {
    const { sim, join, runTo } = final({ seats: { start: "host" } });
    const [{ match }] = [await join("ada"), await join("bo"), await join("cy")];
    if (isAsked) await sim.until(match.start());
    await sim.run(2000);
    expect(match.status).toBe(isAsked ? "playing" : "waiting");
    if (!isAsked) await runTo(HOLD_MS + 1000);
    expect(match.status).toBe("playing");
  });

  test("players who all drop out of play keep their seats until the hold ends", async () => {
    const { sim, join, runTo } = final({ seats: { dropIn: false } });
    const players = [await join("ada"), await join("bo"), await join("cy")];
    await sim.run(500);
    for (const { match } of players) match.disconnect();
    await runTo(HOLD_MS - 5000);
    expect((await players[1].rejoin()).match).toMatchObject({ seat: 1, status: "playing" });
  });

  test("the backend's join runs when each player comes, and a refusal leaves the seat held", async () => {
    const asked = [];
    const { sim, join } = final({
      backend: {
        join({ player, data }) {
          asked.push(player);
          return data ? { profile: { level: data } } : { refuse: "No ticket." };
        },
      },
    });
    await expect(join("eve", { data: 1 })).rejects.toMatchObject(LOCKED);
    await expect(join("ada")).rejects.toMatchObject({ code: "refused" });
    await sim.restart();
    const ada = await (await join("ada", { data: 7 })).rejoin();
    await join("bo", { data: 1 });
    await join("cy", { data: 1 });
    await sim.until(ada.match.command("do", { what: "level" }));
    expect([asked, sim.world.said]).toEqual([["ada", "ada", "bo", "cy"], ["level 7"]]);
  });

  test("a player whom the operator kicks is not waited for, and a hold does not count as age", async () => {
    const { sim, join } = final({ origin: { holdMs: 2 * DAY_MS, public: true } });
    await sim.run(DAY_MS);
    expect(sim.neighbours.listing.openSeats).toBe(0);
    const [{ match }] = [await join("ada"), await join("bo")];
    sim.object.call((authority) => authority.operate(sim.now).kick("cy", "Disqualified."));
    await sim.run(500);
    expect(match.status).toBe("playing");
    await expect(join("cy")).rejects.toMatchObject({ code: "kicked" });
  });

  test("with no line-up it waits for its first player, and is then like any other match", async () => {
    const [unopened, opened] = [0, 1].map(() => final({ origin: { lineUp: undefined, public: true } }));
    await unopened.runTo(HOLD_MS - 1000);
    expect([unopened.sim.result, unopened.sim.neighbours.listing]).toMatchObject([
      null,
      { openSeats: 4, standby: true },
    ]);
    await unopened.sim.run(2000);
    expect([unopened.sim.result.reason, unopened.sim.neighbours.reports]).toEqual(["no_show", []]);
    await opened.sim.run(5 * MINUTE_MS);
    (await opened.join("eve")).match.leave();
    await opened.sim.run(MINUTE_MS + 1000);
    expect(opened.sim.result.reason).toBe("Everyone left.");
  });
});
