// A shared screen: a spectator who hosts.
import { describe, expect, test } from "vitest";
import { MAX_SPECTATORS } from "../../src/match/room/admission.ts";
import { lockstepTag } from "../lockstep/support.ts";
import { shopRules } from "./backend-game.ts";
import { HOUR_MS, MINUTE_MS, diceRules, host } from "./support.ts";

const FORBIDDEN = { code: "forbidden" };

describe.each(["realtime", "turns"])("in %s mode", (mode) => {
  async function party(seats = {}, origin = {}) {
    const sim = host(shopRules(mode, {}, { seats: { min: 1, max: 4, start: "host", ...seats } }), {}, origin);
    return { sim, screen: await sim.watch({ screen: true }) };
  }

  test("a screen takes no seat, and starts, locks and kicks, which no player may", async () => {
    const { sim, screen } = await party();
    await expect(sim.until(screen.match.start())).rejects.toThrow("This game needs 1 players, and has 0.");
    const [ada, bo] = [await sim.join(), await sim.join()];
    expect([screen.match.seat, ada.match.seat]).toEqual([-1, 0]);
    expect([screen, ada, bo].map(({ match }) => match.isHost)).toEqual([true, false, false]);
    await expect(sim.until(ada.match.start())).rejects.toMatchObject(FORBIDDEN);
    await sim.until(screen.match.setLocked(true));
    await expect(sim.join()).rejects.toMatchObject({ code: "locked" });
    await sim.until(screen.match.start());
    await sim.run(500);
    await sim.until(screen.match.kick(1));
    await sim.until(ada.match.command("do", { what: "host" }));
    expect([screen.match.status, bo.match.error.code, sim.world.said]).toEqual(["playing", "kicked", ["host null"]]);
  });

  test("a screen cannot play, and a plain spectator cannot host", async () => {
    const { sim, screen } = await party();
    const spectator = await sim.watch();
    await expect(sim.until(screen.match.command("do", { what: "win" }))).rejects.toMatchObject(FORBIDDEN);
    await expect(sim.until(screen.match.setReady(true))).rejects.toThrow("It can only start, lock and kick.");
    await expect(spectator.match.start()).rejects.toMatchObject(FORBIDDEN);
    await expect(sim.watch({ screen: true })).rejects.toThrow("already has a shared screen");
  });

  test("it keeps the role through a short absence, loses it after 30 s, and takes it back on its return", async () => {
    const { sim, screen } = await party();
    const ada = await sim.join();
    screen.match.disconnect();
    await sim.run(28_000);
    expect(ada.match.isHost).toBe(false);
    await sim.run(3000);
    expect(ada.match.isHost).toBe(true);
    await sim.run(HOUR_MS);
    const back = await screen.rejoin();
    await sim.until(back.match.setLocked(true));
    expect([back.match.isHost, ada.match.isHost, ada.match.locked]).toEqual([true, false, true]);
    back.match.leave();
    await sim.run(500);
    expect(ada.match.isHost).toBe(true);
  });

  test("its commands run once through hibernation, crashes and lost writes", async () => {
    const { sim, screen } = await party();
    await sim.join();
    await sim.join();
    await sim.evict();
    await sim.until(screen.match.setLocked(true));
    sim.faults.failedWrites = 1;
    await sim.until(screen.match.kick(1));
    await sim.restart();
    await sim.until(screen.match.start());
    await sim.run(15_000);
    expect(screen.match).toMatchObject({ status: "playing", locked: true, roster: [{ seat: 0, host: false }] });
  });

  test("a room with only its screen stays open and listed, and closes after the screen has gone", async () => {
    const { sim, screen } = await party({}, { public: true });
    await sim.run(13 * HOUR_MS);
    expect(sim.neighbours.listing).toMatchObject({ players: 0, openSeats: 4, standby: true });
    (await sim.join()).match.leave();
    await sim.run(HOUR_MS);
    screen.match.disconnect();
    await sim.run(MINUTE_MS);
    expect([sim.result, sim.neighbours.listing]).toMatchObject([null, { openSeats: 0, deserted: true }]);
    await sim.run(10 * MINUTE_MS + 1000);
    expect(sim.result.outcome).toBe("abandoned");
  });

  test.each([
    [true, undefined],
    [false, "abandoned"],
  ])("with dropIn %s, a match whose players have left has the outcome %s", async (dropIn, outcome) => {
    const { sim, screen } = await party({ dropIn });
    const ada = await sim.join();
    await sim.until(screen.match.start());
    await sim.run(500);
    ada.match.leave();
    await sim.run(5 * MINUTE_MS);
    expect(screen.match.result?.outcome).toBe(outcome);
  });

  test("a flood of its commands stays within its write budget", async () => {
    const { sim, screen } = await party();
    const before = sim.usage.rowsWritten;
    let last;
    for (let sent = 0; sent < 600; sent++) {
      last = screen.match.setLocked(sent % 2 === 0);
      await sim.run(50);
    }
    await sim.until(last);
    expect(sim.usage.rowsWritten - before).toBeLessThan(60);
  });
});

test("a screen sees no hidden field, and gets no replay", async () => {
  const sim = host(diceRules());
  const { match } = await sim.watch({ screen: true });
  const [ada] = [await sim.join(), await sim.join()];
  await sim.until(ada.match.command("roll"));
  await sim.until(ada.match.command("resign"));
  expect([...match.confirmed.players].map(({ total }) => total)).toEqual([undefined, undefined]);
  await expect(match.replay()).rejects.toMatchObject(FORBIDDEN);
});

test("a screen gets its place back among a full house of spectators", async () => {
  const sim = host(diceRules());
  const screen = await sim.watch({ screen: true });
  screen.match.leave();
  await sim.run(500);
  for (let count = 0; count < MAX_SPECTATORS; count++) sim.object.call((match) => match.watch(`s${count}`, sim.now));
  expect((await screen.rejoin()).match.isHost).toBe(true);
});

test("a screen hosts a lockstep match", async () => {
  const sim = host(lockstepTag({ seats: { min: 1, max: 4, start: "host" } }));
  const { match } = await sim.watch({ screen: true });
  await sim.join();
  await sim.join();
  await sim.until(match.start());
  await sim.run(1000);
  await sim.until(match.kick(1));
  await sim.run(1000);
  expect([match.status, match.roster.length, sim.logs]).toEqual(["playing", 1, []]);
});
