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

/** Checks that each page sees each of the others walk on, and that a command from each runs once. */
async function expectPlay(pages, countBefore = 0) {
  const seats = await Promise.all(pages.map((page) => page.evaluate("match.seat")));
  await Promise.all(
    pages.map(async (page) => {
      const positions = `[${seats.join()}].map((seat) => match.confirmed.players.of(seat)?.x ?? 0)`;
      await page.evaluate(`before = ${positions}; match.command("count")`);
      await eventually(page, `${positions}.every((x, index) => x > before[index] + 30)`).toBe(true);
    }),
  );
  for (const page of pages)
    await eventually(page, "[match.status, match.confirmed.count]").toEqual(["playing", countBefore + pages.length]);
}

/** From a moment until the last of the pages made its last move. */
async function msToMove(pages, sinceMs) {
  return Math.max(...(await Promise.all(pages.map((page) => page.evaluate("moves.at(-1).atMs"))))) - sinceMs;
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

  /** Plays, and checks that the play did not come through the edge. */
  async function expectDirectPlay(pages, countBefore = 0) {
    for (const page of pages) await page.evaluate("received.socket = received.channel = 0");
    await expectPlay(pages, countBefore);
    for (const page of pages) {
      const { socket, channel } = await page.evaluate("received");
      expect(channel).toBeGreaterThan(socket);
    }
  }

  test("four pages play over data channels, and closing the authority's leaves three playing", async ({ annotate }) => {
    const { pages, joinedAtMs } = await play("on-player", [0, 1, 0, 1]);
    const { seat } = await agreeOn("player", pages);
    await annotate(`From the last join to play on a player: ${await msToMove(pages, joinedAtMs)} ms`);
    await expectDirectPlay(pages);

    const closedAtMs = Date.now();
    await pages.splice(seat, 1)[0].close();
    await agreeOn("player", pages, seat);
    await annotate(`From closing the authority to play on another: ${await msToMove(pages, closedAtMs)} ms`);
    await expectDirectPlay(pages, 4);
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
    await annotate(`From the block to play on the edge: ${await msToMove(pages, blockedAtMs)} ms`);
    await expectPlay(pages, 2);
  });

  test("a pair that reaches only the server plays through coturn", async ({ annotate }) => {
    for (const host of hosts) await host.shell.drop(`ip saddr != ${SERVER_ADDRESS}`, "meta nfproto ipv6");
    const { pages, joinedAtMs } = await play("on-player", [0, 1], workers.withRelay);
    await agreeOn("player", pages);
    await annotate(`From the last join to play through the relay: ${await msToMove(pages, joinedAtMs)} ms`);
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
    await annotate(`From hiding the authority to play on another: ${await msToMove(shown, hiddenAtMs)} ms`);
    await expectDirectPlay(shown, 3);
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
