// One seed: a match under crashes, lost writes and deploys, with a backend that is slow, fails and hangs.
import { EdgetickError, defineBackend } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { Stream, withConveniences } from "../../../src/core/math/random.ts";
import { checkInvariants } from "../../../src/match/check-invariants.ts";
import { Simulator } from "../../../src/testing/simulate.ts";
import { check, isOpen } from "../checks.ts";
import { bankRules } from "./game.ts";

const HOUR_MS = 3_600_000;
const EXPECTED_LOG = /the backend's (calls\.)?\w+\(\) failed|planted/;
const FAIR_REFUSALS = ["full", "ended", "busy", "kicked", "update_needed", "unreachable", "replaced", "bad_token"];

class BackendRun {
  tally = {};
  /** Every attempt that reached a handler, as `{ id, text, player }`, and the texts of those that returned. */
  attempts = [];
  returned = new Set();
  pokes = [];
  pages = [];
  version = 1;
  isStormy = true;

  constructor(seed) {
    const stream = new Stream([seed, 0x62616e6b]);
    this.random = withConveniences(() => stream.fraction());
    [this.mode, this.tickRate] = [
      ["turns", 6],
      ["realtime", 6],
      ["turns", 6],
      ["realtime", 30],
    ][seed % 4];
    const handle = async ({ text }, { id, player }) => {
      this.attempts.push({ id, text, player });
      await this.weather();
      this.returned.add(text);
      return { echo: text };
    };
    const backend = defineBackend(this.rules(1), {
      create: async () => ({ secret: { seed } }),
      join: async ({ player }) => (await this.weather(), { profile: { who: player } }),
      calls: { note: handle, ask: handle },
    });
    const log = (line) => check("log", EXPECTED_LOG.test(line), () => line);
    this.sim = new Simulator(this.rules(1), { seed, backend, log });
    this.sim.object.afterEvent = (match) => checkInvariants(match.inside);
  }

  rules(version) {
    return bankRules(this.mode, this.tickRate, version);
  }

  count(what, times = 1) {
    this.tally[what] = (this.tally[what] ?? 0) + times;
  }

  async weather() {
    const kind = this.isStormy
      ? this.random.pick(["fine", "fine", "fine", "fine", "slow", "slow", "fails", "hangs"])
      : "fine";
    this.count(`backend ${kind}`);
    if (kind === "slow") await this.sim.wait(this.random.pick([300, 3000, 12_000, 35_000]));
    if (kind === "fails") throw new Error("The database is down.");
    if (kind === "hangs") await new Promise(() => {});
  }

  /** It is not awaited, so that faults strike in the middle of a join. */
  enter(player) {
    this.sim.join({ player, rttMs: this.random.pick([0, 40, 250]) }).then(
      (page) => (this.count("seated"), this.pages.push(page)),
      (error) => {
        if (error instanceof EdgetickError && FAIR_REFUSALS.includes(error.code)) this.count(`refused: ${error.code}`);
        else this.failure = error;
      },
    );
  }

  poke() {
    const poke = { outcome: "waiting" };
    this.sim.signal("poke", { number: this.pokes.push(poke) - 1 }).then(
      () => (poke.outcome = "sent"),
      ({ code }) => (poke.outcome = code),
    );
  }

  act() {
    const { random, sim } = this;
    const { object, faults } = sim;
    const open = this.pages.filter(isOpen);
    const page = open.length > 0 ? random.pick(open) : null;
    const send = (name, payload) => page?.match.command(name, payload).catch(() => {});
    const actions = [
      ["note", 8, () => send("note")],
      ["ask", 4, () => send("ask")],
      ["kick", 0.2, () => send("kick", { seat: random.int(0, 2) })],
      ["signal", 2, () => this.poke()],
      ["join", page ? 2 : 8, () => this.enter(random.pick(["ada", "bo", "cy", "dee"]))],
      ["leave", 1, () => page?.match.leave()],
      ["close the page", 0.7, () => page?.match.disconnect()],
      ["crash", 2, () => object.crash(random() < 0.4)],
      ["failed write", 0.7, () => (faults.failedWrites = 1)],
      ["slow writes", 1, () => (faults.writeMs = random.pick([0, 40, 500]))],
      ["late alarms", 0.7, () => (faults.alarmDelayMs = random.pick([0, 400, 12_000]))],
      ["eviction", 1, () => (object.canHibernate || object.isOnlyWaiting) && object.hibernate()],
      ["deploy", this.version === 1 ? 0.3 : 0, () => (object.crash(), (object.rules = this.rules(++this.version)))],
    ];
    let left = random() * actions.reduce((total, [, weight]) => total + weight, 0);
    const [name, , action] = actions.find(([, weight]) => (left -= weight) < 0);
    this.count(name);
    action();
  }

