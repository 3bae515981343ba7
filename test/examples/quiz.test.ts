import { readFileSync } from "node:fs";
import { checkDeterminism, simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { backend } from "../../examples/quiz/backend.ts";
import { MAX_ROUNDS, TOPICS } from "../../examples/quiz/game.ts";
import { rules } from "../../examples/quiz/rules.ts";
import { QUESTIONS, memoryD1, rightChoice } from "../support/quiz.ts";

const down = () => Promise.reject(new Error("D1 is down"));
const up = () => {};

function quiz(options = {}, db = memoryD1(), seed = 1) {
  const sim = simulate(rules, { seed, backend, env: { DB: db }, options: { rounds: 2, ...options }, log: () => {} });
  async function join(player) {
    const seated = await sim.join({ player, name: player, rttMs: 20 });
    const { match } = seated;
    const notices: string[] = [];
    match.on("notice", ({ text }) => notices.push(text));
    const send = (name, payload) => sim.until(match.command(name, payload)).then(() => sim.run(100));
    return {
      ...seated,
      notices,
      send,
      me: () => match.confirmed.players.of(match.seat)!,
      start: () => sim.until(match.start()).then(() => sim.run(100)),
      answer(isRight) {
        const { round, question } = match.confirmed;
        return send("answer", { round, choice: (rightChoice(question) + (isRight ? 0 : 1)) % 4 });
      },
    };
  }
  return { sim, db, join };
}

describe("the questions", () => {
  test.each(TOPICS)("%s has enough for the longest quiz, and none is asked twice", async (topic) => {
    const { sim, join } = quiz({ topic, rounds: MAX_ROUNDS });
    await join("ada");
    const { questions } = sim.secret;
    expect(new Set(questions.map(({ question }) => question.text)).size).toBe(MAX_ROUNDS);
    for (const { question, right } of questions) {
      expect([question.topic, "mixed"]).toContain(topic);
      expect(new Set(question.choices).size).toBe(4);
      expect(right).toBe(rightChoice(question));
    }
  });

  test("the one that the docs add is asked, and one that is too long is refused", async () => {
    const db = memoryD1();
    const sql = /```sql\n([^`]*)/.exec(readFileSync(new URL("../../docs/quiz.md", import.meta.url), "utf8"))![1]!;
    expect(() => db.sqlite.exec(sql.replace("Mercury", "x".repeat(41)))).toThrow("CHECK");
    db.sqlite.exec(`DELETE FROM questions; ${sql}`);
    const { sim, join } = quiz({}, db);
    await (await join("ada")).start();
    expect(sim.world.question.choices).toEqual(["Earth", "Mars", "Mercury", "Venus"]);
  });

  test("a short topic makes a short quiz, and an empty one is refused", async () => {
    const db = memoryD1();
    db.sqlite.exec("DELETE FROM questions WHERE answer != 'Venus'");
    await expect(quiz({ topic: "food" }, db).join("ada")).rejects.toMatchObject({ code: "refused" });
    const { sim, join } = quiz({ topic: "space" }, db);
    await (await join("ada")).start();
    expect(sim.world.rounds).toBe(1);
  });

  test("which choice is right changes no byte that a player or a spectator gets before the reveal", async () => {
    async function overhear(isSwapped) {
      const db = memoryD1();
      if (isSwapped) db.sqlite.exec("UPDATE questions SET answer = wrong1, wrong1 = answer");
      const { sim, join } = quiz({}, db);
      const [ada, bo, screen] = [await join("ada"), await join("bo"), await sim.watch()];
      const heard: string[] = [];
      const listen = ({ link }) => link.tap((bytes) => heard.push(`${sim.now} ${Buffer.from(bytes).toString("hex")}`));
      [ada, bo, screen].forEach(listen);
      await ada.start();
      await ada.answer(true);
      // Each of these is then sent the whole world.
      for (const { link } of [ada, bo, screen]) link.cut();
      await sim.run(14_000);
      expect([ada, bo, screen].map(({ match }) => [match.status, match.confirmed.right])).toEqual(
        Array(3).fill(["playing", null]),
      );
      const before = heard.splice(0);
      await sim.run(2000);
      return { before, after: heard, right: screen.match.confirmed.right };
    }
    const [one, other] = [await overhear(false), await overhear(true)];
    expect(one.before.length).toBeGreaterThanOrEqual(9);
    expect(other.before).toEqual(one.before);
    expect(other.right).not.toBe(one.right);
    expect(other.after).not.toEqual(one.after);
  });

  test("no page is sent a later question, or another player's guess or wallet", async () => {
    const { sim, join } = quiz();
    const [ada, bo] = [await join("ada"), await join("bo")];
    const chunks: Buffer[] = [];
    bo.link.tap((bytes) => chunks.push(Buffer.from(bytes)));
    await ada.start();
    await ada.answer(true);
    // Text on the wire need not start on a byte.
    const bitsOf = (bytes: Buffer) => [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("");
    const wire = bitsOf(Buffer.concat(chunks));
    const sent = QUESTIONS.filter(({ text }) => wire.includes(bitsOf(Buffer.from(text!))));
    expect(sent.map(({ text }) => text)).toEqual([sim.world.question.text]);
    const seen = bo.match.confirmed.players.of(ada.match.seat)!;
    expect([seen.hasAnswered, seen.guess, seen.revealed, seen.coins]).toEqual([true, undefined, null, undefined]);
  });
});

