// One seed's match: play under injected faults, a calm spell, an ending under more faults, and the checks after each.
import { EdgetickError } from "edgetick";
import { openMatch } from "../../client/api/open-match.ts";
import { sessionOf } from "../../client/session/internals.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { checkInvariants } from "../../src/match/check-invariants.ts";
import { openStored } from "../../src/match/persistence/opening.ts";
import { Simulator } from "../../src/testing/simulate.ts";
import { offering } from "../support/capabilities.ts";
import * as checks from "./checks.ts";
import { GRACE_SECONDS, MODES, VERSIONS, faultRules } from "./game.ts";

const { check, isOpen } = checks;
const WEEK_MS = 7 * 86_400_000;
/** A join may be refused, or outlast its patience while alarms are late. It may not lose a seat that it was given. */
const FAIR_REFUSALS = ["full", "ended", "update_needed", "unreachable"];

/**
 * A newer page may take the seat and then fail. And if a restart loses the first hellos of two pages, the server cannot
 * know which is newer. But they may not all be replaced.
 */
function lostToOtherPage({ pages, failedPages }, error) {
  return error?.code === "replaced" && [...pages, ...failedPages].some((page) => page.error?.code !== "replaced");
}

class FaultRun {
  /** How often each thing happened, so that a test can tell that the faults were really injected. */
  tally = {};
  people = [];
  commands = [];
  announced = [];
  /** The id of each mark that a page has seen. A mark changes the secret, so its tick is committed. */
  seenMarks = new Map();
  version = 1;
  names = 0;
  invariantChecks = 0;

  constructor(seed) {
    const stream = new Stream([seed, 0x73746f72]);
    this.random = withConveniences(() => stream.fraction());
    this.mode = MODES[seed % MODES.length];
    this.withBots = this.random() < 0.3;
    this.withEngine = seed % 5 === 4;
    if (this.withEngine) this.count(`${this.mode}, engine`);
    const alarmPerTick = Math.floor(seed / MODES.length) % 2 === 1;
    const log = (line) => check("log", line.includes("commands.spill() was refused"), () => line);
    this.sim = new Simulator(this.rules(1), { seed, alarmPerTick, log });
    this.sim.object.afterEvent = (match) => {
      checkInvariants(match.inside);
      this.invariantChecks++;
    };
    this.count(`${this.mode}, ${alarmPerTick ? "alarm per tick" : "lease"}`);
  }

  rules(version) {
    return faultRules(this.mode, version, this.withBots, this.withEngine);
  }

  count(what, times = 1) {
    this.tally[what] = (this.tally[what] ?? 0) + times;
  }

  get room() {
    const { object, now } = this.sim;
    return object.match?.inside.room.toStored() ?? openStored(object.rules, object.lastSegmentRows, now).room;
  }

  get present() {
    return this.people.filter((person) => isOpen(person) && !person.vanished);
  }

  /** Runs one of the actions, as likely as its weight says. One that does not apply returns false. */
  async draw(actions) {
    const entries = Object.entries(actions);
    let left = this.random() * entries.reduce((total, [, [weight]]) => total + weight, 0);
    const [name, [, act]] = entries.find(([, [weight]]) => (left -= weight) < 0);
    if ((await act()) !== false) this.count(name);
  }

  withSomeone(act, among = this.present) {
    return () => among.length > 0 && act(this.random.pick(among));
  }

  /** These run on the clock, so they also strike in the middle of a join. */
  platformFaults() {
    const { random, sim } = this;
    const { object, faults } = sim;
    return {
      restart: [3, () => object.crash()],
      "restart after an unconfirmed write landed": [2, () => object.crash(true)],
      "failed write": [2, () => void (faults.failedWrites = 1)],
      "slow writes": [3, () => void (faults.writeMs = random.pick([0, 20, 150, 600]))],
      "late alarms": [2, () => void (faults.alarmDelayMs = random.pick([0, 0, 30, 400, 2500, 12_000]))],
      "repeated alarms": [1, () => void (faults.repeatAlarms = !faults.repeatAlarms)],
      eviction: [this.mode === "turns" ? 6 : 2, () => object.canHibernate && object.hibernate()],
      deploy: [1, () => this.deploy()],
      stall: [
        3,
        this.withSomeone(({ link }) => link.stall(random.int(50, 3000), random.pick(["up", "down", undefined]))),
      ],
      loss: [
        2,
        this.withSomeone(({ link }) => {
          link.loss = random.pick([0, 0.02, 0.05, 0.2]);
          link.lossBurstMs = random.pick([0, 0, 200]);
        }),
      ],
      "a page resumes": [1, this.withSomeone(({ match }) => sessionOf(match).checkLink())],
      cut: [3, this.withSomeone(({ link }) => link.cut(random.pick([0, 0, 500, 4000])))],
    };
  }

