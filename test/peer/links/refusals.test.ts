import { expect, test } from "vitest";
import { CLOSE, MESSAGE, OPEN, PART, PART_BYTES, PING, withHeader } from "../../../client/peer/links/frames.ts";
import { PeerLinks, REFUSAL_MS } from "../../../client/peer/links/peer-links.ts";
import { EarlySignals } from "../../../client/peer/links/signals.ts";
import { Stream, withConveniences } from "../../../src/core/math/random.ts";
import { Rig, linkedRig, record } from "../rig.ts";

const ONE = Uint8Array.of(1);
const peersOf = ({ links }) => links.linked.map(({ peer }) => peer);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const open = (id, lane = 0) => withHeader([OPEN, id, lane], new Uint8Array(8));
const part = withHeader([PART, 2], new Uint8Array(PART_BYTES));

/** Page 1 opens channel 2 to page 2, and then sends these packets over the link. */
async function sendRaw(kind, packets) {
  const rig = await linkedRig(3);
  const [ada, bo] = rig.pages;
  bo.onAccepted = ({ channel }) => record(channel);
  const channel = ada.links.open(2, "play", 1);
  await rig.run(10);
  const stop = rig.network.intercept(ada.link, () => packets);
  channel[kind](ONE);
  stop();
  await rig.run(3000);
  return rig;
}

test.each([
  ["a packet of 0 bytes", "send", [new Uint8Array(0)]],
  ["a packet of 16385 bytes", "send", [new Uint8Array(16_385)]],
  ["a packet of 1142 bytes", "sendDatagram", [new Uint8Array(1142).fill(2)]],
  ["a heartbeat of 1 bytes", "sendDatagram", [Uint8Array.of(PING)]],
  ["a frame with no header", "send", [ONE]],
  ["a malformed frame of kind 9", "send", [Uint8Array.of(9, 2)]],
  ["a frame for channel 4, which is not open", "send", [Uint8Array.of(MESSAGE, 4)]],
  ["a channel with no valid lane and term", "send", [open(4, 3)]],
  ["a channel with no valid lane and term", "send", [withHeader([OPEN, 4, 0], new Uint8Array(8).fill(255))]],
  ["a channel with the id 2", "send", [open(2)]],
  ["a channel with the id 3", "send", [open(3)]],
  ["more than 16 channels at once", "send", times(16, (index) => open(4 + 2 * index))],
  ["more than 20 channels a second", "send", times(300, () => [open(4), Uint8Array.of(CLOSE, 4)]).flat()],
  ["a part of 1 bytes", "send", [Uint8Array.of(PART, 2, 0)]],
  ["a frame inside another's message", "send", [part, open(4)]],
  ["a message of more than 4194304 bytes", "send", times(257, () => part)],
])("%s is refused, and other links stay", async (problem, kind, packets) => {
  const [, bo, cy] = (await sendRaw(kind, packets)).pages;
  expect(bo.refused).toEqual([{ from: 1, problem }]);
  expect([peersOf(bo), peersOf(cy)]).toEqual([[3], [1, 2]]);
});

test.each([
  ["more than 4000 packets a second", 20_000, "datagram", Uint8Array.of(2)],
  ["more than 8388608 bytes a second", 2048, "message", withHeader([MESSAGE, 2], new Uint8Array(PART_BYTES))],
])("%s is refused, after a burst of %i", (problem, burst, kind, packet) => {
  const problems = [];
  const ends = [];
  const link = { bufferedBytes: 0, signal() {}, send() {}, sendDatagram() {}, close() {} };
  const network = { link: (_isCaller, _servers, listener) => (ends.push(listener), link) };
  const links = new PeerLinks(network, new Rig(1).pages[0].clock, {
    signal() {},
    changed() {},
    accepted: (_from, _lane, _term, channel) => channel.close(),
    refused: (_from, text) => problems.push(text),
  });
  links.want(2, [1], []);
  links.signalled(1, "1 0 offer");
  ends[0].message(open(2));
  for (let count = 1; count < burst; count++) ends[0][kind](packet);
  expect(problems).toEqual([]);
  ends[0][kind](packet);
  expect(problems).toEqual([problem]);
});

