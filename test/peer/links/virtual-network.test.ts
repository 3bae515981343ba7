import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { VirtualClock } from "../../../src/testing/virtual-clock.ts";
import { tagRules } from "../../support/tag.ts";
import { newPage, newPair, numberOf, overDatagrams, overSocket, runTo, sendAt30Hz } from "./added-delay.ts";

const rules = tagRules();
const ONE = Uint8Array.of(1);
const upTo = (count) => Array.from({ length: count }, (_, number) => number);

function openSocket(settings) {
  const clock = new VirtualClock();
  const page = newPage(clock, settings);
  const heard = [];
  const connect = () =>
    page.link.connect({ open() {}, message: (bytes) => heard.push(bytes), close: () => heard.push("close") });
  const run = (ms) => runTo(clock, clock.nowMs + ms);
  const socket = connect();
  run(1000);
  return { ...page, socket, heard, connect, run };
}

describe("the delay that loss adds at p99 is near Chromium's", () => {
  test.each([
    [50, 0.02, 100, 84],
    [50, 0.05, 100, 139],
    [150, 0.05, 100, 237],
    [150, 0.05, 1000, 237],
  ])(
    "a WebSocket at %i ms, loss %f and %i B: %i ms, with nothing lost or reordered",
    (rttMs, loss, size, measuredMs) => {
      const { arrivals, p99Ms } = overSocket({ rttMs, loss }, size, 9000);
      expect(arrivals.map(numberOf)).toEqual(upTo(9000));
      expect(Math.abs(p99Ms / measuredMs - 1)).toBeLessThan(0.3);
    },
  );

  test("small datagrams vanish, and do not queue", () => {
    const { arrivals, p99Ms, peakBufferedBytes } = overDatagrams({ rttMs: 150, loss: 0.05 }, 100, 9000);
    expect(1 - arrivals.length / 9000).toBeCloseTo(0.05, 2);
    expect(p99Ms).toBeLessThan(23);
    expect(peakBufferedBytes).toBe(0);
  });

  test("datagrams of 1,000 B queue behind congestion control for some 733 ms, but only under loss", () => {
    const { p99Ms, peakBufferedBytes } = overDatagrams({ rttMs: 150, loss: 0.05 }, 1000, 9000);
    expect(Math.abs(p99Ms / 733 - 1)).toBeLessThan(0.3);
    expect(peakBufferedBytes).toBeGreaterThan(10_000);
    expect(overDatagrams({ rttMs: 150 }, 1000, 900).peakBufferedBytes).toBe(0);
  });
});

describe("settings", () => {
  test("bursts keep the share that is lost, and gather it into runs", () => {
    const measure = (lossBurstMs) => {
      const numbers = overDatagrams({ rttMs: 20, loss: 0.1, lossBurstMs }, 20, 10_000).arrivals.map(numberOf);
      const runs = numbers.filter((number, index) => number - numbers[index - 1] > 1).length;
      return { share: 1 - numbers.length / 10_000, meanRun: (10_000 - numbers.length) / runs };
    };
    expect(measure(0).meanRun).toBeLessThan(1.2);
    const bursty = measure(200);
    expect(bursty.meanRun).toBeGreaterThan(5);
    expect(bursty.share).toBeCloseTo(0.1, 1);
  });

  test("datagrams are reordered and repeated only when asked, and a stream never is", () => {
    const numbersWith = (settings) => overDatagrams({ rttMs: 20, ...settings }, 20, 1000).arrivals.map(numberOf);
    expect(numbersWith({ jitterMs: 80 })).toEqual(upTo(1000));
    const reordered = numbersWith({ reordering: 0.2 });
    expect(reordered).not.toEqual(upTo(1000));
    expect(reordered.toSorted((a, b) => a - b)).toEqual(upTo(1000));
    expect(numbersWith({ duplicates: 0.2 }).length / 1000).toBeCloseTo(1.2, 1);

    const { clock, a, b } = newPair({ rttMs: 20, jitterMs: 30, loss: 0.1, reordering: 0.5, duplicates: 0.5 });
    sendAt30Hz(clock, 300, 3000, (bytes) => a.end.send(bytes));
    expect(b.heard.messages.map(numberOf)).toEqual(upTo(300));
  });

  test("with no loss and no jitter, no random number is drawn", () => {
    const { socket, counts, run } = openSocket({ rttMs: 50, lossBurstMs: 100 });
    socket.send(new Uint8Array(5000));
    run(100);
    const { a } = newPair({ rttMs: 50 });
    a.end.sendDatagram(ONE);
    expect([counts.draws, a.counts.draws]).toEqual([0, 0]);
  });

  test("a socket that loses everything catches up when the loss ends, and a cut does not wait for it", () => {
    const { link, socket, server, connect, run } = openSocket({ rttMs: 50 });
    link.loss = 1;
    socket.send(ONE);
    run(2000);
    expect(server.received).toEqual([]);
    link.loss = 0;
    run(4000);
    expect(server.received).toHaveLength(1);

    link.loss = 1;
    socket.send(ONE);
    run(10_000);
    link.cut();
    link.loss = 0;
    connect();
    run(26);
    expect([server.sockets.length, server.received.length]).toEqual([2, 1]);
  });

  test.each([
    [{ loss: 5 }, "loss must be a share from 0 to 1, such as 0.05 for 5%, not 5."],
    [{ loss: "0.1" }, 'not "0.1"'],
    [{ loss: NaN }, "loss must"],
    [{ reordering: -0.1 }, "reordering must"],
    [{ duplicates: 2 }, "duplicates must"],
    [{ lossBurstMs: Infinity }, "lossBurstMs must"],
    [{ peerRttMs: -1 }, "peerRttMs must be 0 or more milliseconds, not -1."],
    [{ direct: 0 }, "direct must be true or false, not 0."],
  ])("%o is refused, on joining and later", async (settings, message) => {
    const sim = simulate(rules);
    await expect(sim.join(settings)).rejects.toThrow(message);
    const { link } = await sim.join();
    expect(() => Object.assign(link, settings)).toThrow(message);
  });

  test.each([NaN, "400", null])("a stall, a cut or a wait of %o is refused", async (ms) => {
    const sim = simulate(rules);
    const { link } = await sim.join();
    expect(() => link.stall(ms)).toThrow("stall's time must be a number of milliseconds");
    expect(() => link.cut(ms)).toThrow("cut's time must be");
    await expect(sim.wait(ms)).rejects.toThrow("wait's time must be");
  });

  test("a player plays on through loss, and one seed gives the same bytes", async () => {
    const play = async () => {
      const sim = simulate(rules, { seed: 3 });
      const { match, link } = await sim.join({ rttMs: 150, loss: 0.05 });
      const arrivalsMs = [];
      link.tap(() => arrivalsMs.push(sim.now));
      await sim.run(10_000);
      expect(match.status).toBe("playing");
      return arrivalsMs;
    };
    const arrivalsMs = await play();
    expect(Math.max(...arrivalsMs.slice(1).map((atMs, index) => atMs - arrivalsMs[index]))).toBeGreaterThan(180);
    expect(await play()).toEqual(arrivalsMs);
  });
});

