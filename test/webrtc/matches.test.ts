// Whole matches in Chromium, over real data channels, with their anchor in workerd. Each test notes the times that it saw.
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { SERVER_ADDRESS } from "../support/network/network.ts";
import { hasNetwork, hide, useNetwork } from "../support/network/pages.ts";

const eventually = (page, expression) => expect.poll(() => page.evaluate(expression), { timeout: 30_000 });

/** Waits until every page has this kind of topology, and the same one. */
async function agreeOn(kind, pages, exceptSeat = -1) {
  let agreed;
  const check = async () => {
    const topologies = await Promise.all(pages.map((page) => page.evaluate("({ ...match.topology })")));
    [agreed] = topologies;
    expect(topologies).toEqual(pages.map(() => ({ ...agreed, kind })));
    expect(agreed.seat).not.toBe(exceptSeat);
  };
  await vi.waitFor(check, { timeout: 30_000 });
  return agreed;
}

/** Waits until each page has seen every one of their players walk on. */
async function expectWalking(pages) {
  const seats = await Promise.all(pages.map((page) => page.evaluate("match.seat")));
  const positions = `[${seats.join()}].map((seat) => match.confirmed.players.of(seat)?.x ?? 0)`;
  for (const page of pages) await page.evaluate(`before = ${positions}`);
  for (const page of pages)
    await eventually(page, `${positions}.every((x, index) => x > before[index] + 30)`).toBe(true);
}

/** Checks that the players walk on, and that a command from each runs once. */
async function expectPlay(pages, countBefore = 0) {
  await Promise.all([expectWalking(pages), ...pages.map((page) => page.evaluate(`match.command("count")`))]);
  for (const page of pages)
    await eventually(page, "[match.status, match.confirmed.count]").toEqual(["playing", countBefore + pages.length]);
}

/** The same, over data channels. A busy machine can stall a page, and the edge then has the match for a while. */
async function expectDirectPlay(pages, countBefore = 0) {
  await expectPlay(pages, countBefore);
  const check = async () => {
    for (const page of pages) await page.evaluate("received.socket = received.channel = 0");
    await expectWalking(pages);
    for (const page of pages) {
      const { socket, channel } = await page.evaluate("received");
      expect(socket).toBeLessThan(Math.min(4, channel));
    }
  };
  await vi.waitFor(check, { timeout: 60_000 });
}

/** Where play went after a moment, and when, on the page that was the last to get there. */
async function movesSince(pages, sinceMs) {
  const all = await Promise.all(pages.map((page) => page.evaluate(`moves.filter(({ atMs }) => atMs >= ${sinceMs})`)));
  const [slowest] = all.sort((a, b) => (b.at(-1)?.atMs ?? 0) - (a.at(-1)?.atMs ?? 0));
  return slowest.map(({ kind, atMs }) => `${kind} after ${atMs - sinceMs} ms`).join(", ") || "no move";
}