  playerActions() {
    const { random } = this;
    const players = this.present.filter(({ spectator }) => !spectator);
    const steer = ({ match }) => {
      match.setInput({ move: { x: random.range(-1, 1), y: 0 } });
      match.press("fire");
    };
    const paint = ({ match }) => void match.command("paint", { isLarge: random() < 0.1 }).catch(() => {});
    return {
      command: [16, this.withSomeone((person) => this.command(person), players)],
      "flood past the write budget": [0.2, this.withSomeone((person) => this.flood(person), players)],
      input: [this.mode === "turns" ? 0 : 8, this.withSomeone(steer, players)],
      "unfit command": [1, this.withSomeone(({ match }) => void match.command("spill").catch(() => {}), players)],
      paint: [2, this.withSomeone(paint, players)],
      join: [players.length < 2 ? 12 : 1, () => this.enter(false)],
      "pass that is never used": [0.5, () => this.askWithoutConnecting()],
      watch: [0.4, () => this.enter(true)],
      reload: [1, this.withSomeone((person) => this.reload(person))],
      leave: [0.7, this.withSomeone(({ match }) => match.leave())],
      vanish: [0.3, this.withSomeone((person) => this.vanish(person))],
    };
  }

  deploy() {
    if (this.version === VERSIONS.at(-1)) return false;
    this.sim.object.crash(this.random() < 0.5);
    this.sim.object.rules = this.rules(++this.version);
  }

  askWithoutConnecting() {
    try {
      this.sim.object.call((match) => match.admit([{ player: "No-show", name: "No-show" }], this.sim.now));
    } catch (error) {
      if (!FAIR_REFUSALS.includes(error.code)) throw error;
    }
  }

  vanish(person) {
    person.vanished = person.match.vanished = true;
    person.link.cut(2 * WEEK_MS);
  }

  command({ match }) {
    const command = { outcome: "waiting", match };
    match.command("mark", { code: this.commands.push(command) - 1 }).then(
      () => (command.outcome = "answered"),
      ({ code }) => (command.outcome = code === "refused" ? "refused" : "unknown"),
    );
  }

  /** Some of the room actions change nothing, and so are answered with no write. */
  async flood(person) {
    for (let count = 0; count < 30; count++) {
      this.command(person);
      person.match.setReady(count % 4 === 0).catch(() => {});
      await this.sim.run(20);
    }
  }

  async enter(spectator) {
    const name = String.fromCharCode(0x41 + this.names++);
    // Some pages are of a release that has no capabilities.
    this.sim.openMatch = this.random() < 0.25 ? offering() : openMatch;
    const options = { name, rttMs: this.random.pick([0, 40, 250]), jitterMs: this.random.pick([0, 30]) };
    const person = { name, spectator, vanished: false, pages: [], failedPages: [] };
    if (!(await this.openPage(person, () => this.sim[spectator ? "watch" : "join"](options)))) return false;
    this.people.push(person);
  }

  /** The old page stays open, as a second tab would, and must give way. */
  reload(person) {
    return this.openPage(person, () => person.rejoin());
  }

  async openPage(person, open) {
    try {
      Object.assign(person, await open());
    } catch (error) {
      if (!(error instanceof EdgetickError)) throw error;
      const fair = FAIR_REFUSALS.includes(error.code) || lostToOtherPage(person, error);
      check("seats", fair, () => `${person.name} could not enter: ${error.message}`);
      person.failedPages.push({ error });
      return false;
    }
    const { name, match, link } = person;
    const hearResult = () => match.result && this.announced.push(match.result);
    person.pages.push(match);
    hearResult();
    match.onStatus(hearResult);
    match.onDesync(({ tick, field }) => check("converge", false, () => `${name} desynced at ${tick} in ${field}.`));
    match.marked = [];
    match.on("marked", ({ code }) => match.marked.push(code));
    if (this.mode === "lockstep") return true;
    link.tap((bytes) => {
      if (bytes[0] === 0) this.count("pieces");
      this.count("own hidden texts seen", checks.checkHiddenOnWire(name, bytes));
    });
    if (!match.result) checks.checkHiddenInWorld(person);
    return true;
  }

  /** Reloads the pages that a deploy has closed, and checks why any other has closed. */
  async tendPages() {
    for (const person of this.people) {
      const { error } = person.match;
      const reloads = error?.code === "update_needed" || lostToOtherPage(person, error);
      if (reloads && !person.vanished) await this.reload(person);
      else if (error && !person.spectator && !person.vanished)
        check("seats", false, () => `${person.name} lost the seat: ${error.message}`);
    }
  }

