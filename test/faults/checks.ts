// What must hold however a run went. Each failure starts with the name of its check.
import { verifyReplay } from "edgetick/testing";
import { sessionOf } from "../../client/session/internals.ts";
import { createWorldReader } from "../../src/core/world/readonly-world.ts";
import { CANARY, TICK_RATE } from "./game.ts";

export function check(name, holds, problem) {
  if (!holds) throw new Error(`${name}: ${problem()}`);
}

export const isOpen = ({ match }) => match.status !== "closed" && match.status !== "ended";

const CANARY_BYTES = [...CANARY].map((character) => character.charCodeAt(0));

/** Whose hidden texts a message holds. Texts are not aligned to bytes, so it looks at every bit. */
function canariesIn(bytes) {
  const owners = [];
  const byteAt = (bit) => (((bytes[bit >> 3] << 8) | (bytes[(bit >> 3) + 1] ?? 0)) >> (8 - (bit & 7))) & 255;
  for (let bit = 0; bit <= (bytes.length - CANARY_BYTES.length - 1) * 8; bit++) {
    if (byteAt(bit) === CANARY_BYTES[0] && CANARY_BYTES.every((byte, place) => byteAt(bit + 8 * place) === byte))
      owners.push(String.fromCharCode(byteAt(bit + 8 * CANARY_BYTES.length)));
  }
  return owners;
}

/** Returns how many of that person's own it found, which shows that the search works. */
export function checkHiddenOnWire(name, bytes) {
  const owners = canariesIn(bytes);
  const leaked = owners.filter((owner) => owner !== name);
  check("hidden", leaked.length === 0, () => `${name} was sent the hidden text of ${leaked.join()}.`);
  return owners.length;
}

/** The entity objects that `confirmed` keeps from world to world must be what a new reader would make. */
export function checkKeptEntities({ name, match }) {
  const { game, timeline } = sessionOf(match);
  const [kept, fresh] = [match.confirmed, createWorldReader(game.layout.tables)(timeline.newest.frame)].map(canonical);
  check("kept", kept === fresh, () => `${name} reads ${kept} from a frame that holds ${fresh}.`);
}

export function checkHiddenInWorld({ name, match }) {
  for (const { owner, hand } of match.confirmed.players) {
    const expected = owner === match.seat ? CANARY + name : undefined;
    check("hidden", hand === expected, () => `${name} sees the hand of seat ${owner} as ${hand}.`);
  }
}

/** The server's world as JSON, with only what that seat may see. */
function asSeenBy(json, seat, mode) {
  const world = JSON.parse(json);
  for (const player of world.players) if (mode !== "lockstep" && player.owner !== seat) delete player.hand;
  return canonical(world);
}

export function canonical(value) {
  const sorted = (_key, part) =>
    part?.constructor === Object ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return JSON.stringify(value, sorted);
}

/** Call it in calm weather. A lockstep client trails the server, so each is compared at its own tick. */
export async function checkConverged(sim, people, mode) {
  const worlds = new Map();
  const tickBefore = sim.tick;
  for (let step = 0; step < 2 * TICK_RATE; step++) {
    await sim.run(500 / TICK_RATE);
    if (!worlds.has(sim.tick)) worlds.set(sim.tick, JSON.stringify(sim.world));
  }
  for (const { name, match } of people) {
    const world = worlds.get(match.tick);
    check("converge", world && match.status !== "reconnecting", () => {
      return `${name} in seat ${match.seat} is ${match.status} at tick ${match.tick}, and the server is at ${sim.tick}.`;
    });
    const [seen, expected] = [canonical(match.confirmed), asSeenBy(world, match.seat, mode)];
    check("converge", seen === expected, () => `${name} has ${seen}, and the server has ${expected}.`);
    const ticks = mode !== "turns" && match.status === "playing" && match.seat >= 0;
    check("converge", !ticks || sim.tick > tickBefore, () => `${name} is playing, and nothing ticks.`);
  }
}

export function checkCommands(world, commands) {
  const codes = [...world.marks].map(({ code }) => code);
  commands.forEach(({ outcome, match }, code) => {
    const runs = codes.filter((one) => one === code).length;
    // A page that closed with a command unanswered cannot know what became of it.
    const allowed = { answered: [1], refused: [0], unknown: [0, 1], waiting: match.vanished ? [0, 1] : [] }[outcome];
    check("commands", allowed.includes(runs), () => `Command ${code} is ${outcome}, and ran ${runs} times.`);
  });
}

/** A turn-based page hears of every mark once and in order, from the first that it heard or made. */
export function checkEvents(world, { name, match }, commands) {
  const codes = [...world.marks].map(({ code }) => code);
  const first = codes.findIndex((code) => code === match.marked[0] || commands[code].match === match);
  const expected = first < 0 ? [] : codes.slice(first);
  check(
    "events",
    match.marked.join() === expected.join(),
    () => `${name} heard ${match.marked.join()}, not ${expected.join()}.`,
  );
}

export function checkSeats(room, people) {
  for (const key of ["seat", "token", "name"]) {
    const values = room.seats.map((seat) => seat[key]);
    check("seats", new Set(values).size === values.length, () => `Two seats share a ${key}: ${values.join()}.`);
  }
  for (const { name, match } of people.filter(({ spectator }) => !spectator)) {
    const holder = room.seats.find(({ seat }) => seat === match.seat)?.name;
    check("seats", holder === name, () => `${name} has seat ${match.seat}, which the server gave to ${holder}.`);
  }
}

export function checkResults(result, announced, reports) {
  for (const one of announced)
    check("result", canonical(one) === canonical(result), () => `${canonical(one)} became ${canonical(result)}.`);
  for (const report of reports) {
    const agrees = canonical(report) === canonical(reports[0]) && report.reason === result?.reason;
    check("result", agrees, () => `The report ${canonical(report)} became ${canonical(result)}.`);
  }
}

export function checkReplay(rules, bytes) {
  const verdict = verifyReplay(rules, bytes);
  check("replay", verdict.ok && !verdict.error, () => verdict.message ?? verdict.error);
  return verdict.ticks;
}
