// One page that means harm. It may spoil play on pages, but not run up the anchor's bill or stop the others playing.
import { sessionOf } from "../../../client/session/internals.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { HELLO } from "../../../src/core/protocol/messages.ts";
import * as wire from "../../../src/core/protocol/peer/anchor-messages.ts";
import { decodeHello } from "../../../src/core/protocol/server-codec.ts";
import { INPUT, pack } from "../../../src/core/schema/pack.ts";
import { PONG, withHeader } from "../../../client/peer/links/frames.ts";
import { decodeDatagram, encodeDatagram } from "../../../client/peer/mesh/mesh-codec.ts";
import { decodePart, encodePart } from "../../../client/peer/mesh/part-codec.ts";

export const SPITE_MS = 30_000;
/** A player may cause two writes a second, each of which is a row and an alarm. Play on the edge takes as many again. */
const MAX_ROWS_A_SECOND = 8;
/** Besides snapshots: a route for each write, and pongs. */
const MAX_NOTICES_A_SECOND = 12;
/** One sender's limit, from docs/peer-protocol.md. */
const MAX_SIGNAL_BYTES = 256 * 1024 + (4096 * SPITE_MS) / 1000;
/** Eight terms on pages and then one in 10 s, with a term on the edge before each and after the last. */
const MAX_TERMS = 2 * (8 + SPITE_MS / 10_000) + 1;
/** The time that it takes to see that an authority is silent, to recall the match, and to say hello to the edge. */
const MAX_ANSWER_MS = 10_000;

/** Tells one member of a mesh that this page holds another input, and tells the others the truth. */
function equivocate(run, page) {
  const { sim, random, rules } = run;
  const victim = random.pick(run.players.filter((one) => one !== page));
  const { layout } = rules.game;
  sim.peers.intercept(page.link, ({ to, kind, bytes }) => {
    if (to !== victim.link || kind !== "datagram" || bytes[0] <= PONG) return undefined;
    const { peers, placement } = page.route;
    const players = peers.filter(({ id, seat }) => seat !== null && placement.members?.includes(id));
    const place = players.sort((a, b) => a.seat - b.seat).findIndex(({ id }) => id === page.self);
    const forge = (part) => {
      const moves = [1, 2, 3].map((seats) => attempt(() => decodePart(layout, part, seats))).find(Boolean);
      return encodePart(layout, moves.with(0, { ...moves[0], values: lie, presses: 0 }));
    };
    const lie = pack(layout.input, { move: { x: 0.5, y: 0.5 }, code: 0 }, INPUT);
    return attempt(() => {
      const { status, runs } = decodeDatagram(bytes.subarray(1), players.length);
      const forged = runs.map((one) => (one.author === place ? { ...one, parts: one.parts.map(forge) } : one));
      run.count("forged datagrams");
      return withHeader([bytes[0]], encodeDatagram(status, forged));
    });
  });
}

