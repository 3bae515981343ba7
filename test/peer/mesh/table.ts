// A mesh with no anchor: players join on the edge, and are then moved by hand to members that a rig links.
import { MeshMember } from "../../../client/peer/mesh/mesh-member.ts";
import { Stream } from "../../../src/core/math/random.ts";
import { aliasOf } from "../../../src/match/carry/alias.ts";
import { decodeHandover, encodeHandover } from "../../../src/match/carry/handover.ts";
import { Simulator } from "../../../src/testing/simulate.ts";
import { Rig } from "../rig.ts";

export interface TableOptions {
  players?: number;
  spectators?: number;
  seed?: number;
  link?: object;
  /** Stands between a member and its channel to another. Peers count from 1. */
  tamper?: (from: number, to: number, channel) => unknown;
  rulesOf?: (peer: number) => unknown;
}

export async function meshTable(rules, options: TableOptions = {}) {
  const { players = 3, spectators = 0, seed = 1, link = { peerRttMs: 20 }, tamper, rulesOf } = options;
  const sim = new Simulator({ ...rules, hooks: { ...rules.hooks, topology: "edge" } }, { seed });
  const rig = new Rig(players + spectators, link, seed, sim.clock);
  const pages = [];
  const { openMatch } = sim;
  sim.openMatch = (definition, pass, environment, services) => {
    const page = { pass, peer: pages.length + 1, troubles: [], logs: [] };
    pages.push(page);
    const connect = (listener) => {
      page.listener = listener;
      page.end = environment.connect({ ...listener, message: (data) => page.member || listener.message(data) });
      return { send: (data) => page.end.send(data), close() {} };
    };
    return openMatch(definition, pass, { ...environment, connect }, services);
  };
  for (let count = 0; count < players + spectators; count++) {
    const { match } = await (count < players ? sim.join() : sim.watch());
    pages[count].match = match;
  }
  rig.wantAll();
  await sim.run(3000);

  const { simulation, room, connections } = sim.object.match!.inside;
  const { rows } = decodeHandover(encodeHandover(1, simulation, room));
  for (const page of pages) page.alias = aliasOf(room.participantWith(page.pass.token)!);
  for (const { id } of [...connections.all]) connections.remove(id, sim.now);
  const members = pages.map(({ peer, alias, pass }) => ({ peer, alias, seat: pass.seat }));
  for (const page of pages) {
    const { clock, links } = rig.pages[page.peer - 1]!;
    const random = new Stream([seed, page.peer, 1]);
    const setup = { rules: rulesOf?.(page.peer) ?? rules, clock, entropy: () => random.word(), rows, members };
    page.member = new MeshMember(
      { ...setup, self: page.peer },
      {
        trouble: (kind, peer) => page.troubles.push({ kind, peer }),
        log: (line) => page.logs.push(line),
        checkpointDue() {},
        lost() {},
      },
    );
    const attach = (peer, channel) => page.member.attach(peer, tamper?.(page.peer, peer, channel) ?? channel);
    rig.pages[page.peer - 1]!.onAccepted = ({ from, channel }) => attach(from, channel);
    for (const { peer } of members) if (peer > page.peer) attach(peer, links.open(peer, "mesh", 1));
    page.end = page.member.connect(page.listener);
    page.listener.open();
  }
  await sim.run(1000);
  return { sim, rig, pages, troubles: () => pages.flatMap(({ troubles }) => troubles) };
}

/** A channel with some of its methods replaced. */
export function altered(channel, changes) {
  const methods = ["listen", "send", "sendDatagram", "close", "refuse"];
  const bound = Object.fromEntries(methods.map((name) => [name, channel[name].bind(channel)]));
  return Object.defineProperties({ ...bound, bufferedBytes: 0 }, Object.getOwnPropertyDescriptors(changes));
}
