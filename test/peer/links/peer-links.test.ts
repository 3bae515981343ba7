import { describe, expect, test } from "vitest";
import { MAX_CHANNEL_MESSAGE_BYTES, MAX_DATAGRAM_BYTES } from "../../../client/peer/links/channel.ts";
import { PART_BYTES } from "../../../client/peer/links/frames.ts";
import { PeerLinks } from "../../../client/peer/links/peer-links.ts";
import { Rig, linkedRig, record } from "../rig.ts";

const ONE = Uint8Array.of(1);
const peersOf = ({ links }) => links.linked.map(({ peer }) => peer);
const firstBytes = (list) => list.map((bytes) => bytes[0]);

describe("links", () => {
  test("the lower id calls, and each link knows its round trip", async () => {
    const rig = await linkedRig(3, [{ rttMs: 20 }, { rttMs: 60 }, { rttMs: 300, peerRttMs: 40 }]);
    expect(rig.pages[0].links.linked).toEqual([
      { peer: 2, rttMs: 60 },
      { peer: 3, rttMs: 40 },
    ]);
    expect(rig.signals.map(({ from, to, text }) => from < to === text.includes("offer"))).toEqual(Array(6).fill(true));
    expect(rig.pages.map(({ changes }) => changes)).toEqual([2, 2, 2]);
  });

  test("an idle link stays up on a few bytes, and a busy one still follows its round trip", async () => {
    const rig = await linkedRig(2, { rttMs: 40 });
    const [ada, bo] = rig.pages;
    for (let step = 0; step < 600; step++) {
      await rig.run(100);
      expect(rig.clock.nowMs - ada.links.heardAtMs(2)).toBeLessThanOrEqual(200);
    }
    expect(ada.link.bytesUp / 60).toBeLessThan(32);
    expect([ada.changes, ada.links.heardAtMs(9)]).toEqual([1, -Infinity]);

    bo.link.rttMs = 100;
    const channel = ada.links.open(2, "play", 1);
    for (let step = 0; step < 100; step++) {
      channel.sendDatagram(ONE);
      await rig.run(50);
    }
    expect(ada.links.linked).toEqual([{ peer: 2, rttMs: 100 }]);
  });

  test("a signal that comes before its sender is wanted is kept", async () => {
    const rig = new Rig(2, { rttMs: 20 });
    rig.pages[0].links.want(1, [2], []);
    await rig.run(500);
    rig.pages[1].links.want(2, [1], []);
    await rig.run(200);
    expect(rig.pages.map(peersOf)).toEqual([[2], [1]]);
  });

  test("lost signals cost one retry, and when they come late they disturb nothing", async () => {
    const rig = new Rig(2, { rttMs: 20 });
    rig.isAnchorUp = false;
    rig.wantAll();
    await rig.run(1000);
    rig.isAnchorUp = true;
    await rig.run(5200);
    expect(rig.pages.map(peersOf)).toEqual([[2], [1]]);
    for (const { from, to, text } of rig.signals.slice()) rig.relay(from, to, text);
    await rig.run(10_000);
    expect(rig.pages.map(({ changes, refused }) => [changes, refused.length])).toEqual([
      [1, 0],
      [1, 0],
    ]);
  });

  test("blocked UDP costs the anchor few messages, and the link opens once it can", async () => {
    const rig = new Rig(2, [{}, { direct: false }]);
    rig.wantAll();
    await rig.run(600_000);
    expect(rig.signals.length).toBeLessThan(36);
    rig.pages[1].link.direct = true;
    await rig.run(46_000);
    expect(rig.pages.map(peersOf)).toEqual([[2], [1]]);
  });

  test("a network too slow for the first attempt links in a later one", async () => {
    const rig = await linkedRig(2, { rttMs: 1500 });
    expect(rig.pages[0].links.linked).toEqual([{ peer: 2, rttMs: 1500 }]);
  });

  test("a silent link closes after 5 s, with its channels, and comes back", async () => {
    const rig = await linkedRig(2, { rttMs: 20 });
    const [ada, bo] = rig.pages;
    const heard = record(ada.links.open(2, "play", 1));
    rig.network.partition(ada.link, bo.link, 5500);
    await rig.run(4700);
    expect(peersOf(ada)).toEqual([2]);
    await rig.run(400);
    expect([peersOf(ada), heard.closes, ada.changes]).toEqual([[], 1, 2]);
    await rig.run(1200);
    expect(rig.pages.map(peersOf)).toEqual([[2], [1]]);
  });

  test("a page that was frozen reads what waited before it blames a link", async () => {
    const rig = await linkedRig(2, { rttMs: 20 });
    const [ada, bo] = rig.pages;
    bo.frozenUntilMs = ada.frozenUntilMs = rig.clock.nowMs + 20_000;
    await rig.run(30_000);
    expect([ada.changes, bo.changes]).toEqual([1, 1]);

    bo.link.vanish();
    ada.frozenUntilMs = rig.clock.nowMs + 20_000;
    await rig.run(22_100);
    expect(peersOf(ada)).toEqual([]);
  });

  test.each([0, 1])("a link comes back after page %i is cut off", async (index) => {
    const rig = await linkedRig(2, { rttMs: 20 });
    rig.pages[index].link.cut();
    await rig.run(1300);
    expect(rig.pages.map(({ changes }) => changes)).toEqual([3, 3]);
  });

  test("a link that is no longer wanted closes after what was sent", async () => {
    const rig = await linkedRig(3, { rttMs: 50, loss: 0.05 });
    const [ada, bo] = rig.pages;
    const channel = ada.links.open(2, "standby", 4);
    const mine = record(channel);
    channel.send(new Uint8Array(50_000));
    ada.links.want(1, [3], []);
    expect([peersOf(ada), mine.closes]).toEqual([[3], 1]);
    expect(ada.links.heardAtMs(2)).toBeGreaterThan(0);
    await rig.run(3000);
    const theirs = record(bo.accepted[0].channel);
    expect([theirs.messages[0].length, theirs.closes, peersOf(bo)]).toEqual([50_000, 1, [3]]);
  });

  test("close leaves no timer behind", async () => {
    const rig = await linkedRig(3, { rttMs: 20 });
    for (const { links } of rig.pages) links.close();
    rig.wantAll();
    await rig.run(1000);
    expect(rig.clock.runNext()).toBe(false);
  });

  test("a browser that forbids WebRTC is a link that never opens", async () => {
    const rig = new Rig(1);
    let calls = 0;
    const network = {
      link() {
        calls++;
        throw new Error("forbidden");
      },
    };
    const links = new PeerLinks(network, rig.pages[0].clock, {
      signal() {},
      changed() {},
      accepted() {},
      refused() {},
    });
    links.want(1, [2], []);
    await rig.run(7000);
    expect([calls, links.linked]).toEqual([2, []]);
  });
});