/** Undefined if it throws, as for a datagram of an earlier term. */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Each starts one kind of mischief. It may return a function that gives the next message of a flood. */
function mischiefOf(run, page) {
  const { random, sim } = run;
  const term = () => page.route.term;
  const ids = () => page.route.peers.map(({ id }) => id).filter((id) => id !== page.self);
  const flood = (message) => () => () => wire.encodeToAnchor(message());
  const report = (fitness, peers) => ({ type: "report", fitness, links: peers.map((id) => [id, random.int(0, 300)]) });
  /** Keeps the last message that began with that byte. */
  const keeping = (first) => {
    let kept = null;
    page.tamper = (bytes) => {
      if (bytes[0] === first) kept = bytes;
    };
    return () => kept;
  };
  return {
    reports: flood(() =>
      report(
        random.int(0, 2),
        ids().filter(() => random() < 0.7),
      ),
    ),
    "lost messages": flood(() => ({ type: "lost", term: term() })),
    "needless recalls": flood(() => ({ type: "lost", term: term(), cause: "room" })),
    "claims and resignations": () => () => {
      if (page.route.placement.authority === page.self) sessionOf(page.match).link.node.resign();
      return wire.encodeToAnchor({ type: "claim", term: term(), silent: false });
    },
    claims: flood(() => ({ type: "claim", term: term(), silent: random() < 0.5 })),
    fetches: flood(() => ({ type: "fetch", term: term() })),
    signals: flood(() => ({ type: "signal", to: random.pick([...ids(), 0]), text: `${random.int(0, 1e9)} 0 offer 1` })),
    accusations: flood(() => ({ type: "refused", peer: random.pick([...ids(), 0]), problem: "spite" })),
    checkpoints: () => keeping(wire.CHECKPOINT_PIECE),
    "damaged checkpoints": () => () => Uint8Array.from({ length: 40 }, (_, at) => [5, 1, 0][at] ?? random.int(0, 255)),
    hellos() {
      const kept = keeping(HELLO);
      page.socket.close();
      return () => kept() && encodeHello({ ...decodeHello(kept()), term: term() - random.int(0, 1) });
    },
    "false links"() {
      page.link.direct = false;
      page.tamper = (_, message) => (message?.type === "report" ? wire.encodeToAnchor(report(2, ids())) : undefined);
    },
    "false fitness"() {
      run.setTabHidden(page, true);
      page.tamper = (_, message) => (message?.type === "report" ? wire.encodeToAnchor(report(2, ids())) : undefined);
    },
    ...(run.settings.topology === "mesh" && { "different inputs": () => equivocate(run, page) }),
    "only heartbeats"() {
      sim.peers.intercept(page.link, ({ kind, bytes }) => (kind === "datagram" && bytes[0] <= PONG ? bytes : []));
    },
  };
}

export async function playSpite(run) {
  const { sim, random, terms, promises } = run;
  const players = run.players.filter(({ isPlain }) => !isPlain);
  const holders = players.filter((one) => one.holdsUnder(terms.route));
  if (players.length < 2) return;
  const page = random.pick(random() < 0.8 && holders.length > 0 ? holders : players);
  const honest = run.present.filter((one) => one !== page);
  const kinds = mischiefOf(run, page);
  const kind =
    run.settings.topology === "mesh" && random() < 0.4 ? "different inputs" : random.pick(Object.keys(kinds));
  const everyMs = random.pick([10, 60, 400]);
  page.person.isSpiteful = true;
  promises.out(page, SPITE_MS);
  run.note(`spite: ${kind}`, `${page.name}, every ${everyMs} ms`);

  const next = kinds[kind]();
  const endMs = sim.now + SPITE_MS;
  const send = () => {
    const bytes = page.isOpen && next();
    if (bytes) page.socket.sendRaw(bytes);
    if (sim.now < endMs) sim.clock.at(sim.now + everyMs, send);
  };
  if (next) send();
  const measure = () => [
    sim.usage.rowsWritten,
    terms.route.term,
    honest.reduce((total, one) => total + one.signalBytesDown, 0),
    ...honest.map(({ messagesDown }) => messagesDown),
  ];
  const before = measure();
  const commands = [];
  while (sim.now < endMs) {
    const sender = random.pick(players.filter((one) => one !== page));
    if (sender.isOpen) commands.push(promises.command(sender, false));
    await run.run(2000);
  }

  const [rows, moves, signalBytes, ...messages] = measure().map((count, at) => count - before[at]);
  const seconds = SPITE_MS / 1000;
  const mostMessages = (run.settings.tickRate + MAX_NOTICES_A_SECOND) * seconds;
  run.tell(`that cost ${rows} rows and ${moves} moves, and sent the others ${messages.join()} messages`);
  run.check("bounds", rows <= MAX_ROWS_A_SECOND * seconds, () => `${kind} cost ${rows} rows in ${seconds} s.`);
  run.check("bounds", moves <= MAX_TERMS, () => `${kind} moved the match ${moves} times in ${seconds} s.`);
  run.check("bounds", Math.max(...messages) <= mostMessages, () => `${kind} sent others ${messages.join()} messages.`);
  run.check("bounds", signalBytes <= MAX_SIGNAL_BYTES, () => `${kind} sent others ${signalBytes} bytes of signals.`);
  for (const { code, sentAtMs, answeredAtMs } of commands) {
    const ms = Math.round((answeredAtMs ?? sim.now) - sentAtMs);
    run.check("spite", ms <= MAX_ANSWER_MS, () => `Amid ${kind}, command ${code} waited ${ms} ms.`);
  }
  run.vanish(page);
}
