// One seeded match from its waiting room to its deletion, with every byte that is sent or stored written down.
import * as current from "edgetick";
import { Simulator } from "../../src/testing/simulate.ts";
import { VirtualLink } from "../../src/testing/virtual-link.ts";
import { VARIANTS, goldenRules } from "./game.ts";

export const SCENARIOS = Object.keys(VARIANTS).flatMap((variant) => [1, 2].map((seed) => ({ variant, seed })));
export const goldenFile = ({ variant, seed }) =>
  new URL(`../fixtures/release-1/${variant}-${seed}.golden.gz`, import.meta.url);

const ignore = () => {};

/** Runs `play`, and returns one line for each message in either direction and each stored row. */
export async function transcribe(sim, play) {
  const lines = [];
  const note = (what, data) =>
    lines.push(
      `${sim.now.toFixed(3)} ${what} ${typeof data === "string" ? data : Buffer.from(data).toString("base64")}`,
    );
  const { connect } = VirtualLink.prototype;
  const { rows } = sim.object;
  let sockets = 0;
  VirtualLink.prototype.connect = function (listener) {
    const number = ++sockets;
    const message = (data) => (note(`down ${number}`, data), listener.message(data));
    const socket = connect.call(this, { ...listener, message });
    return { ...socket, send: (data) => (note(`up ${number}`, data), socket.send(data)) };
  };
  for (const [key, bytes] of rows) note(`stored ${key}`, bytes);
  rows.set = (key, bytes) => (note(`stored ${key}`, bytes), Map.prototype.set.call(rows, key, bytes));
  try {
    await play();
  } finally {
    VirtualLink.prototype.connect = connect;
  }
  return lines;
}

/** `library` is the copy of edgetick that the pages have. Seed 2 ticks by alarm, and has slow writes. */
export async function playScenario({ variant, seed }, library = current) {
  const sim = new Simulator(goldenRules(current, variant), { seed, alarmPerTick: seed === 2 });
  if (library.openMatch) sim.openMatch = library.openMatch;
  let state = seed;
  const random = (count) => (state = (state * 48_271) % 2_147_483_647) % count;
  let definition = goldenRules(library, variant);
  let players;
  let replay;

  async function play(seconds) {
    for (let step = 0; step < 3 * seconds; step++) {
      const { match } = players[random(players.length)];
      if (variant !== "turns") match.setInput({ move: { x: random(3) - 1, y: random(5) / 4 - 0.5 } });
      const action = random(8);
      if (action < 3 && variant !== "turns") match.press("fire");
      if (action === 3) match.command("say", { text: ["hi", "héllo 👋", "rude"][random(3)] }).catch(ignore);
      if (action > 5) match.command("bid", { amount: random(10) }).catch(ignore);
      await sim.run(333);
    }
  }

  const lines = await transcribe(sim, async () => {
    sim.faults.writeMs = seed === 2 ? 40 : 0;
    const links = [
      { name: "Zoë", rttMs: 80, jitterMs: 15 },
      { name: "李", rttMs: 30 },
      { name: "Cy", rttMs: 170 },
    ];
    players = [];
    for (const link of links) players.push(await sim.join({ ...link, definition }));
    const [zoe, li, cy] = players;
    await sim.until(Promise.all([li.match.setReady(true), cy.match.setTeam("blue"), zoe.match.setLocked(true)]));
    // Long enough to hibernate, and for pings alone to keep the links open.
    await sim.run(100_000);
    await sim.until(Promise.all([zoe.match.setLocked(false), zoe.match.start()]));
    await play(6);
    await sim.watch({ rttMs: 50, definition });
    li.link.stall(1500);
    await play(4);
    await sim.restart();
    await play(5);
    cy.link.cut(4000);
    sim.faults.failedWrites = 1;
    await play(7);
    if (variant === "turns") await sim.evict();
    players[1] = await li.rejoin({ definition });
    players.pop().match.leave();
    await play(4);

    await sim.restart(goldenRules(current, variant, 2));
    definition = goldenRules(library, variant, 2);
    for (const [index, player] of players.entries()) players[index] = await player.rejoin({ definition });
    const intruder = await sim.join({ name: "Dee", definition });
    await play(3);
    await sim.until(players.find(({ match }) => match.roster[match.seat].host).match.kick(intruder.match.seat));
    await play(2);
    await sim.until(players[0].match.command("say", { text: "end" }));
    await sim.run(2000);
    replay = await players[1].match.replay();
    await sim.run(8 * 86_400_000);
  });
  return { lines, replay, players };
}