describe("direct links", () => {
  test("open in three of the pair's larger round trips, and only through their signals", () => {
    expect(newPair({ rttMs: 300, peerRttMs: 20 }, { rttMs: 50 }).a.heard.openedAtMs).toBe(150);
    expect(newPair({}, {}, { passesSignals: false }).a.heard.openedAtMs).toBeNull();
  });

  test("a wrong signal is refused", () => {
    const { b } = newPair({}, {}, { passesSignals: false });
    b.end.signal("answer 1");
    expect(b.heard.problems).toHaveLength(1);
  });

  test("direct: false lets none open, and kills an open one silently and for good", () => {
    const blocked = newPair({}, { direct: false });
    expect([blocked.a.heard.openedAtMs, blocked.b.heard.openedAtMs]).toEqual([null, null]);

    const { a, b, run } = newPair({ rttMs: 20 });
    b.link.direct = false;
    a.end.send(ONE);
    run(1000);
    b.link.direct = true;
    a.end.sendDatagram(ONE);
    run(10_000);
    expect(b.heard).toMatchObject({ messages: [], datagrams: [], closes: 0 });
    expect(a.heard.closes).toBe(0);
  });

  test("a stall holds both kinds of packet, and they are counted and tapped", () => {
    const { a, b, run, clock } = newPair({ rttMs: 20 });
    const tapped = [];
    b.link.tap((bytes) => tapped.push([bytes.length, clock.nowMs]));
    b.link.stall(500, "down");
    a.end.send(new Uint8Array(7));
    a.end.sendDatagram(new Uint8Array(3));
    run(1000);
    expect(tapped).toEqual([
      [7, 10_500],
      [3, 10_500],
    ]);
    expect([a.link.bytesUp, b.link.bytesDown, a.link.bytesDown]).toEqual([10, 10, 0]);
  });

  test("a cut closes its own end at once, and the other end when the page is back", () => {
    const { a, b, run } = newPair({ rttMs: 20 });
    a.end.send(ONE);
    a.link.cut(1000);
    run(900);
    expect([a.heard.closes, b.heard.closes]).toEqual([1, 0]);
    run(200);
    expect(b.heard).toMatchObject({ messages: [], closes: 1 });
  });

  test("a partition loses datagrams, and delays the stream", () => {
    const { a, b, network, run } = newPair({ rttMs: 20 });
    network.partition(b.link, a.link, 1000);
    a.end.send(ONE);
    a.end.sendDatagram(ONE);
    run(5000);
    expect(b.heard.datagrams).toEqual([]);
    expect(b.heard.messages[0].atMs).toBeGreaterThan(11_000);
  });

  test("a test can alter, drop and repeat what a page sends", () => {
    const { a, b, network, run } = newPair({});
    const stop = network.intercept(a.link, ({ bytes }) => [undefined, Uint8Array.of(9), [], [bytes, bytes]][bytes[0]]);
    for (const number of upTo(4)) a.end.send(Uint8Array.of(number));
    stop();
    a.end.send(ONE);
    run(100);
    expect(b.heard.messages.map(({ bytes }) => bytes[0])).toEqual([0, 9, 3, 3, 1]);
  });
});

describe("a page that vanishes", () => {
  test("is silent on its socket, though what it had sent arrives", () => {
    const { link, socket, server, heard, connect, run } = openSocket({ rttMs: 100 });
    socket.send(ONE);
    server.sockets[0].send(ONE);
    link.vanish();
    socket.send(ONE);
    socket.close();
    link.cut();
    connect();
    run(10_000);
    expect([server.received.length, server.sockets.length, server.closes, heard]).toEqual([1, 1, 0, []]);
  });

  test("is silent on its direct links, though what it had sent arrives", () => {
    const { a, b, run } = newPair({ rttMs: 100 });
    a.end.send(ONE);
    b.end.send(ONE);
    a.link.vanish();
    a.end.send(ONE);
    a.end.close();
    run(10_000);
    expect([b.heard.messages.length, b.heard.closes, a.heard.messages]).toEqual([1, 0, []]);
  });
});