  async injectFaults(ms, faultEveryMs) {
    const { sim, random } = this;
    const endMs = sim.now + ms;
    const strike = () => {
      if (sim.now >= endMs) return;
      void this.draw(this.platformFaults());
      sim.clock.at(sim.now + random() * 2 * faultEveryMs, strike);
    };
    sim.clock.at(sim.now + random() * faultEveryMs, strike);
    while (sim.now < endMs) {
      await this.draw(this.playerActions());
      await sim.run(random.int(0, 600));
      if (this.mode !== "lockstep")
        for (const { match } of this.present)
          for (const { code, id } of match.confirmed.marks) this.seenMarks.set(code, id);
      await this.tendPages();
    }
  }

  async calm() {
    const { sim } = this;
    Object.assign(sim.faults, { writeMs: 0, failedWrites: 0, alarmDelayMs: 0, repeatAlarms: false });
    const isSettled = () =>
      this.present.every(({ match }) => match.status !== "reconnecting") &&
      this.commands.every(({ outcome, match }) => outcome !== "waiting" || match.vanished);
    // The longest outage, and then as long as a client takes to notice a dead link.
    for (let second = 0; second < 4 || (second < 15 && !isSettled()); second++) {
      for (const { link } of this.people) link.rttMs = link.jitterMs = link.loss = 0;
      await sim.run(1000);
      await this.tendPages();
    }
    await sim.run(1500);
    await checks.checkConverged(sim, this.present, this.mode);
    checks.checkSeats(this.room, this.present);
    checks.checkCommands(sim.world, this.commands);
    for (const [code, id] of this.seenMarks)
      check("commit", sim.world.marks.get(id)?.code === code, () => `Mark ${code} was seen, and then taken back.`);
    if (this.mode === "turns") for (const person of this.present) checks.checkEvents(sim.world, person, this.commands);
    checks.checkResults(sim.result, this.announced, sim.neighbours.reports);
    if (this.mode !== "lockstep") this.present.forEach(checks.checkHiddenInWorld);
    this.present.forEach(checks.checkKeptEntities);
    for (const { name, pages } of this.people) {
      const live = pages.filter(({ status }) => status === "playing" || status === "waiting");
      check("seats", live.length <= 1, () => `${String(name)}'s seat is open in two pages.`);
    }
  }

  async play() {
    const { sim, random } = this;
    await this.enter(false);
    await this.injectFaults(random.int(4000, 20_000), random.pick([400, 1000, 2500]));
    if (this.people.some(({ vanished }) => vanished) && random() < 0.3) {
      await this.calm();
      await sim.run(GRACE_SECONDS * 1000);
      this.count("grace period passed");
    }
    await this.calm();

    sim.faults.writeMs = random.pick([20, 300]);
    const failedReports = (sim.neighbours.failedReports = random.int(0, 2));
    const finisher = this.present.find(({ spectator }) => !spectator);
    finisher?.match.command("finish").catch(() => {});
    await this.injectFaults(1000, 150);
    await this.calm();
    const rules = VERSIONS.map((version) => this.rules(version));
    this.count("ticks verified", checks.checkReplay(rules, sim.replay()));
    if (sim.object.lastSegmentRows.size > 1) this.count("stored with a keyframe");
    for (const { outcome } of this.commands) this.count(`commands ${String(outcome)}`);
    this.count("invariant checks", this.invariantChecks);
    this.count("results announced", this.announced.length);

    for (const match of this.people.flatMap(({ pages }) => pages)) match.leave();
    await sim.run(WEEK_MS / 2);
    // A match that never started has no result to deliver, and is gone already.
    if (sim.storedBytes > 0 && sim.result) {
      checks.checkResults(sim.result, this.announced, sim.neighbours.reports);
      check("result", sim.neighbours.reports.length > failedReports, () => "The result was not delivered.");
    }
    await sim.run(WEEK_MS);
    check("clean-up", sim.storedBytes === 0 && sim.alarmAt === null, () => "The match has not deleted itself.");
  }
}

/** Plays one seed, and adds what happened to `tally`. It throws an error that says how to play that seed again. */
export async function playSeed(seed, tally = {}) {
  const run = new FaultRun(seed);
  try {
    await run.play();
  } catch (error) {
    const where = `Seed ${seed} (${run.mode}) failed at ${Math.round(run.sim.now)} ms`;
    throw new Error(`${where}: ${error.message}\nnpm run fuzz -- --seeds 1 --from ${seed}`, { cause: error });
  }
  for (const [what, times] of Object.entries(run.tally)) tally[what] = (tally[what] ?? 0) + times;
  return tally;
}