describe("play", () => {
  test("speed scores, the last question counts double, and the coins reach the next visit", async () => {
    const { sim, db, join } = quiz();
    const [ada, bo] = [await join("ada"), await join("bo")];
    await ada.start();
    await ada.answer(true);
    await sim.run(7300);
    await bo.answer(true);
    expect(ada.me().score).toBeGreaterThan(990);
    expect(bo.me().score).toBeCloseTo(750, -1);
    await sim.run(5000);
    await ada.answer(false);
    await bo.answer(true);
    expect(bo.me().revealed!.points).toBeGreaterThan(1950);
    await sim.run(10_000);

    expect(sim.result!.ranks.map(({ name, rank }) => [name, rank])).toEqual([
      ["bo", 1],
      ["ada", 2],
    ]);
    expect([db.coinsOf("ada"), db.coinsOf("bo"), ada.me().coins, bo.me().coins]).toEqual([10, 45, 10, 45]);
    expect((await quiz({}, db, 2).join("bo")).me().coins).toBe(45);
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
    expect(checkDeterminism(rules, sim.replay())).toEqual({ ok: true, ticks: expect.any(Number) });
  });

  test("an answer counts once, and only while its own question is open", async () => {
    const { sim, db, join } = quiz();
    const [ada, bo] = [await join("ada"), await join("bo")];
    await expect(ada.send("answer", { round: 1, choice: 0 })).rejects.toThrow("closed");
    await ada.start();
    await ada.answer(false);
    await expect(ada.answer(true)).rejects.toThrow("already");
    await sim.run(15_000);
    await expect(bo.answer(true)).rejects.toThrow("closed");
    await sim.run(5000);
    await expect(bo.send("answer", { round: 1, choice: 0 })).rejects.toThrow("closed");
    await sim.run(30_000);
    // Nobody scored, so nobody gets the prize.
    expect([sim.result!.outcome, db.coinsOf("ada"), db.coinsOf("bo")]).toEqual(["finished", 0, 0]);
  });

  test("a latecomer plays at once, a reload keeps its answer, and a leaver keeps their coins and holds nobody up", async () => {
    const { sim, db, join } = quiz();
    const ada = await join("ada");
    await ada.start();
    const bo = await join("bo");
    await bo.answer(true);
    await ada.answer(true);
    await sim.run(5000);
    const cy = await join("cy");
    await cy.answer(true);
    const { match } = await cy.rejoin();
    expect(match.confirmed.players.of(match.seat)!.guess!.choice).toBe(rightChoice(match.confirmed.question));
    await ada.answer(false);
    expect(sim.world.right).toBeNull();
    bo.match.leave();
    await sim.run(200);
    expect(sim.world.right).not.toBeNull();
    await sim.run(10_000);
    expect(["ada", "bo", "cy"].map(db.coinsOf)).toEqual([10, 10, 35]);
  });

  test("a quiz that everyone leaves ends", async () => {
    const { sim, join } = quiz();
    const ada = await join("ada");
    await ada.start();
    ada.match.leave();
    await sim.run(120_000);
    expect(sim.result!.outcome).toMatch(/finished|abandoned/);
  });

  test("a signal's announcement reaches everyone", async () => {
    const { sim, join } = quiz();
    const [ada, bo] = [await join("ada"), await join("bo")];
    await sim.until(sim.signal("announce", { text: "Pizza is here" }));
    await sim.run(100);
    expect([ada.notices, bo.notices]).toEqual([["Pizza is here"], ["Pizza is here"]]);
  });
});