describe("channels", () => {
  test("one opened before its link delivers messages of any size whole and in order, through loss", async () => {
    const rig = new Rig(2, { rttMs: 10, loss: 0.01, jitterMs: 2 });
    const [ada, bo] = rig.pages;
    const sizes = [0, 1, PART_BYTES, PART_BYTES + 1, 2 * PART_BYTES, MAX_CHANNEL_MESSAGE_BYTES, 5];
    const sent = sizes.map((size) => new Uint8Array(size).map((_, index) => index % 251));
    rig.wantAll();
    const channel = bo.links.open(1, "mesh", 2 ** 40);
    for (const bytes of sent) channel.send(bytes);
    expect(channel.bufferedBytes).toBeGreaterThan(MAX_CHANNEL_MESSAGE_BYTES);
    await rig.run(60_000);
    expect(ada.accepted).toMatchObject([{ from: 2, lane: "mesh", term: 2 ** 40 }]);
    const { messages } = record(ada.accepted[0].channel);
    expect(messages.map((bytes, index) => Buffer.compare(bytes, sent[index]))).toEqual(sizes.map(() => 0));
    expect([channel.bufferedBytes, ada.changes]).toEqual([0, 1]);
  });

  test("a datagram costs one byte more, and one that comes before listen is dropped", async () => {
    const rig = await linkedRig(2);
    const [ada, bo] = rig.pages;
    const channel = ada.links.open(2, "play", 1);
    channel.sendDatagram(ONE);
    await rig.run(10);
    const heard = record(bo.accepted[0].channel);
    const before = bo.link.bytesDown;
    channel.sendDatagram(new Uint8Array(MAX_DATAGRAM_BYTES).fill(7));
    await rig.run(10);
    expect([firstBytes(heard.datagrams), bo.link.bytesDown - before]).toEqual([[7], MAX_DATAGRAM_BYTES + 1]);
    expect(() => channel.sendDatagram(new Uint8Array(MAX_DATAGRAM_BYTES + 1))).toThrow("may have 1140 bytes");
  });

  test("one with no link closes: soon if the peer is not wanted, or else after 10 s", async () => {
    const rig = new Rig(2, { direct: false });
    rig.wantAll();
    const [stranger, blocked] = [9, 2].map((peer) => record(rig.pages[0].links.open(peer, "play", 1)));
    expect(stranger.closes).toBe(0);
    await rig.run(9900);
    expect([stranger.closes, blocked.closes]).toEqual([1, 0]);
    await rig.run(200);
    expect(blocked.closes).toBe(1);
  });

  test("both ends can open and close hundreds, and nothing strays into another", async () => {
    const rig = await linkedRig(2, { rttMs: 80, loss: 0.05, reordering: 0.2, duplicates: 0.2 });
    const heard = [];
    for (const page of rig.pages)
      page.onAccepted = ({ channel, term }) => {
        heard.push({ term, got: record(channel) });
        channel.send(ONE);
        if (term % 2) channel.close();
      };
    for (let term = 0; term < 400; term++) {
      const channels = rig.pages.map(({ id, links }) => links.open(3 - id, "play", term));
      for (const channel of channels) channel.send(Uint8Array.of(term));
      await rig.run(70);
      for (const channel of channels) channel.sendDatagram(Uint8Array.of(term));
      for (const channel of channels) channel.close();
    }
    await rig.run(2000);
    expect(heard).toHaveLength(800);
    for (const { term, got } of heard) {
      expect([firstBytes(got.messages), got.closes]).toEqual(term % 2 ? [[], 0] : [[term % 256], 1]);
      expect(firstBytes(got.datagrams).filter((byte) => byte !== term % 256)).toEqual([]);
    }
    expect(rig.pages.flatMap(({ refused }) => refused)).toEqual([]);
  });

  test("a seventeenth closes at once, and breaks no rule", async () => {
    const rig = await linkedRig(2);
    const heard = Array.from({ length: 17 }, () => record(rig.pages[0].links.open(2, "play", 1)));
    await rig.run(100);
    expect(heard.map(({ closes }) => closes)).toEqual([...Array(16).fill(0), 1]);
    expect(rig.pages[1].refused).toEqual([]);
  });

  test("one that nobody listens to closes when it holds too much, and the link stays", async () => {
    const rig = await linkedRig(2);
    const channel = rig.pages[0].links.open(2, "standby", 1);
    const heard = record(channel);
    for (let count = 0; count < 3; count++) channel.send(new Uint8Array(3_000_000));
    await rig.run(3000);
    const theirs = record(rig.pages[1].accepted[0].channel);
    expect([heard.closes, theirs.messages.length, theirs.closes, rig.pages[1].changes]).toEqual([1, 2, 1, 1]);
  });

  test.each([true, false])("too much unsent closes the channels, and blames nobody (linked: %s)", async (isLinked) => {
    const rig = isLinked ? await linkedRig(2) : new Rig(2);
    rig.wantAll();
    const channel = rig.pages[0].links.open(2, "standby", 1);
    const heard = record(channel);
    for (let count = 0; count < 4; count++) channel.send(new Uint8Array(MAX_CHANNEL_MESSAGE_BYTES));
    expect(heard.closes).toBe(1);
    await rig.run(3000);
    expect(rig.pages.map(peersOf)).toEqual([[2], [1]]);
    expect(rig.pages.flatMap(({ refused }) => refused)).toEqual([]);
  });

  test("a listener that throws is reported, and every channel goes on", async () => {
    const rig = await linkedRig(2);
    const [ada, bo] = rig.pages;
    const [first, second] = ["play", "mesh"].map((lane) => ada.links.open(2, lane, 1));
    await rig.run(10);
    const fail = () => {
      throw new Error("a listener's bug");
    };
    bo.accepted[0].channel.listen({ message: fail, datagram: fail, closed: fail });
    const heard = record(bo.accepted[1].channel);
    first.send(ONE);
    second.send(ONE);
    ada.links.close();
    for (let count = 0; count < 2; count++) await expect(rig.run(10)).rejects.toThrow("a listener's bug");
    await rig.run(10);
    expect([heard.messages.length, heard.closes]).toEqual([1, 1]);
  });
});
