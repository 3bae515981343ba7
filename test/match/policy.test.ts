// A game's policy: who may watch or have the replay, and where the host may kick and lock.
import { expect, test } from "vitest";
import { shopRules } from "./backend-game.ts";
import { diceRules, host } from "./support.ts";

const outcome = (sim, asked) =>
  sim.until(asked).then(
    () => "ok",
    ({ code }) => code,
  );

test("with no spectators, only the shared screen may watch", async () => {
  const sim = host(diceRules({}, { policy: { spectators: false } }));
  await expect(sim.watch()).rejects.toMatchObject({ code: "forbidden", message: "This game takes no spectators." });
  const screen = await sim.watch({ screen: true });
  expect((await screen.rejoin()).match.isHost).toBe(true);
});

test.each([
  [undefined, ["ok", "forbidden"]],
  ["players", ["ok", "forbidden"]],
  ["anyone", ["ok", "ok"]],
  ["operator", ["forbidden", "forbidden"]],
])("with replays %s, a player and a spectator get %j, and nobody gets one early", async (replays, expected) => {
  const sim = host(diceRules({}, { policy: { replays } }));
  const [ada, , spectator] = [await sim.join(), await sim.join(), await sim.watch()];
  await expect(ada.match.replay()).rejects.toMatchObject({ code: "not_ended" });
  await sim.until(ada.match.command("resign"));
  expect([await outcome(sim, ada.match.replay()), await outcome(sim, spectator.match.replay())]).toEqual(expected);
});

test.each([
  [{}, true, ["ok", "ok"]],
  [{ kick: "always", lock: "always" }, true, ["ok", "ok"]],
  [{ kick: "private", lock: "private" }, false, ["ok", "ok"]],
  [{ kick: "private" }, true, ["forbidden", "ok"]],
  [{ lock: "private" }, true, ["ok", "forbidden"]],
  [{ kick: "never", lock: "never" }, false, ["forbidden", "forbidden"]],
])("with %j and public %s, a host's or a screen's kick and lock give %j", async (policy, isPublic, expected) => {
  for (const isScreen of [false, true]) {
    const sim = host(shopRules("turns", { policy }), {}, { public: isPublic });
    const [ada] = [await sim.join(), await sim.join()];
    const { match } = isScreen ? await sim.watch({ screen: true }) : ada;
    expect([await outcome(sim, match.kick(1)), await outcome(sim, match.setLocked(true))]).toEqual(expected);
  }
});

test("after a deploy that forbids both, a locked room can be opened, and the rules can still kick", async () => {
  const sim = host(shopRules("turns"));
  const [{ match }, bo] = [await sim.join(), await sim.join()];
  await sim.until(match.setLocked(true));
  await sim.restart(shopRules("turns", { policy: { kick: "never", lock: "never" } }));
  await sim.until(match.setLocked(false));
  await sim.run(3000);
  await sim.until(match.command("do", { what: "kick", amount: 1 }));
  await sim.run(500);
  expect([match.locked, bo.match.error.code]).toEqual([false, "kicked"]);
});

test.each([
  [{ spectators: "no" }, "policy.spectators must be one of true, false"],
  [{ kick: false }, 'policy.kick must be one of "always", "private", "never"'],
  [{ replay: "operator" }, "policy.replay is not a setting"],
  [null, "policy must be an object"],
])("the policy %j is refused at start-up", (policy, message) => {
  expect(() => diceRules({}, { policy })).toThrow(message);
});