describe("the shop", () => {
  test("a hat is paid for once, shows to the others, and is still on at the next visit", async () => {
    const { db, join } = quiz();
    db.give("ada", 65);
    const [ada, bo] = [await join("ada"), await join("bo")];
    for (const hat of ["party", "none", "chef", "party"]) {
      await ada.send("wear", { hat });
      expect(bo.match.confirmed.players.of(ada.match.seat)!.hat).toBe(hat);
    }
    expect([ada.me().coins, db.coinsOf("ada"), ada.notices]).toEqual([5, 5, []]);
    const again = (await quiz({}, db, 2).join("ada")).me();
    expect(again).toMatchObject({ coins: 5, hat: "party", hats: expect.arrayContaining(["party", "chef"]) });
  });

  test("nobody wears a hat that they cannot pay for", async () => {
    const { db, join } = quiz();
    db.give("ada", 349);
    const ada = await join("ada");
    await ada.send("wear", { hat: "crown" });
    expect(ada.me()).toMatchObject({ hat: "none", coins: 349, trying: null });
    expect(ada.notices).toEqual([expect.stringContaining("not have enough")]);
  });

  test("the same coins cannot be spent in two matches", async () => {
    const db = memoryD1();
    db.give("ada", 50);
    const [here, there] = [await quiz({}, db).join("ada"), await quiz({}, db, 2).join("ada")];
    expect([here.me().coins, there.me().coins]).toEqual([50, 50]);
    await Promise.all([here.send("wear", { hat: "chef" }), there.send("wear", { hat: "party" })]);
    const bought = db.sqlite.prepare("SELECT hat, coins FROM payments WHERE coins < 0").all();
    expect(bought).toHaveLength(1);
    for (const one of [here, there])
      expect(one.me()).toMatchObject({ coins: 50 + bought[0].coins, hats: [bought[0].hat] });
  });

  test("coins that are won while a purchase is on its way still show", async () => {
    const { sim, db, join } = quiz();
    db.give("ada", 20);
    const ada = await join("ada");
    await ada.start();
    db.before = () => sim.wait(1000);
    await ada.send("wear", { hat: "party" });
    await expect(ada.send("wear", { hat: "chef" })).rejects.toThrow("One hat at a time");
    await ada.answer(true);
    await sim.run(4500);
    expect([ada.me().hat, ada.me().coins, db.coinsOf("ada")]).toEqual(["party", 10, 10]);
  });
});

describe("with D1 down", () => {
  test("nobody gets in, and they can try again", async () => {
    const db = memoryD1();
    db.before = down;
    const { join } = quiz({}, db);
    await expect(join("ada")).rejects.toMatchObject({ code: "busy" });
    db.before = up;
    await join("ada");
    db.before = down;
    await expect(join("bo")).rejects.toMatchObject({ code: "busy" });
    db.before = up;
    expect((await join("bo")).match.roster).toHaveLength(2);
  });

  test.each(["before", "after"])("a quiz plays on, and pays once, when requests fail %s their write", async (when) => {
    const { sim, db, join } = quiz();
    db.give("ada", 20);
    const ada = await join("ada");
    db[when] = down;
    await ada.send("wear", { hat: "party" });
    await sim.run(11_000);
    expect([ada.me().hat, ada.notices]).toEqual(["none", [expect.stringContaining("not answering")]]);
    await ada.start();
    for (let round = 0; round < 2; round++) {
      await ada.answer(true);
      await sim.run(5000);
    }
    expect(sim.result!.outcome).toBe("finished");
    await sim.restart();
    await sim.run(600_000);
    db[when] = up;
    await sim.run(600_000);

    const again = await quiz({}, db, 2).join("ada");
    await again.send("wear", { hat: "party" });
    expect([again.me().hat, db.coinsOf("ada")]).toEqual(["party", 45]);
  });
});
