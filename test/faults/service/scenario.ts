// One seed of the service simulation: it draws a game, some players and some faults, and plays them out.
import { checkAtRest, checkListingsLapse, checkRegistry } from "./final-checks.ts";
import { PACES, SHAPES } from "./game.ts";
import { withVirtualGlobals } from "./globals.ts";
import { MatchWatcher } from "./match-watcher.ts";
import { Player } from "./player.ts";
import { RunState } from "./run-state.ts";
import { Service } from "./service.ts";

/** The ways in, by weight. The players of one seed share a table, or they would seldom meet. */
const CROWDS = [
  [
    [5, "quickPlay"],
    [1, "list"],
    [0.7, "watch"],
  ],
  [
    [1, "create"],
    [5, "join"],
    [2, "list"],
    [1, "watch"],
  ],
  [
    [10, "queue"],
    [0.7, "watch"],
    [0.3, "join"],
  ],
];
const DOWN_MS = [0, 0, 0, 1500, 1500, 14_000, 35_000];
const BLANK_NAME = "\u2800\u2800";

const FAULTS = {
  "match crash"({ run, service }) {
    const match = recentMatch(service);
    if (!match) return false;
    service.crash(match, run.random.pick(DOWN_MS));
    // A second crash may come before the players are back from the first.
    if (run.chance(0.3)) run.after(run.random.int(50, 2500), () => service.crash(match, run.random.pick(DOWN_MS)));
  },
  "Lobby or Ledger crash"({ run, service }) {
    if (service.others.size === 0) return false;
    service.crash(run.random.pick([...service.others.values()]), run.random.pick(DOWN_MS));
  },
  "index crash"({ run, service }) {
    if (service.indexes.size === 0) return false;
    service.crash(run.random.pick([...service.indexes.values()]), run.random.pick(DOWN_MS));
  },
  "match hibernation": ({ service }) => !!recentMatch(service)?.hibernate(),
  "late alarms"({ run, service }) {
    service.delayAlarms(run.random.pick([3000, 9000, 50_000]), run.random.int(5000, 20_000));
  },
  "immediate deploy": ({ service }) => service.release.version === 1 && service.deploy(0),
  "deferred deploy": ({ run, service }) =>
    service.release.version === 1 && service.deploy(run.random.pick([8000, 300_000])),
};
const FAULT_WEIGHTS = Object.keys(FAULTS).map((name, at) => [[8, 4, 3, 2, 2, 1, 1.5][at], name]);

function recentMatch({ run, matches }) {
  const recent = [...matches.values()].filter(({ exists }) => exists).slice(-2);
  return recent.length > 0 ? run.random.pick(recent) : undefined;
}

function drawScene(run) {
  const { random } = run;
  const [pace, shape, ways] = [run.weighted(PACES), random.pick(SHAPES), random.pick(CROWDS)];
  const service = new Service(run, pace, shape);
  const lengthMs =
    pace.mode === "turns" ? random.int(12_000, 45_000) : random.int(6000, pace.tickRate > 6 ? 10_000 : 20_000);
  const party =
    ways === CROWDS[2] && run.chance(0.3)
      ? run.weighted([
          [4, "agrees"],
          [1, "disagrees"],
        ])
      : null;
  const queue = party === "disagrees" || run.chance(0.7) ? "ranked" : "casual";
  /** `codes` are those of the matches that players have been in, which they pass to each other. */
  const scene = { run, service, pace, shape, ways, party, queue, codes: [], endMs: run.nowMs + lengthMs };
  const count = ways === CROWDS[2] ? shape.seats.max + random.int(0, 1) : random.int(2, shape.seats.max + 1);
  const isWorldwide = run.chance(0.25);
  scene.players = Array.from({ length: count }, (_, at) => {
    const region = isWorldwide ? random.pick(["weur", "enam"]) : "weur";
    return new Player(scene, `p${at}`, at === 2 && run.chance(0.2) ? BLANK_NAME : `Player ${at}`, region);
  });
  const [first, second] = scene.players;
  if (party) [first.friend, second.friend] = [second, first];
  scene.watcher = service.watcher = new MatchWatcher(scene);
  run.note(`${pace.name}, ${shape.name}, regions ${scene.players.map(({ region }) => region)}, party ${party}`);
  return scene;
}

function planFaults(scene) {
  const { run, service, endMs } = scene;
  const inject = (name) => FAULTS[name](scene) !== false && run.count(`fault: ${name}`);
  for (let left = run.random.pick([0, 1, 2, 3, 4]); left > 0; left--) {
    const name = run.weighted(FAULT_WEIGHTS);
    run.after(run.chance(0.2) ? run.random.int(0, 1500) : run.random.int(0, endMs - run.nowMs), () => inject(name));
  }
  // A write is a small part of the time, and the worst moment for a crash, so some crashes aim at one.
  const aimedChance = run.random.pick([0, 0, 0.02, 0.06]);
  let aimedLeft = 2;
  service.onWrite = (host, writeMs) => {
    if (aimedLeft === 0 || run.nowMs > endMs || run.entropy() >= aimedChance * 2 ** 32) return;
    aimedLeft--;
    run.count("fault: crash during a write");
    run.after(run.random.int(0, writeMs), () => service.crash(host, run.random.pick(DOWN_MS)));
  };
}

/** Adds what happened to `tally`. Gives the promises that were broken, and the story of the seed. */
export async function playSeed(seed, tally = {}) {
  const run = new RunState(seed, tally);
  const scene = drawScene(run);
  async function visit() {
    await Promise.all(scene.players.map((player) => player.play()));
    await checkListingsLapse(scene);
    checkRegistry(scene);
    // A Lobby takes days of sweeps to come to rest, so only some seeds wait for that.
    scene.service.areLobbiesRunning = run.chance(0.1);
    for (const host of scene.service.others.values()) host.scheduleAlarm();
  }
  try {
    await withVirtualGlobals(run, scene.service.log, async () => {
      planFaults(scene);
      let hasFinished = false;
      visit().then(
        () => (hasFinished = true),
        (error) => run.fail("nothing throws", error.stack),
      );
      await run.runToEnd();
      if (hasFinished) checkAtRest(scene);
      else run.fail("every ask is answered", "A player is still waiting, and nothing more can happen.");
    });
  } finally {
    scene.service.dispose();
  }
  return { failures: run.failures, trace: run.trace };
}
