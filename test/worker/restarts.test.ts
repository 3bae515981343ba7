import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { expectSharedCollision } from "./collision.ts";
import { tally, tallyRules, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const server = hosted();
const { keep, object, http } = server;

test("eight real clients play on after workerd is killed, and a queued player keeps their place", async () => {
  const host = await keep(createClient(server.url).create(walk));
  const matches = [host];
  while (matches.length < 8) matches.push(await keep(createClient(server.url).join(walk, host.code)));
  const waiter = await server.guest();
  await http("PUT", "/v1/games/duel/queue", waiter, { region: "oc" });
  for (const match of matches) match.setInput({ move: { x: 1, y: 0 } });
  await Promise.all(matches.map((match) => match.command("count")));
  const positions = () => matches.map((match) => match.confirmed.players.of(match.seat)!.x);
  const before = positions();
  const lost = new Set<number>();
  for (const match of matches) match.onStatus((status) => status === "reconnecting" && lost.add(match.seat));

  const restarted = server.workerd.kill();
  const sentWhileDown = matches.map((match) => match.command("count"));
  await restarted;
  await Promise.all(sentWhileDown);
  await eventually(() => {
    expect(matches.map(({ seat, status, confirmed }) => [seat, status, confirmed.count])).toEqual(
      matches.map((_, seat) => [seat, "playing", 16]),
    );
    expect(positions().filter((x, seat) => x > before[seat]! + 100)).toHaveLength(8);
  });
  expect(lost.size).toBe(8);
  expect((await http("PUT", "/v1/games/duel/queue", waiter, { region: "oc" })).body.waitedMs).toBeGreaterThan(500);
});

test("a deploy that cannot open a match says why, and keeps its data for the next", async () => {
  const client = createClient(server.url);
  const ada = await keep(client.create(tally));
  await ada.command("play", { card: 7 });
  const match = object("Match", `tally/${ada.code}`);
  const { rows } = await match.call("inspect");

  await server.workerd.deploy({ settings: { brokenDeploy: true } });
  const why = { code: "cannot_open", message: expect.stringContaining("no way from version 1") };
  await eventually(() => expect(ada.error).toMatchObject(why));
  await expect(client.join(tallyRules(true), ada.code)).rejects.toMatchObject(why);
  await match.call("ring");
  await eventually(async () => expect((await match.call("inspect")).alarm).toBeGreaterThan(Date.now() + 3_600_000));
  expect((await match.call("inspect")).rows).toEqual(rows);

  await server.workerd.deploy({ settings: { alarmPerTick: true } });
  const back = await keep(client.join(tally, ada.code));
  expect([back.seat, back.confirmed.moves]).toEqual([0, [7]]);
  // This deploy also changed how matches tick.
  await expectSharedCollision(server.url);
});
