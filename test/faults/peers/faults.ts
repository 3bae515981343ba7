// What goes wrong. Each fault has a weight and an action. An action that does not apply returns false, and any other
// returns the words for the story.
const HEAVY_LOSS = 0.2;

function anchorFaults({ sim, random, terms }) {
  const { object, faults } = sim;
  const crashInWrite = () =>
    terms.inNextWrite(() => sim.clock.at(sim.now + random() * faults.writeMs, () => object.crash(random() < 0.5)));
  return {
    "anchor crashes": [2, () => object.crash(random() < 0.5)],
    "anchor crashes in its next write": [2, crashInWrite],
    "failed write": [1, () => void (faults.failedWrites = 1)],
    "slow writes": [2, () => (faults.writeMs = random.pick([0, 20, 150, 600]))],
    "late alarms": [1, () => (faults.alarmDelayMs = random.pick([0, 30, 400, 2500, 12_000]))],
    "repeated alarms": [0.5, () => void (faults.repeatAlarms = !faults.repeatAlarms)],
    hibernation: [3, () => !!object.match && object.canHibernate && object.hibernate()],
  };
}

/** None of these counts as the loss of a page. */
function mildFaults(run, anyone) {
  const { sim, random } = run;
  const partition = (page) => {
    const others = run.present.filter((other) => other !== page && random() < 0.6);
    const ms = random.pick([700, 1500, 4000, 9000]);
    for (const other of others) sim.peers.partition(page.link, other.link, ms);
    run.disturbedFor(ms);
    return others.length > 0 && `from ${others.map(({ name }) => name).join()} for ${ms} ms`;
  };
  const unsteady = ({ link }) => {
    [link.reordering, link.duplicates] = [random.pick([0, 0.2]), random.pick([0, 0.2])];
    return (link.loss = random.pick([0, 0.02, 0.05]));
  };
  return {
    "tab hidden or shown": [2, anyone((page) => String(run.setTabHidden(page, !page.isHidden)))],
    "UDP blocked or allowed": [0.7, anyone(({ link }) => `direct: ${(link.direct = !link.direct)}`)],
    "partition between pages": [2, anyone(partition)],
    loss: [2, anyone(unsteady)],
  };
}

function outages(run) {
  const { sim, random, promises } = run;
  const lasting = (choices, begin) => (page) => {
    const ms = random.pick(choices);
    promises.out(page, ms);
    run.disturbedFor(ms);
    return `${begin(page, ms) ?? ""} for ${ms} ms`;
  };
  const stall = ({ link }, ms) => {
    const direction = random.pick(["up", "down", "both"]);
    link.stall(ms, direction);
    return direction;
  };
  const loseMuch = ({ link }, ms) => {
    [link.loss, link.lossBurstMs] = [HEAVY_LOSS, random.pick([0, 200])];
    sim.clock.at(sim.now + ms, () => (link.loss = link.lossBurstMs = 0));
  };
  return {
    stall: [3, lasting([300, 900, 1300, 2500, 6000], stall)],
    cut: [2, lasting([0, 500, 4000], ({ link }, ms) => link.cut(ms))],
    "heavy loss": [1, lasting([2000, 6000], loseMuch)],
    "partition from the anchor": [2, lasting([1000, 3000, 12_000], ({ link }, ms) => link.stallSockets(ms))],
    "socket drops": [1, lasting([0], ({ socket }) => socket.close())],
    crash: [2, (page) => run.vanish(page)],
    leave: [1, (page) => run.close(page, "leave")],
    disconnect: [0.5, (page) => run.close(page, "disconnect")],
  };
}

/** `mayLose` gives the pages that may be put out. Those who hold the match are struck most often. */
export function faultsOf(run, mayLose) {
  const { random, sim, terms } = run;
  const holdersIn = (pages) => pages.filter((page) => page.holdsUnder(terms.route));
  const among = (choose) => (act) => () => {
    const pages = choose().filter(({ person }) => !person.isSpiteful);
    const page = random.pick(random() < 0.6 && holdersIn(pages).length > 0 ? holdersIn(pages) : [...pages, null]);
    const words = page ? act(page) : false;
    return words !== false && `${page.name} ${words ?? ""}`;
  };
  const losses = Object.entries(outages(run));
  const together = () => {
    const holders = holdersIn(mayLose()).slice(0, 2);
    if (holders.length < 2) return false;
    for (const page of holders) {
      const [name, [, act]] = random.pick(losses);
      const strike = () => page.isOpen && run.tell(`${name}: ${page.name} ${act(page) ?? ""}`);
      sim.clock.at(sim.now + random.pick([0, 0, random.int(0, 1500)]), strike);
    }
    run.disturbedFor(1500);
  };
  return {
    ...anchorFaults(run),
    ...mildFaults(
      run,
      among(() => run.present),
    ),
    ...Object.fromEntries(losses.map(([name, [weight, act]]) => [name, [weight, among(mayLose)(act)]])),
    "two holders lost together": [3, together],
  };
}
