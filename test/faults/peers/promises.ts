// What players were told, and whether it stayed true.
//
// An answer, and a committed tick that was shown, must survive the loss of one page. A page is out from when it crashes,
// closes, is cut, stalls, loses a fifth of its packets or cannot reach the anchor, until REPAIR_MS after that ends. Only
// this excuses a broken promise: two pages that held the match were out at once, and the anchor never stored the tick.
// Nothing else is a loss: not a hidden tab, blocked UDP, a partition between pages, nor any fault of the anchor.

/** How long the others may take to notice that a page has gone, and to make another copy of what it held. */
export const REPAIR_MS = 5000;
/** A checkpoint is due this soon after any tick. It is late only while the anchor or the authority is in trouble. */
const UNSTORED_MS = 15_000 + 15_000;
/** After a move, a page may go on hearing from the last authority for this long. */
const DRAIN_MS = 1000;

export class Promises {
  commands = new Array();
  #run;
  #outages = [];
  #stored = new Set();
  #presses = 0;

  constructor(run) {
    this.#run = run;
  }

  /** Words for a command that an open page still waits on, if there is one. */
  get unanswered() {
    const command = this.commands.find(({ outcome, page }) => outcome === "waiting" && !page.hasVanished);
    return command && `${command.page.name}'s command ${command.code} has had no answer.`;
  }

  /** That page is out for so long, or with 0 for good. */
  out(page, ms) {
    const { now } = this.#run.sim;
    const outage = { page, fromMs: now, untilMs: now + ms + REPAIR_MS, held: false };
    this.#outages.push(outage);
    this.noteHolders();
    return outage;
  }

  end(outage) {
    outage.untilMs = this.#run.sim.now + REPAIR_MS;
  }

  noteHolders() {
    const { sim, terms } = this.#run;
    for (const one of this.#outages) {
      const { page, untilMs } = one;
      const holds = page.holdsUnder(terms.route) || (page.isOpen && page.holdsUnder(page.route));
      if (sim.now <= untilMs && holds) one.held = true;
    }
  }

  anchorHas(world) {
    for (const { code } of world.marks) this.#stored.add(code);
  }

  command(page, commits) {
    const run = this.#run;
    const code = this.commands.length;
    const command = { code, page, commits, outcome: "waiting", sentAtMs: run.sim.now, answeredAtMs: null, shown: null };
    const settle = (outcome) => {
      Object.assign(command, { outcome, answeredAtMs: run.sim.now });
      run.tell(`${page.name}'s command ${code} is ${outcome}`);
    };
    this.commands.push(command);
    page.match.command("mark", { code, commits }).then(
      () => settle("answered"),
      (error) => settle(error.code === "refused" ? "refused" : "unknown"),
    );
    return command;
  }

  press(page) {
    page.match.setInput({ code: ++this.#presses });
    page.match.press("fire");
  }

  /** Call it when a page has joined. */
  watch(page) {
    const run = this.#run;
    const heard = new Map();
    page.match.on("marked", ({ code, tick }) => {
      const first = heard.get(code);
      const now = { tick, term: page.route?.term ?? Infinity, atMs: run.sim.now };
      const command = this.commands[code];
      heard.set(code, now);
      run.count("events heard");
      if (command.commits && !command.shown) command.shown = { ...now, page };
      if (!first) return;
      // A tick that was not committed can be taken back, and then its command runs again.
      const ranAgain = run.terms.beginnings.some(
        (one) => one.tick < first.tick && (one.term > first.term || one.atMs > command.sentAtMs - DRAIN_MS),
      );
      run.check("events", ranAgain, () => `${page.name} heard mark ${code} of tick ${first.tick} twice.`);
    });
  }

  /** Call it when no fault is left, and every page has caught up. */
  check(world) {
    const run = this.#run;
    const shots = [...world.players].flatMap((player) => [...player.shots]);
    const twice = shots.find((code, at) => shots.indexOf(code) !== at);
    run.check("presses", twice === undefined, () => `Press ${twice} fired twice.`);
    for (const command of this.commands) {
      const { code, page, outcome, answeredAtMs, shown } = command;
      const marks = [...world.marks].filter((mark) => mark.code === code);
      const told = `${page.name}'s command ${code}`;
      run.check("commands", marks.length <= 1, () => `${told} ran ${marks.length} times.`);
      if (marks.length !== ({ answered: 1, refused: 0 }[outcome] ?? marks.length))
        this.#broken("survival", command, answeredAtMs, `${told} was ${outcome}, and ran ${marks.length} times`);
      if (shown && marks[0]?.tick !== shown.tick)
        this.#broken("commit", command, shown.atMs, `${shown.page.name} was shown ${told}, and it was taken back`);
    }
  }

  #broken(name, command, atMs, what) {
    const near = this.#outages.filter((one) => one.held && one.untilMs >= command.sentAtMs);
    const isTwo = near.some((a) =>
      near.some(
        (b) => a.page !== b.page && a.fromMs <= b.fromMs && b.fromMs <= Math.min(a.untilMs, atMs + UNSTORED_MS),
      ),
    );
    const wasStored = name === "survival" && command.outcome === "answered" && this.#stored.has(command.code);
    const why = wasStored ? "the anchor had stored it" : "no two holders were out at once";
    this.#run.check(name, isTwo && !wasStored, () => `At ${Math.round(atMs)} ms ${what}, though ${why}.`);
    if (!command.wasLost) this.#run.count("promises lost with two pages");
    command.wasLost = true;
  }
}
