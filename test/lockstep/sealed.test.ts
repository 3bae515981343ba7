import { createHash } from "node:crypto";
import { defineGame, defineRules, sealed, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { Sealer } from "../../src/core/simulation/sealed/kit.ts";
import { commitment } from "../../src/core/simulation/sealed/round.ts";
import { plain } from "../support/tag.ts";

const STEP_SECONDS = 8;

function duel(mode, changes = {}) {
  const game = defineGame({
    name: "duel",
    mode,
    seats: { min: 2, max: 2 },
    state: { outcomes: t.list(t.string(200), 10) },
    commands: { play: sealed({ word: t.string(20) }) },
  });
  return defineRules(game, {
    start: (_, ctx) => ctx.collect("play", { seconds: STEP_SECONDS }),
    commands: { play: (world, reveal) => void world.outcomes.push(summary(reveal)) },
    ...changes,
  });
}

function summary({ revealed, faults }) {
  const parts = [...revealed.map(({ seat, command }) => [seat, command.word]), ...faults.map(Object.values)];
  return parts
    .map((part) => part.join(" "))
    .sort((a, b) => a[0] - b[0])
    .join(", ");
}

/** The same rules, on a client whose handling of sealed commands has been changed. */
const tampered = (rules, Changed) => ({
  ...rules,
  game: { ...rules.game, sealing: { ...rules.game.sealing, Sealer: Changed } },
});

async function table(rules, Cheat) {
  const sim = simulate(rules, { seed: 1 });
  const ada = await sim.join({ rttMs: 40 });
  const bo = await sim.join({ rttMs: 80, ...(Cheat && { definition: tampered(rules, Cheat) }) });
  const spectator = await sim.watch({ rttMs: 40 });
  const seen = [ada, bo, spectator].map(({ match }) => {
    const outcomes = [];
    match.onReveal("play", (reveal) => outcomes.push(summary(reveal)));
    return outcomes;
  });
  await sim.run(300);
  const play = ({ match }, word) => sim.until(match.command("play", { word }));
  /** The rules heard this once, and so did each client, by its own check. */
  function expectOutcome(outcome, clients = seen) {
    expect(plain(sim.world.outcomes)).toEqual([outcome]);
    for (const outcomes of clients) expect(outcomes).toEqual([outcome]);
  }
  return { sim, ada, bo, seen, play, expectOutcome };
}

test("a commitment is the SHA-256 of match, round, seat, salt and command", () => {
  const { type } = defineGame({
    name: "bid",
    seats: { min: 1, max: 1 },
    state: {},
    commands: { bid: { coins: t.int(0, 255) } },
  }).layout.commands[0];
  const expected = createHash("sha256").update("m\n3\n1\nsalt\n").update(Uint8Array.of(255)).digest("hex");
  expect(commitment("m", 3, 1, "salt", type, [255])).toBe(expected);
});

describe.each(["lockstep", "turns", "realtime"])("sealed commands in %s mode", (mode) => {
  const rules = duel(mode);

  test("all moves reach the rules together, and until then the bytes do not depend on them", async () => {
    async function heardByBo(word) {
      const { sim, ada, bo, play, expectOutcome } = await table(rules);
      const lengths = [];
      const stop = bo.link.tap((bytes) => lengths.push(bytes.length));
      await play(ada, word);
      await sim.run(2000);
      stop();
      expect(sim.world.outcomes).toEqual([]);
      await play(bo, "paper");
      await sim.run(1000);
      expectOutcome(`0 ${word}, 1 paper`);
      expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
      return lengths.reduce((sum, length) => sum + length);
    }
    expect(await heardByBo("rock")).toBe(await heardByBo("a pair of scissors"));
  });

  test("a seat commits once a round, and not outside one", async () => {
    const { sim, ada, bo, play } = await table(rules);
    await play(ada, "rock");
    await expect(play(ada, "paper")).rejects.toMatchObject({ code: "refused" });
    await play(bo, "rock");
    await sim.run(1000);
    await expect(play(ada, "paper")).rejects.toThrow('No round of "play" is waiting');
  });

  test("plain text is refused until every hash is in", async () => {
    class Hasty extends Sealer {
      commit = (_, payload) => [1, "salt", payload];
    }
    const { bo, play } = await table(rules, Hasty);
    await expect(play(bo, "rock")).rejects.toThrow("Nothing may be revealed until every hash is in.");
  });

  test("a false reveal is caught by the server and by every client", async () => {
    class Liar extends Sealer {
      update = (rounds) => super.update(rounds).map(([index, [round, salt]]) => [index, [round, salt, ["paper"]]]);
    }
    const { sim, ada, bo, play, expectOutcome } = await table(rules, Liar);
    await play(ada, "rock");
    await play(bo, "scissors");
    await sim.run(1000);
    expectOutcome("0 rock, 1 mismatch");
  });

  test("copying another seat's hash fails, even with its salt and plain text", async () => {
    let stolen;
    class Copycat extends Sealer {
      update(rounds) {
        super.update(rounds);
        this.hash = rounds[0]?.commits[0]?.[1];
        return rounds[0]?.revealing && !this.sent ? [(this.sent = [0, stolen])] : [];
      }
      commit = () => [1, this.hash, null];
    }
    class Leaky extends Sealer {
      commit(...given) {
        const envelope = super.commit(...given);
        stolen = this.unrevealed[1];
        return envelope;
      }
    }
    const { sim, ada, bo, seen, play, expectOutcome } = await table(rules, Copycat);
    await play(await ada.rejoin({ definition: tampered(rules, Leaky) }), "rock");
    await sim.run(300);
    await play(bo, "anything");
    await sim.run(1000);
    expectOutcome("0 rock, 1 mismatch", seen.slice(1));
  });

  test("a withheld reveal is reported when its deadline passes", async () => {
    class Sulky extends Sealer {
      update = (rounds) => super.update(rounds).slice(0, 0);
    }
    const { sim, ada, bo, play, expectOutcome } = await table(rules, Sulky);
    await play(ada, "rock");
    await play(bo, "scissors");
    await sim.run(1000 * (STEP_SECONDS - 2));
    expect(sim.world.outcomes).toEqual([]);
    await sim.run(3000);
    expectOutcome("0 rock, 1 withheld");
  });

  test("at the deadline the others reveal, a seat with no hash is absent, and its late hash is refused", async () => {
    const { sim, ada, bo, play, expectOutcome } = await table(rules);
    await play(ada, "rock");
    await sim.run(1000 * (STEP_SECONDS - 2));
    expect(sim.world.outcomes).toEqual([]);
    bo.link.stall(3000);
    await expect(play(bo, "paper")).rejects.toThrow("That round is over.");
    await sim.run(500);
    expectOutcome("0 rock, 1 absent");
  });

  test("a seat that leaves is not waited for", async () => {
    const { sim, ada, bo, seen, play, expectOutcome } = await table(rules);
    await play(ada, "rock");
    bo.match.leave();
    await sim.run(1000);
    expectOutcome("0 rock", [seen[0]]);
  });

  test("the next player in a seat inherits neither its move nor the blame for it", async () => {
    const { sim, ada, bo, seen, play, expectOutcome } = await table(rules);
    await play(bo, "scissors");
    bo.match.leave();
    await sim.run(300);
    await sim.join();
    await play(ada, "rock");
    await sim.run(1000);
    expectOutcome("0 rock", [seen[0]]);
  });

  test("a page that reloads between commit and reveal still reveals", async () => {
    const { sim, ada, bo, seen, play, expectOutcome } = await table(rules);
    await play(ada, "rock");
    await ada.rejoin();
    await play(bo, "paper");
    await sim.run(1000);
    expectOutcome("0 rock, 1 paper", seen.slice(1));
  });

  test("a page stores a move only until its round is over", async () => {
    const { sim, ada, bo, play } = await table(rules);
    const { kept } = sessionOf(ada.match).environment;
    await play(ada, "rock");
    expect(kept.get()).toContain("rock");
    await play(bo, "paper");
    await sim.run(1000);
    expect(kept.get()).toBeNull();
  });

  test("a hash that a reload cut off is sent again", async () => {
    const { sim, ada, bo, seen, play, expectOutcome } = await table(rules);
    ada.link.cut(60_000);
    ada.match.command("play", { word: "rock" }).catch(() => {});
    await ada.rejoin();
    await play(bo, "paper");
    await sim.run(1500);
    expectOutcome("0 rock, 1 paper", seen.slice(1));
  });

  test.each([0, 30, 90, 150, 1500])("a restart %i ms after the last commit loses no move", async (ms) => {
    const { sim, ada, bo, play } = await table(rules);
    await play(ada, "rock");
    const played = bo.match.command("play", { word: "paper" });
    await sim.run(ms);
    await sim.restart();
    await sim.until(played);
    await sim.run(2500);
    for (const world of [sim.world, ada.match.confirmed]) expect(plain(world.outcomes)).toEqual(["0 rock, 1 paper"]);
  });

  const bot = (_, ctx) => ctx.collecting.includes("play") && ctx.command("play", { word: "lizard" });

  test("a bot commits and reveals as a player does, across a restart", async () => {
    const sim = simulate(duel(mode, { bot, bots: { afterSeconds: 0 } }));
    const ada = await sim.join({ rttMs: 40 });
    await sim.run(2500);
    await sim.restart();
    await sim.until(ada.match.command("play", { word: "rock" }));
    await sim.run(1500);
    expect(plain(ada.match.confirmed.outcomes)).toEqual(["0 rock, 1 lizard"]);
  });

  test("a move that a bot made for a dropped player stands, and that player is not blamed", async () => {
    const start = (_, ctx) => ctx.collect("play", { seconds: 25 });
    const { sim, ada, bo, play, expectOutcome } = await table(duel(mode, { start, bot, bots: { takeOver: true } }));
    ada.link.cut(12_000);
    const late = ada.match.command("play", { word: "rock" });
    await expect(sim.until(late)).rejects.toMatchObject({ code: "refused" });
    await play(bo, "paper");
    await sim.run(1500);
    expectOutcome("0 lizard, 1 paper");
  });
});

test("a turn-based match that hibernates between commit and reveal finishes its round", async () => {
  const { sim, ada, bo, play, expectOutcome } = await table(duel("turns"));
  await play(ada, "rock");
  await sim.evict();
  ada.link.stall(1000);
  await play(bo, "paper");
  await sim.run(300);
  await sim.evict();
  await sim.run(2000);
  expectOutcome("0 rock, 1 paper");
});

test("a client judges a round by the hashes that it saw first, so the server cannot swap a move", () => {
  const { game } = duel("turns");
  const sealer = new Sealer(game, "m", 0);
  const hashOf = (word) => commitment("m", 1, 1, "salt", game.layout.commands[0].type, [word]);
  const round = { round: 1, command: 0, seats: [1], span: 1, due: 1, revealing: true, reveals: [] };
  sealer.update([{ ...round, commits: [[1, hashOf("rock")]] }]);
  const swapped = { ...round, commits: [[1, hashOf("paper")]], reveals: [[1, "salt", ["paper"]]] };
  expect(summary(sealer.verify(swapped))).toBe("1 mismatch");
});
