// One seed: spells of faults with calm between them, perhaps a spiteful page, an ending under more faults, and the checks.
import { canonical, checkReplay, checkResults } from "../checks.ts";
import { faultsOf } from "./faults.ts";
import { RunState } from "./run-state.ts";
import { playSpite } from "./spite.ts";
import { watchCopies } from "./terms.ts";

/** A dead socket shows in 10 s, a client then waits up to 5 s to try again, and the match may have to move twice. */
const CATCH_UP_MS = 30_000;
/** A link that has failed often waits 30 s for its next try, and a page that was slow stays unfit for 120 s. */
const RELINK_MS = 140_000;
const MAX_RETRY_MS = 300_000;
/** A page's last timers, such as the one that waits for its socket to close, have run out by then. */
const WIND_DOWN_MS = 15_000;
const WEEK_MS = 7 * 86_400_000;

class PeerRun extends RunState {
  playerActions(mayLose) {
    const { random, promises, players, sim } = this;
    const withOneOf = (pages, act) => () => pages.length > 0 && act(random.pick(pages));
    const press = (page) => {
      // Presses that crowd into one tick would share their code.
      if (sim.now - page.pressedAtMs < 1000) return false;
      page.pressedAtMs = sim.now;
      page.match.setInput({ move: { x: random.range(-1, 1), y: 0 } });
      promises.press(page);
      return page.name;
    };
    const kick = ({ name, match: { seat } }) => {
      const host = players.find(({ match }) => match.isHost && match.seat !== seat);
      this.unwanted.add(seat);
      (host && random() < 0.5 ? host.match.kick(seat) : random.pick(players).match.command("expel", { seat })).catch(
        () => {},
      );
      return name;
    };
    const command = (commits) => (page) => `${page.name} ${promises.command(page, commits).code}`;
    const gone = this.people
      .map(({ pages }) => pages.at(-1))
      .filter((page) => page.hasVanished && !page.person.isSpiteful);
    const isRoomy = this.present.length < 6;
    return {
      command: [12, withOneOf(players, command(false))],
      "committed command": [6, withOneOf(players, command(true))],
      press: [10, withOneOf(players, press)],
      join: [players.length < 3 ? 6 : 0.5, () => isRoomy && this.enter()],
      watch: [0.3, () => isRoomy && this.enter({ isSpectator: true })],
      "plain client": [0.15, () => isRoomy && this.enter({ isPlain: true })],
      reload: [
        0.7,
        withOneOf(
          [...mayLose(), ...gone].filter(({ isPlain }) => !isPlain),
          (page) => this.reload(page),
        ),
      ],
      kick: [
        0.3,
        withOneOf(
          mayLose().filter((page) => players.includes(page)),
          kick,
        ),
      ],
    };
  }

  /** In a storm any page may be lost. Otherwise only one may, so that every promise must be kept. */
  async spell(ms, faultEveryMs, isStorm) {
    const { sim, random, terms } = this;
    const holders = this.present.filter((page) => page.holdsUnder(terms.route));
    const victim = random.pick(holders.length > 0 && random() < 0.85 ? holders : [...this.present, null]);
    const mayLose = () => this.present.filter((page) => isStorm || page === victim);
    // A few kinds at a time meet in more ways than all kinds together do, since each of those ends play on pages.
    const share = random.pick([0.2, 0.35, 1]);
    const kinds = Object.entries(faultsOf(this, mayLose));
    const faults = Object.fromEntries(kinds.filter(([name]) => name === "crash" || random() < share));
    const endMs = sim.now + ms;
    // These run on the clock, so they also strike in the middle of a join.
    const strike = () => {
      if (sim.now >= endMs) return;
      void this.draw(faults);
      sim.clock.at(sim.now + random() * 2 * faultEveryMs, strike);
    };
    this.note(isStorm ? "storm" : "spell that may lose one page", isStorm ? undefined : victim?.name);
    sim.clock.at(sim.now + random() * faultEveryMs, strike);
    terms.onMove = () => {
      if (random() < 0.4) sim.clock.at(sim.now + random() * 300, () => sim.now < endMs && this.draw(faults));
    };
    while (sim.now < endMs) {
      await this.draw(this.playerActions(mayLose));
      await this.run(random.int(0, 300));
    }
  }

  async waitUntil(name, ms, problem) {
    const endMs = this.sim.now + ms;
    while (problem() && this.sim.now < endMs) await this.run(500);
    this.check(name, !problem(), problem);
  }