describe.runIf(hasNetwork)("a match in Chromium", () => {
  const workers = {};
  const { hosts, open } = useNetwork(2, async (network) => {
    const worker = (...iceServers) => network.serve(join(import.meta.dirname, "servers.ts"), "startWorker", iceServers);
    [workers.plain, workers.withRelay] = await Promise.all([worker(), network.startTurn().then(worker)]);
    const site = join(import.meta.dirname, "../support/network/site.ts");
    return network.serve(site, "startSite", join(import.meta.dirname, "match-page.ts"));
  });

  /** One page for each of these hosts, seated in that order in a new match. */
  async function play(game, hostIndexes, worker = workers.plain, optionsBySeat = []) {
    const pages = await Promise.all(
      hostIndexes.map((host, seat) => open(host, `/?server=${worker}`, optionsBySeat[seat])),
    );
    const code = await pages[0].evaluate(`enter("create", "${game}")`);
    for (const page of pages.slice(1)) await page.evaluate(`enter("join", "${game}", "${code}")`);
    return { pages, code, joinedAtMs: Date.now() };
  }

  test("four pages play over data channels, and closing the authority's leaves three playing", async ({ annotate }) => {
    const { pages, joinedAtMs } = await play("on-player", [0, 1, 0, 1]);
    const { seat } = await agreeOn("player", pages);
    await annotate(`From the last join: ${await movesSince(pages, joinedAtMs)}`);
    await expectDirectPlay(pages);

    const closedAtMs = Date.now();
    await pages.splice(seat, 1)[0].close();
    await agreeOn("player", pages, seat);
    await annotate(`From closing the authority: ${await movesSince(pages, closedAtMs)}`);
    await expectDirectPlay(pages, 4);
  });

  test("three pages play as a mesh, and closing one leaves two in a new mesh", async ({ annotate }) => {
    const { pages } = await play("in-mesh", [0, 1, 0]);
    await agreeOn("mesh", pages);
    await expectDirectPlay(pages);

    await pages.shift().close();
    await eventually(pages[0], "match.roster.filter(({ connected }) => connected).length").toBe(2);
    await agreeOn("mesh", pages);
    await annotate(
      `The moves: ${await pages[0].evaluate("moves.map(({ kind, atMs }) => `${kind} at ${atMs - moves[0].atMs} ms`).join(', ')")}`,
    );
    await expectDirectPlay(pages, 3);
  });

  test("a newcomer whose UDP is blocked moves the match to the edge, with its state", async ({ annotate }) => {
    await hosts[1].shell.drop("meta l4proto udp");
    const { pages, code } = await play("on-player", [0, 0]);
    await agreeOn("player", pages);
    await expectDirectPlay(pages);

    const newcomer = await open(1, `/?server=${workers.plain}`);
    const joiningAtMs = Date.now();
    await newcomer.evaluate(`enter("join", "on-player", "${code}")`);
    await annotate(`From that page's join to its first snapshot: ${Date.now() - joiningAtMs} ms`);
    await agreeOn("edge", [...pages, newcomer]);
    await expectPlay([...pages, newcomer], 2);
  });

  test("when UDP is blocked in the middle of play, the match moves to the edge", async ({ annotate }) => {
    const { pages } = await play("on-player", [0, 1]);
    await agreeOn("player", pages);
    await expectDirectPlay(pages);

    for (const host of hosts) await host.shell.drop("meta l4proto udp");
    const blockedAtMs = Date.now();
    await agreeOn("edge", pages);
    await annotate(`From the block: ${await movesSince(pages, blockedAtMs)}`);
    await expectPlay(pages, 2);
  });

  test("a pair that reaches only the server plays through coturn", async ({ annotate }) => {
    for (const host of hosts) await host.shell.drop(`ip saddr != ${SERVER_ADDRESS}`, "meta nfproto ipv6");
    const { pages, joinedAtMs } = await play("on-player", [0, 1], workers.withRelay);
    await agreeOn("player", pages);
    await annotate(`From the last join: ${await movesSince(pages, joinedAtMs)}`);
    await expectDirectPlay(pages);
    expect(await pages[0].evaluate("routes()")).toEqual([expect.arrayContaining(["relay"])]);
  });

  test("an authority whose tab is hidden hands over", async ({ annotate }) => {
    const { pages } = await play("on-player", [0, 1, 0]);
    const { seat } = await agreeOn("player", pages);
    await expectPlay(pages);

    const hiddenAtMs = Date.now();
    await hide(pages[seat]);
    await agreeOn("player", pages, seat);
    const shown = pages.toSpliced(seat, 1);
    await annotate(`From hiding the authority: ${await movesSince(shown, hiddenAtMs)}`);
    await expectDirectPlay(shown, 3);
  });

  test("four pages play lockstep as a mesh, and closing one leaves three in a mesh", async ({ annotate }) => {
    const { pages, joinedAtMs } = await play("in-mesh", [0, 1, 0, 1]);
    for (const page of pages) await eventually(page, "routes()").toHaveLength(3);
    await agreeOn("mesh", pages);
    await annotate(`From the last join: ${await movesSince(pages, joinedAtMs)}`);
    await expectDirectPlay(pages);

    const closedAtMs = Date.now();
    await pages.shift().close();
    for (const page of pages) await eventually(page, "match.roster[0].connected").toBe(false);
    await agreeOn("mesh", pages);
    await annotate(`From closing one: ${await movesSince(pages, closedAtMs)}`);
    await expectDirectPlay(pages, 4);
  });

  test("a phone leaves the match to a computer, a spectator follows it, and a rematch links again", async () => {
    const { pages, code } = await play("on-player", [0, 1], workers.plain, [{ isMobile: true, hasTouch: true }]);
    const spectator = await open(0, `/?server=${workers.plain}`);
    await spectator.evaluate(`enter("watch", "on-player", "${code}")`);
    expect(await agreeOn("player", [...pages, spectator])).toEqual({ kind: "player", seat: 1 });
    await pages[0].evaluate(`match.command("win")`);
    for (const page of [...pages, spectator]) await eventually(page, "match.status").toBe("ended");

    for (const page of pages) expect(await page.evaluate("match.rematch().then(adopt)")).not.toBe(code);
    await agreeOn("player", pages);
    await expectDirectPlay(pages);
    await eventually(pages[0], "routes()").toHaveLength(1);
  });
});