  async storm(ms) {
    const { sim, random } = this;
    const endMs = sim.now + ms;
    const strike = () => {
      if (sim.now >= endMs) return;
      this.act();
      sim.clock.at(sim.now + random.int(0, 500), strike);
    };
    strike();
    await sim.run(ms);
  }

  async play() {
    const { sim, random } = this;
    await sim.run(0);
    await this.storm(random.int(5000, 20_000));
    if (random() < 0.3) {
      // With the backend well again, every question that was asked in time must have had its answer.
      this.isStormy = false;
      const asked = sim.object.simulation.state.tick;
      await sim.run(50_000);
      const { made, answered } = sim.secret;
      const lost = made.filter(
        (text) => text.includes(" ask ") && Number(text.split(" ")[3]) < asked - 30 && !answered.includes(text),
      );
      check("answers", sim.result || lost.length === 0, () => `No answer came for ${lost.join()}.`);
      this.isStormy = true;
    }
    this.pages
      .find(isOpen)
      ?.match.command(random.pick(["win", "win", "fail"]))
      .catch(() => {});
    await this.storm(1500);
    Object.assign(sim.faults, { failedWrites: 0, alarmDelayMs: 0 });
    await sim.run(11_000);
    this.isStormy = false;
    for (let round = 0; round < 2; round++) {
      for (const { match } of this.pages) match.disconnect();
      await sim.run(20_000);
    }
    // A match that never started deletes itself a minute after its end, so look as soon as it has ended.
    while (!sim.result && sim.now < HOUR_MS) await sim.run(20_000);
    if (this.failure) throw this.failure;
    const [secret, replay] = [sim.secret, sim.replay()];
    this.count(`outcome: ${sim.result?.outcome}`);
    await sim.run(HOUR_MS);
    this.checkCalls(secret);
    this.checkRules(secret);
    const verdict = verifyReplay(
      [1, 2].map((version) => this.rules(version)),
      replay,
    );
    check("replay", verdict.ok && !verdict.gaps, () => verdict.message);
  }

  checkCalls({ made }) {
    const textsById = Map.groupBy(this.attempts, ({ id }) => id);
    for (const [id, attempts] of textsById)
      check(
        "ids",
        attempts.every(({ text }) => text === attempts[0].text),
        () => `Two calls had the id ${id}.`,
      );
    const firstAttempts = [...textsById.values()].map(([first]) => first);
    for (const { text, player } of firstAttempts) {
      check("lost ticks", made.includes(text), () => `"${text}" was delivered, and no stored tick made it.`);
      check("player", text.split(" ")[2] === String(player), () => `"${text}" was delivered for ${player}.`);
    }
    check("ids", firstAttempts.length === made.length, () => `${made.length} calls had ${firstAttempts.length} ids.`);
    for (const text of made)
      check("delivery", text.includes(" ask ") || this.returned.has(text), () => `"${text}" was never taken.`);
    for (const [player, calls] of Map.groupBy(firstAttempts, ({ player }) => player)) {
      const order = calls.map(({ text }) => made.indexOf(text));
      check(
        "order",
        player === null || order.every((place, at) => !(place < order[at - 1])),
        () => `${player}: ${order.join()}`,
      );
    }
    this.count("calls", made.length);
    this.count("calls tried again", this.attempts.length - made.length);
  }

  checkRules({ made, answered, pokes }) {
    const finishes = made.filter((text) => text.includes(" finish ")).length;
    check("finish", finishes === 1, () => `finish ran ${finishes} times.`);
    check("answers", new Set(answered).size === answered.length, () => `An answer entered twice: ${answered.join()}.`);
    this.pokes.forEach(({ outcome }, number) => {
      const runs = pokes.filter((one) => one === number).length;
      check(
        "signals",
        runs === { sent: 1, ended: 0 }[outcome],
        () => `Signal ${number} is ${String(outcome)}, and ran ${runs} times.`,
      );
    });
    this.count("answers", answered.length);
    this.count("signals that ran", pokes.length);
  }
}

/** Plays one seed, and adds what happened to `tally`. */
export async function playBackendSeed(seed, tally = {}) {
  const run = new BackendRun(seed);
  try {
    await run.play();
  } catch (error) {
    const where = `Seed ${seed} (${run.mode}) failed at ${Math.round(run.sim.now)} ms`;
    throw new Error(`${where}: ${error.message}\nnpm run fuzz:backend -- --seeds 1 --from ${seed}`, { cause: error });
  }
  for (const [what, times] of Object.entries(run.tally)) tally[what] = (tally[what] ?? 0) + times;
  return tally;
}