  /** Ends every fault, and checks that everyone plays on in one world. */
  async calm() {
    const { sim, promises } = this;
    Object.assign(sim.faults, { writeMs: 0, failedWrites: 0, alarmDelayMs: 0, repeatAlarms: false });
    this.terms.inNextWrite(null);
    while (sim.now < this.calmAtMs) await this.run(this.calmAtMs - sim.now);
    this.tell("calm");
    for (const page of this.present) {
      Object.assign(page.link, { loss: 0, reordering: 0, duplicates: 0, direct: true });
      this.setTabHidden(page, false);
    }
    const worlds = new Map();
    const ticksSeen = new Map();
    const strayOf = ({ name, match }) => {
      // One current frame is not enough, since a page that is sent nothing gets one each time that it reconnects.
      if (this.players.length > 0 && (ticksSeen.get(match)?.size ?? 0) < 4) return `${name} stands still.`;
      if (match.status === "reconnecting") return `${name} is reconnecting.`;
      if (!worlds.has(match.tick)) return `${name} is at tick ${match.tick}, and the match is at ${sim.tick}.`;
      const [seen, world] = [canonical(match.confirmed), worlds.get(match.tick)];
      return seen !== world && `${name} has ${seen}, and the authority has ${world}.`;
    };
    const problemOf = (firstTick) =>
      this.present.map(strayOf).find(Boolean) ??
      (this.players.length > 0 && sim.tick === firstTick && "Nothing ticks.");
    // An answer from each player shows that they all reach an authority whose play counts.
    for (const page of this.players) promises.command(page, false);
    await this.waitUntil("answers", CATCH_UP_MS, () => promises.unanswered);
    const endMs = sim.now + CATCH_UP_MS;
    for (let problem = true; problem;) {
      const firstTick = sim.tick;
      worlds.clear();
      ticksSeen.clear();
      for (let step = 0; step < 3 * this.settings.tickRate; step++) {
        await this.run(500 / this.settings.tickRate);
        if (!worlds.has(sim.tick)) worlds.set(sim.tick, canonical(JSON.parse(JSON.stringify(sim.world))));
        for (const { match } of this.present) ticksSeen.set(match, (ticksSeen.get(match) ?? new Set()).add(match.tick));
      }
      problem = problemOf(firstTick);
      this.check("converge", !problem || sim.now < endMs, () => problem);
    }
    if (this.players.length > 0) promises.check(sim.world);
    for (const { name, pages } of this.people)
      this.check("seats", pages.filter(({ isOpen }) => isOpen).length <= 1, () => `${name} is playing in two pages.`);
  }

  /** Once every page can link, the match must be on pages again. */
  async returnToPages() {
    const { sim, terms, settings } = this;
    for (const page of this.present) if (page.isPlain) this.close(page, "leave");
    while (this.players.length < 3 && !sim.result && this.people.length < 20) await this.enter();
    if (this.players.length === 0 || sim.result) return;
    const pauseMs = Math.min(MAX_RETRY_MS, Math.max(0, terms.retryAtMs - sim.now));
    await this.waitUntil("return", pauseMs + RELINK_MS, () => {
      const stray = this.present.find(({ match }) => match.topology.kind !== settings.topology);
      return stray && `${stray.name} still plays on the ${stray.match.topology.kind}.`;
    });
    this.count("returns to pages");
  }

  async end() {
    const { sim, random } = this;
    const finish = () => this.players[0]?.match.command("finish").catch(() => {});
    sim.faults.writeMs = random.pick([20, 300]);
    sim.clock.at(sim.now + random.int(0, 1000), finish);
    const crashes = this.terms.boots;
    await this.spell(1500, 300, random() < 0.5);
    await this.calm();
    // The command may have been lost with its page.
    if (!sim.result) finish();
    await this.waitUntil("result", CATCH_UP_MS, () => this.players.length > 0 && `${this.players[0].name} plays on.`);
    await this.run(1000);
    if (sim.result) this.promises.check(sim.world);
    checkReplay(this.rules, sim.replay());

    const open = this.pages.filter(({ hasVanished }) => !hasVanished);
    for (const { match } of open) match?.leave();
    await this.run(WIND_DOWN_MS);
    for (const { name, timers } of open)
      this.check("clean-up", timers === 0, () => `${name} has closed, and has ${timers} timers.`);
    await this.run(WEEK_MS / 2);
    const { reports } = sim.neighbours;
    checkResults(sim.result, this.announced, reports);
    // Only an anchor that has left memory can have forgotten that it delivered the report.
    const isOnce = reports.length > 0 && reports.length <= 1 + this.terms.boots - crashes;
    this.check(
      "result",
      isOnce && !reports[0].trusted,
      () => `The match made ${reports.length} reports: ${canonical(reports)}`,
    );
    this.count(`outcome: ${sim.result.outcome}`);
    await this.run(WEEK_MS);
    this.check("clean-up", sim.storedBytes === 0 && sim.alarmAt === null, () => "The match has not deleted itself.");
    await this.run(0);
  }

  async play(seed) {
    const { random } = this;
    for (let count = random.pick([1, 2, 3, 3, 4, 4]); count > 0; count--) await this.enter();
    await this.run(random.pick([0, 2000, 2000, 2000]));
    const isSpiteful = seed % 4 === 3;
    for (let spells = isSpiteful ? 1 : 2; spells > 0 && !this.sim.result; spells--) {
      if (isSpiteful) await this.returnToPages().then(() => playSpite(this));
      else await this.spell(random.int(2000, 7000), random.pick([300, 700, 1500]), random() < 0.3);
      await this.calm();
      if (!isSpiteful) await this.returnToPages();
    }
    await this.end();
  }
}

/** Plays one seed, and adds what happened to `tally`. `narrate` gets each line of its story. */
export async function playPeerSeed(seed, tally = {}, narrate?) {
  const run = new PeerRun(seed, narrate);
  const stopWatching = watchCopies(run);
  try {
    await run.play(seed);
  } catch (error) {
    const { topology, mode } = run.settings;
    const where = `Seed ${seed} (${topology}, ${mode}) failed at ${Math.round(run.sim.now)} ms`;
    throw new Error(`${where}: ${error.message}\nnpm run fuzz:peers -- --seeds 1 --from ${seed}`, { cause: error });
  } finally {
    stopWatching();
  }
  for (const { outcome } of run.promises.commands) run.count(`commands ${outcome}`);
  for (const [what, times] of Object.entries(run.tally)) tally[what] = (tally[what] ?? 0) + times;
  return tally;
}
