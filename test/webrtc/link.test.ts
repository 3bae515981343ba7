// One link between two Chromiums, each on a host of its own.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SERVER_ADDRESS } from "../support/network/network.ts";
import { hasNetwork, useNetwork } from "../support/network/pages.ts";

const eventually = (page, expression) => expect.poll(() => page.evaluate(expression), { timeout: 20_000 });
const upTo = (count) => Array.from({ length: count }, (_, index) => index);

describe.runIf(hasNetwork)("a WebRTC link", () => {
  let turn;
  const { hosts, open } = useNetwork(2, async (network) => {
    turn = await network.startTurn();
    const site = join(import.meta.dirname, "../support/network/site.ts");
    return network.serve(site, "startSite", join(import.meta.dirname, "link-page.ts"));
  });

  async function linked(iceServers = []) {
    const pages = await Promise.all([open(0), open(1)]);
    const signals = [[], []];
    for (const [index, page] of pages.entries())
      await page.exposeFunction("sendSignal", (text) => {
        signals[index].push(text);
        return pages[1 - index].evaluate(`link.signal(${JSON.stringify(text)})`).catch(() => {});
      });
    for (const index of [1, 0]) await pages[index].evaluate(`start(${index === 0}, ${JSON.stringify(iceServers)})`);
    for (const page of pages) await eventually(page, "heard.opened").toBe(1);
    return { ada: pages[0], bo: pages[1], signals };
  }

  test("its hosts reach nothing but each other", async () => {
    expect(await hosts[0].shell.run("ip -o -4 route")).toMatch(/^default via 192.0.2.1 .*\n192.0.2.0\/24 .*\n$/);
    expect(await hosts[0].shell.run("nsenter --net=/proc/1/ns/net ip -o -4 route")).toMatch(/^192.0.2.0\/24 .*\n$/);
  });

  test("under loss, every message comes in order, and a lost datagram is not sent again", async () => {
    const { ada, bo, signals } = await linked();
    for (const sent of signals) expect(sent.length).toBeLessThanOrEqual(2);
    await hosts[1].shell.drop("meta l4proto udp numgen inc mod 10 == 0");
    await ada.evaluate(`(async () => {
      for (let number = 0; number < 50; number++) {
        link.sendDatagram(numbered(number, 1000));
        link.send(numbered(number, 1000));
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
    })()`);
    await eventually(bo, "heard.messages").toEqual(upTo(50));
    const datagrams = await bo.evaluate("heard.datagrams.length");
    expect(datagrams).toBeGreaterThan(10);
    expect(datagrams).toBeLessThan(50);
    expect(await bo.evaluate("[channels[1].ordered, channels[1].maxRetransmits]")).toEqual([false, 0]);
  });

  test("closing delivers a megabyte that was still buffered, and tells only the other end", async () => {
    const { ada, bo } = await linked();
    const buffered = await ada.evaluate(`
      for (let number = 0; number < 64; number++) link.send(numbered(number, 16384));
      const { bufferedBytes } = link;
      link.close();
      link.send(numbered(99));
      bufferedBytes`);
    expect(buffered).toBeGreaterThan(0);
    await eventually(bo, "heard").toMatchObject({ messages: upTo(64), closed: 1 });
    await eventually(ada, "connection.signalingState").toBe("closed");
    expect(await ada.evaluate("heard.closed")).toBe(0);
  });

  test.each([
    ["closes", (page) => page.close()],
    ["goes to another address", (page) => page.goto("about:blank")],
  ])("when a page %s, its last words arrive, and the other end hears of it without a time-out", async (_, leave) => {
    const { ada, bo } = await linked();
    await ada.evaluate("void page.onUnload(() => link.send(numbered(7, 4000)))");
    await bo.evaluate("connection.oniceconnectionstatechange = () => (heard.ice = connection.iceConnectionState)");
    await leave(ada);
    await eventually(bo, "heard").toMatchObject({ messages: [7], closed: 1 });
    expect(await bo.evaluate("heard.ice")).not.toBe("failed");
  });

  test("a page that is closing does not hear of the end of its own links", async () => {
    const { ada, bo } = await linked();
    await ada.evaluate("page.onUnload(() => {}); dispatchEvent(new Event('pagehide'))");
    await eventually(bo, "heard.closed").toBe(1);
    expect(await ada.evaluate("heard.closed")).toBe(0);
  });

  test.each([
    ["channels[0].send('hello')", "text on a data channel"],
    ["channels[0].send(new Uint8Array(16385))", "a message of 16385 bytes, over 16384"],
    ["channels[1].send(new Uint8Array(1151))", "a datagram of 1151 bytes, over 1150"],
    ["void connection.createDataChannel('more')", "a data channel of its own"],
    [`sendSignal("{}")`, "a signal with no list of candidates"],
  ])("`%s` is refused, and ends the link", async (misdeed, problem) => {
    const { ada, bo } = await linked();
    await ada.evaluate(misdeed);
    await eventually(ada, "heard.closed").toBe(1);
    expect(await bo.evaluate("heard")).toEqual({
      opened: 1,
      closed: 0,
      refused: [problem],
      messages: [],
      datagrams: [],
    });
  });

  test("two hosts that reach only the server link through its relay", async () => {
    for (const host of hosts) await host.shell.drop(`ip saddr != ${SERVER_ADDRESS}`, "meta nfproto ipv6");
    const { ada, bo, signals } = await linked([turn]);
    await ada.evaluate("link.send(numbered(7))");
    await eventually(bo, "heard.messages").toEqual([7]);
    expect(signals[0].join()).toContain("typ relay");
  });
});
