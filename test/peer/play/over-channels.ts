// A simulated match whose players reach it through the two ends, over direct links. The match's own object stands in
// for the authority's page, so nothing here depends on handovers. The benchmarks use it too.
import { openMatch } from "../../../client/api/open-match.ts";
import type { Socket, SocketListener } from "../../../client/connection/ports.ts";
import type { Channel } from "../../../client/peer/links/channel.ts";
import { PeerLinks } from "../../../client/peer/links/peer-links.ts";
import { dialAuthority } from "../../../client/peer/play/dial.ts";
import { servePlayer } from "../../../client/peer/play/serve.ts";
import type { Definition } from "../../../src/core/game/definition.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import { Stream } from "../../../src/core/math/random.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import type { Sim, SimPlayer } from "../../../src/testing/api.ts";
import type { LinkSettings } from "../../../src/testing/link-settings.ts";
import type { Simulator } from "../../../src/testing/simulate.ts";
import { VirtualLink } from "../../../src/testing/virtual-link.ts";
import { type Interceptor, VirtualPeerNetwork } from "../../../src/testing/virtual-peers.ts";

const NO_SERVER = { open() {}, receive() {}, closed() {} };
const [AUTHORITY, PLAYER] = [1, 2];

export interface DirectPlayer<G extends Definition> extends Pick<SimPlayer<G>, "match" | "link"> {
  /** What either page refused, and who had sent it. */
  readonly refused: { readonly from: "authority" | "player"; readonly problem: string }[];
  /** The link's queue on the authority's page. */
  bufferedBytes(): number;
  intercept(direction: "up" | "down", alter: Interceptor): () => void;
}

/** Sees what reaches an end, without the link's own headers. */
type Tap = (direction: "up" | "down", kind: "message" | "datagram", bytes: Uint8Array) => void;

function tapped(channel: Channel, direction: "up" | "down", tap: Tap | undefined): Channel {
  if (!tap) return channel;
  const listen = channel.listen.bind(channel);
  channel.listen = (listener) => {
    const hear = (kind: "message" | "datagram") => (bytes: Uint8Array) => {
      tap(direction, kind, bytes);
      listener[kind](bytes);
    };
    listen({ ...listener, message: hear("message"), datagram: hear("datagram") });
  };
  return channel;
}

export async function joinDirectly<G extends Definition>(
  publicSim: Sim<G>,
  settings: LinkSettings,
  seed = 1,
  tap?: Tap,
): Promise<DirectPlayer<G>> {
  const sim = publicSim as unknown as Simulator;
  const { object } = sim;
  const rules: Rules = object.rules;
  const clock: Clock = { now: () => sim.now, setTimer: (callback, atMs) => sim.clock.at(atMs, callback) };
  const random = new Stream([seed, Math.floor(sim.now)]);
  const network = new VirtualPeerNetwork(sim.clock);
  const far = new VirtualLink(sim.clock, NO_SERVER, () => random.fraction(), {});
  const link = new VirtualLink(sim.clock, NO_SERVER, () => random.fraction(), settings);
  const refused: DirectPlayer<G>["refused"] = [];
  let bufferedBytes = (): number => 0;

  const reportError = (error: unknown): void =>
    void clock.setTimer(() => {
      throw error;
    }, clock.now());
  const authority: PeerLinks = new PeerLinks(network.networkOf(far), clock, {
    reportError,
    signal: (_, text) => void sim.clock.at(sim.now, () => player.signalled(AUTHORITY, text)),
    changed() {},
    refused: (_, problem) => void refused.push({ from: "player", problem }),
    accepted(_from, _lane, _term, channel) {
      bufferedBytes = () => channel.bufferedBytes;
      const end = servePlayer(tapped(channel, "up", tap), rules, clock, {
        message: (data) => object.receive(end, data),
        close: () => object.closed(end),
      });
      object.open(end);
    },
  });
  const player: PeerLinks = new PeerLinks(network.networkOf(link), clock, {
    reportError,
    signal: (_, text) => void sim.clock.at(sim.now, () => authority.signalled(PLAYER, text)),
    changed() {},
    refused: (_, problem) => void refused.push({ from: "authority", problem }),
    accepted() {},
  });
  authority.want(AUTHORITY, [PLAYER], []);
  player.want(PLAYER, [AUTHORITY], []);

  const connect = (listener: SocketListener): Socket => {
    const end = dialAuthority(tapped(player.open(AUTHORITY, "play", 1), "down", tap), rules, clock, listener);
    sim.clock.at(sim.now, () => listener.open());
    return { send: (data) => end.send(data), close: (code = 1000) => end.close(code, "") };
  };
  sim.openMatch = (definition, pass, environment, services) => {
    sim.openMatch = openMatch;
    return openMatch(definition, pass, { ...environment, connect }, services);
  };
  const { match } = await publicSim.join();
  return {
    match,
    link,
    refused,
    bufferedBytes: () => bufferedBytes(),
    intercept: (direction, alter) => network.intercept(direction === "up" ? link : far, alter),
  };
}
