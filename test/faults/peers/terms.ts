// Who runs the match under each term, as the anchor has it and as pages are told.
import { checkInvariants } from "../../../src/match/check-invariants.ts";
import { MatchRunner } from "../../../src/runtime/match-runner.ts";

/** Checks every page's copy of the match after each of its events. Returns the function that stops this. */
export function watchCopies(run) {
  const restore = MatchRunner.restore.bind(MatchRunner);
  MatchRunner.restore = (rules, settings, ...rest) => {
    const runner = restore(rules, settings, ...rest);
    if (!settings.isOnPage) return runner;
    const request = runner.request.bind(runner);
    runner.request = (...event) => {
      const answer = request(...event);
      if (!runner.isStopped) run.terms.checkInside("a page", runner.authority.inside);
      return answer;
    };
    return runner;
  };
  return () => void (MatchRunner.restore = restore);
}

export class Terms {
  /** The newest route that any page has had. */
  route = null;
  /** Each time that somebody began to run the rules, with the tick that they began from. */
  beginnings = [];
  /** The edge hands nothing over before this. */
  retryAtMs = 0;
  /** How often the anchor has come into memory. */
  boots = 0;
  /** Hears of each change of term, standby or recall. */
  onMove = () => {};
  #run;
  #onWrite = null;
  #placements = new Map();
  #runners = new Map();
  #edge = { match: null, term: 0, tick: 0 };
  #told = "";

  constructor(run) {
    this.#run = run;
    run.sim.object.afterEvent = (match) => this.#afterEvent(match);
  }

  /** Calls back when the anchor is next in the middle of a write. Null cancels that. */
  inNextWrite(callback) {
    this.#onWrite = callback;
  }

  checkInside(whose, inside) {
    this.#run.count(`invariant checks on ${whose}`);
    try {
      checkInvariants(inside);
    } catch (error) {
      this.#run.check("invariants", false, () => `On ${whose}: ${error.message}`);
    }
  }

  routed(page) {
    const run = this.#run;
    const { route } = page;
    const { term, placement, recalled } = route;
    const given = JSON.stringify({ ...placement, standby: undefined, relieving: undefined });
    const known = this.#placements.get(term) ?? given;
    run.check("one authority", given === known, () => `Term ${term} is both ${known} and ${given}.`);
    this.#placements.set(term, given);
    if (term >= (this.route?.term ?? 0)) this.route = route;
    run.promises.noteHolders();
    const nameOf = (id) => run.pages.find(({ self }) => self === id)?.name ?? id;
    const who = { edge: [], player: [placement.authority, placement.standby], mesh: placement.members }[placement.kind];
    const line = `term ${term}: ${placement.kind} ${who.map(nameOf).join()}${recalled ? ", recalled" : placement.relieving ? ", relieving" : ""}`;
    if (route !== this.route || line === this.#told) return;
    run.tell(`${page.name} hears of ${(this.#told = line)}`);
    this.onMove();
  }

  beganOnPage(page, tick) {
    const run = this.#run;
    const { term, placement } = page.route;
    const isPromoted = JSON.parse(this.#placements.get(term - 1) ?? "{}").kind === "player";
    const other = placement.kind === "player" && this.#runners.get(term);
    run.check("one authority", !other, () => `${other.name} and ${page.name} both ran term ${term}.`);
    run.check("one authority", page.holdsUnder(page.route), () => `${page.name} ran term ${term} unasked.`);
    this.#runners.set(term, page);
    this.#began(page.name, term, tick);
    run.count(isPromoted ? "moves to a standby" : `moves to ${placement.kind}`);
  }

  #began(name, term, tick) {
    this.beginnings.push({ term, tick, atMs: this.#run.sim.now });
    this.#run.tell(`${name} runs term ${term} from tick ${tick}`);
  }

  #afterEvent(match) {
    const { anchor, simulation, writes } = match.inside;
    const last = this.#edge;
    const { tick } = simulation.state;
    this.checkInside("the anchor", match.inside);
    if (last.match !== match) this.boots++;
    if (writes.isWriting && this.#onWrite) {
      this.#onWrite();
      this.#onWrite = null;
      this.#run.tell("the anchor is writing, and will crash");
    }
    this.retryAtMs = anchor.toStored().anchor?.retryAtMs ?? 0;
    if (!anchor.isCarried && (last.match !== match || last.term !== anchor.term)) {
      // The event may have run a tick already.
      this.#began("the edge", anchor.term, tick - 1);
      if (last.term !== anchor.term) this.#run.count("moves to the edge");
    }
    const isStored = anchor.isCarried && writes.isDurable && !writes.isWriting && tick !== last.tick;
    if (isStored) this.#run.promises.anchorHas(simulation.live.expose().objects);
    this.#edge = { match, term: anchor.term, tick: isStored ? tick : last.tick };
  }
}
