// One seed's match, its people and their pages, and its story.
import { EdgetickError } from "edgetick";
import { Stream, withConveniences } from "../../../src/core/math/random.ts";
import { Simulator } from "../../../src/testing/simulate.ts";
import { SHAPES, relayRules } from "./game.ts";
import { WatchedPage } from "./page.ts";
import { Promises } from "./promises.ts";
import { Terms } from "./terms.ts";

/** A join may be refused, or outlast its patience. */
const FAIR_REFUSALS = ["full", "ended", "unreachable", "kicked", "replaced"];

export class RunState {
  /** How often each thing happened, so that a test can tell that the faults were really injected. */
  tally = {};
  people = new Array();
  pages = new Array();
  announced = [];
  /** The seats that somebody has asked to have kicked. */
  unwanted = new Set();
  /** When the last fault that ends by itself does so. */
  calmAtMs = 0;
  #failure = null;
  #narrate;
  #opening = null;

  constructor(seed, narrate) {
    const stream = new Stream([seed, 0x70656572]);
    const random = (this.random = withConveniences(() => stream.fraction()));
    // A seed's cost is its ticks, and every time limit of a match is in seconds.
    this.settings = { ...SHAPES[seed % SHAPES.length], tickRate: random() < 0.08 ? 20 : 5, withBots: random() < 0.3 };
    this.settings.withEngine = seed % 5 === 4;
    this.rules = relayRules(this.settings);
    this.#narrate = narrate;
    const sim = (this.sim = new Simulator(this.rules, { seed, log: (line) => this.#logged(line) }));
    for (const name of ["openMatch", "openPeerMatch"]) {
      const open = sim[name];
      sim[name] = (rules, pass, environment, services, page) => {
        this.#opening.watch(environment, page);
        return open(rules, pass, environment, services, page);
      };
    }
    this.promises = new Promises(this);
    this.terms = new Terms(this);
    this.note(`${this.settings.topology}, ${this.settings.mode}`, JSON.stringify(this.settings));
  }

  get present() {
    return this.pages.filter(({ isOpen }) => isOpen);
  }

  get players() {
    return this.present.filter(({ person }) => !person.isSpectator);
  }

  count(what) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  tell(line) {
    this.#narrate?.(`${(this.sim.now / 1000).toFixed(3).padStart(8)}  ${line}`);
  }

  note(what, words) {
    this.count(what);
    this.tell(words === undefined ? what : `${what}: ${words}`);
  }

  /** The product would catch a throw from inside one of its callbacks, so a failure waits for `run`. */
  check(name, holds, problem) {
    if (holds || this.#failure) return;
    this.#failure = new Error(`${name}: ${problem()}`);
    this.tell(`FAILED ${this.#failure.message}`);
  }

  async run(ms) {
    if (!this.#failure) await this.sim.run(ms);
    if (this.#failure) throw this.#failure;
  }

  /** Runs one of the actions, as likely as its weight says. */
  draw(actions) {
    const entries = Object.entries(actions);
    let left = this.random() * entries.reduce((total, [, [weight]]) => total + weight, 0);
    const [name, [, act]] = entries.find(([, [weight]]) => (left -= weight) < 0);
    const words = act();
    if (words instanceof Promise) return words;
    if (words !== false) this.note(name, words);
  }

  disturbedFor(ms) {
    this.calmAtMs = Math.max(this.calmAtMs, this.sim.now + ms);
  }

  setTabHidden(page, isHidden) {
    page.setTabHidden(isHidden);
    return (page.isHidden = isHidden);
  }

  vanish(page) {
    this.promises.out(page, 0);
    page.hasVanished = true;
    page.crash();
  }

  close(page, how) {
    this.promises.out(page, 0);
    page.match[how]();
  }

  enter({ isSpectator = false, isPlain = false } = {}) {
    const { random, rules, sim } = this;
    const person = { name: String.fromCharCode(0x41 + this.people.length), isSpectator, isSpiteful: false, pages: [] };
    // A lockstep client needs the rules, so a plain one has those of the edge.
    const plain = rules.game.mode === "lockstep" ? relayRules({ ...this.settings, topology: "edge" }) : rules.game;
    const link = {
      rttMs: random.pick([10, 80, 250]),
      peerRttMs: random.pick([10, 60, 150]),
      jitterMs: random.pick([0, 20]),
    };
    const options = { name: person.name, ...link, definition: isPlain ? plain : rules };
    this.people.push(person);
    const what = isPlain ? "plain client" : isSpectator ? "watch" : "join";
    return this.#open(what, person, isPlain, link, () => sim[isSpectator ? "watch" : "join"](options));
  }

  /** The old page crashes, closes, or stays open as a second tab would. */
  reload(old) {
    const how = old.isOpen ? this.random.pick(["crashed", "closed", "open"]) : "gone";
    if (how === "crashed") this.vanish(old);
    if (how === "closed") this.close(old, "disconnect");
    // The old page is lost whenever the new one gets through.
    const outage = how === "open" && this.promises.out(old, 60_000);
    const opened = this.#open("reload", old.person, false, { old: how }, () => old.rejoin());
    return opened.then(() => outage && this.promises.end(outage));
  }

  async #open(what, person, isPlain, details, open) {
    const page = (this.#opening = new WatchedPage(this, person, isPlain));
    this.pages.push(page);
    person.pages.push(page);
    this.note(what, `${page.name} ${JSON.stringify(details)}`);
    try {
      Object.assign(page, await open());
    } catch (error) {
      if (!(error instanceof EdgetickError)) throw error;
      // A page that is reloaded just after a kick finds that the seat has gone.
      const wasKicked = error.code === "bad_token" && person.pages.some(({ match }) => this.unwanted.has(match?.seat));
      this.check(
        "seats",
        wasKicked || FAIR_REFUSALS.includes(error.code),
        () => `${page.name} could not enter: ${error.message}`,
      );
      return this.tell(`${page.name} is refused: ${error.code}`);
    }
    const { match, name } = page;
    const changed = () => {
      this.tell(`${name} is ${match.status} in seat ${match.seat}${match.error ? `: ${match.error.code}` : ""}`);
      if (match.result) this.announced.push(match.result);
      if (!match.error) return;
      const { code, message } = match.error;
      // One who was kicked while offline finds only that the seat has gone.
      const wasKicked = ["kicked", "bad_token"].includes(code) && this.unwanted.has(match.seat);
      const isFair = wasKicked || (code === "replaced" && person.pages.length > 1);
      this.check("seats", isFair || person.isSpiteful, () => `${name} lost the seat: ${message}`);
      if (wasKicked) this.promises.out(page, 0).held ||= page.holdsUnder(page.route);
    };
    changed();
    match.onStatus(changed);
    match.onDesync(({ tick, field }) =>
      this.check("converge", false, () => `${name} desynced at ${tick} in ${field}.`),
    );
    this.promises.watch(page);
  }

  #logged(line) {
    this.tell(`log: ${line}`);
    // That notice accuses nobody.
    if (line.includes("a match plays on the edge, because")) return;
    this.check(
      "honest",
      this.people.some(({ isSpiteful }) => isSpiteful),
      () => `The log says: ${line}`,
    );
  }
}
