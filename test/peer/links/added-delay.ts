// Sends 30 messages a second over a virtual path, and measures the delay that loss adds.
import type { PeerLink, PeerLinkListener } from "../../../client/peer/links/ports.ts";
import { Stream } from "../../../src/core/math/random.ts";
import type { LinkSettings } from "../../../src/testing/link-settings.ts";
import { VirtualClock } from "../../../src/testing/virtual-clock.ts";
import { VirtualLink } from "../../../src/testing/virtual-link.ts";
import { VirtualPeerNetwork } from "../../../src/testing/virtual-peers.ts";

export function runTo(clock: VirtualClock, endMs: number) {
  const time = { isUp: false };
  clock.at(endMs, () => (time.isUp = true));
  while (!time.isUp) clock.runNext();
}

/** A page's link, and a server that notes what it is told. */
export function newPage(clock: VirtualClock, settings: LinkSettings, seed = 1) {
  const stream = new Stream([seed]);
  const server = { sockets: [], received: [], closes: 0 };
  const counts = { draws: 0 };
  const object = {
    open: (socket) => server.sockets.push(socket),
    receive: (_, bytes) => server.received.push({ bytes, atMs: clock.nowMs }),
    closed: () => server.closes++,
  };
  const link = new VirtualLink(clock, object, () => (counts.draws++, stream.fraction()), settings);
  return { link, server, counts };
}

function newEnd(clock: VirtualClock) {
  const heard = { openedAtMs: null, messages: [], datagrams: [], closes: 0, problems: [] };
  const listener: Omit<PeerLinkListener, "signal"> = {
    opened: () => (heard.openedAtMs = clock.nowMs),
    message: (bytes) => heard.messages.push({ bytes, atMs: clock.nowMs }),
    datagram: (bytes) => heard.datagrams.push({ bytes, atMs: clock.nowMs }),
    closed: () => heard.closes++,
    refused: (problem) => heard.problems.push(problem),
  };
  return { heard, listener };
}

/** Two ends of a direct link whose signals arrive at once, after ten seconds in which to open. */
export function newPair(first: LinkSettings, second = first, { seed = 1, passesSignals = true } = {}) {
  const clock = new VirtualClock();
  const network = new VirtualPeerNetwork(clock);
  const pages = [newPage(clock, first, seed), newPage(clock, second, seed + 1000)];
  const ends: PeerLink[] = [];
  const [a, b] = pages.map(({ link, counts }, index) => {
    const { heard, listener } = newEnd(clock);
    const signal = (text) => passesSignals && ends[1 - index].signal(text);
    ends.push(network.networkOf(link).link(index === 0, [], { ...listener, signal }));
    return { link, counts, heard, end: ends[index] };
  });
  const run = (ms: number) => runTo(clock, clock.nowMs + ms);
  run(10_000);
  return { clock, network, a, b, run };
}

export const numberOf = ({ bytes }) => new DataView(bytes.buffer).getUint32(0);

/** Sends numbered messages at 30 Hz, and waits for the last. Returns when each was sent. */
export function sendAt30Hz(clock: VirtualClock, count: number, size: number, send: (bytes: Uint8Array) => void) {
  const sentAtMs = Array.from({ length: count }, (_, number) => {
    const bytes = new Uint8Array(size);
    new DataView(bytes.buffer).setUint32(0, number);
    runTo(clock, clock.nowMs + 1000 / 30);
    send(bytes);
    return clock.nowMs;
  });
  runTo(clock, clock.nowMs + 30_000);
  return sentAtMs;
}

export function p99AddedMs(arrivals, sentAtMs: number[], rttMs: number) {
  const added = arrivals.map((arrival) => arrival.atMs - sentAtMs[numberOf(arrival)] - rttMs / 2);
  return added.toSorted((a, b) => a - b)[Math.floor(added.length * 0.99)];
}

export function overSocket(settings: LinkSettings, size: number, count: number, seed = 1) {
  const clock = new VirtualClock();
  const { link, server } = newPage(clock, settings, seed);
  const socket = link.connect({ open() {}, message() {}, close() {} });
  runTo(clock, 10_000);
  const sentAtMs = sendAt30Hz(clock, count, size, (bytes) => socket.send(bytes));
  return { arrivals: server.received, p99Ms: p99AddedMs(server.received, sentAtMs, settings.rttMs) };
}

export function overDatagrams(settings: LinkSettings, size: number, count: number, seed = 1) {
  const { clock, a, b } = newPair(settings, settings, { seed });
  let peakBufferedBytes = 0;
  const sentAtMs = sendAt30Hz(clock, count, size, (bytes) => {
    a.end.sendDatagram(bytes);
    peakBufferedBytes = Math.max(peakBufferedBytes, a.end.bufferedBytes);
  });
  const arrivals = b.heard.datagrams;
  return { arrivals, peakBufferedBytes, p99Ms: p99AddedMs(arrivals, sentAtMs, settings.rttMs) };
}