test.each([0, 1])("a peer that page %i refuses stays unlinked for five minutes, even if wanted anew", async (index) => {
  const rig = await linkedRig(2);
  const page = rig.pages[index];
  const other = 3 - page.id;
  const channels = times(2, () => page.links.open(other, "play", 1));
  const heard = channels.map(record);
  channels[0].refuse("a bad snapshot");
  expect(page.refused).toEqual([{ from: other, problem: "a bad snapshot" }]);
  expect(heard.map(({ closes }) => closes)).toEqual([0, 1]);
  page.links.want(page.id, [], []);
  rig.wantAll();
  await rig.run(REFUSAL_MS - 1);
  expect(page.changes).toBe(2);
  await rig.run(46_000);
  expect(peersOf(page)).toEqual([other]);
});

test.each([["hello"], ["1 64 offer 1"], [`1 0 ${"é".repeat(5000)}`], [null], ["9 0 not an offer"]])(
  "bad signal %# is refused",
  (text) => {
    const [, bo] = new Rig(2).pages;
    bo.links.want(2, [1], []);
    bo.links.signalled(1, text);
    expect(bo.refused).toMatchObject([{ from: 1 }]);
  },
);

test("a flood of calls is answered only a few times", async () => {
  const rig = new Rig(2);
  rig.pages[1].links.want(2, [1], []);
  for (let attempt = 1; attempt < 100; attempt++) {
    rig.pages[1].links.signalled(1, `${attempt} 0 offer 77`);
    await rig.run(1);
  }
  expect(rig.signals).toHaveLength(10);
});

test("early signals are bounded in count and age", () => {
  const early = new EarlySignals();
  for (let from = 1; from <= 100; from++)
    for (let index = 0; index < 40; index++) early.add(from, { attempt: 1, index, text: "" }, 0);
  expect([early.take(1, 0).length, early.take(65, 0).length, early.take(2, 6000).length]).toEqual([16, 0, 0]);
});

test("mangled packets and signals throw nothing, and harm no other link", async () => {
  const problems = new Set();
  for (let seed = 0; seed < 80; seed++) {
    const stream = new Stream([seed]);
    const random = withConveniences(() => stream.fraction());
    const rig = await linkedRig(3, {}, seed);
    const [ada, bo, cy] = rig.pages;
    bo.onAccepted = ({ channel }) => record(channel);
    rig.network.intercept(ada.link, ({ to, bytes }) => {
      if (to !== bo.link || random() < 0.8) return bytes;
      const mangled = bytes.slice(0, random() < 0.3 ? random.int(0, 12) : undefined);
      mangled[random.int(0, 3)] = random.pick([0, 1, 2, 3, 4, 255]);
      return random() < 0.2 ? [mangled, bytes] : mangled;
    });
    for (let step = 0; step < 8; step++) {
      const channel = ada.links.open(2, "play", step);
      channel.send(new Uint8Array(random.pick([3, 20_000])));
      channel.sendDatagram(ONE);
      if (random() < 0.5) channel.close();
      if (random() < 0.1) bo.links.signalled(1, times(3, () => random.pick(["0", "7", "-1", "offer 1", ""])).join(" "));
      await rig.run(50);
    }
    for (const { from, problem } of bo.refused) problems.add(`${from}: ${problem.replaceAll(/\d+/g, "N")}`);
    expect([peersOf(cy), cy.changes]).toEqual([[1, 2], 2]);
  }
  expect([...problems].filter((problem) => !problem.startsWith("1: "))).toEqual([]);
  expect(problems.size).toBeGreaterThan(7);
});
