// The quiz on D1 in workerd, which gets SIGKILL at each point where a payment could be lost or repeated.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createClient } from "edgetick/client";
import { expect, onTestFinished, test } from "vitest";
import { unstable_splitSqlQuery } from "wrangler";
import { COINS_FOR_AN_ANSWER, COINS_FOR_A_WIN, PRICES, game } from "../../examples/quiz/game.ts";
import { MIGRATIONS, rightChoice } from "../support/quiz.ts";
import { startWorkerd } from "../worker/workerd.ts";

const eventually = (read) => expect.poll(read, { timeout: 40_000 });

/** The example's own backend, whose handlers check in with the test before and after their work. */
const workerSource = (checkpointUrl) => `
  import { createServer } from "../../src/cloudflare/index.ts";
  import { backend } from "../../examples/quiz/backend.ts";
  for (const [name, handler] of Object.entries(backend.hooks.calls))
    backend.hooks.calls[name] = async (sent, context) => {
      const checkIn = (stage) => fetch("${checkpointUrl}/" + [stage, name, sent.coins ?? sent.hat, context.id].join("/"));
      await checkIn("before");
      const answer = await handler(sent, context);
      await checkIn("after");
      return answer;
    };
  const server = createServer({ games: [backend.rules], backends: [backend] });
  export default server.app;
  export const { Match, Lobby, Ledger } = server;
`;

test("after five SIGKILLs, each player's coins in D1 are exactly what they earned", async () => {
  const checkIns: string[] = [];
  let trap: { prefix: string; spring(): void } | undefined;
  const checkpoint = createServer(({ url }, response) => {
    checkIns.push(url!);
    if (trap && url!.startsWith(trap.prefix)) trap.spring();
    else response.end();
  }).listen(0, "127.0.0.1");
  await once(checkpoint, "listening");
  onTestFinished(() => checkpoint.close().closeAllConnections());
  const workerd = await startWorkerd({
    source: workerSource(`http://127.0.0.1:${(checkpoint.address() as AddressInfo).port}`),
    env: { DB: { type: "d1", id: "quiz" } },
  });
  onTestFinished(() => workerd.close());
  const database = () => workerd.miniflare.getD1Database("DB");
  const db = await database();
  await db.batch(unstable_splitSqlQuery(MIGRATIONS).map((sql) => db.prepare(sql)));

  /** Kills workerd while the first call that reaches this point is held there. */
  async function killAt(prefix, cause) {
    const sprung = new Promise<void>((spring) => (trap = { prefix, spring }));
    const caused = cause();
    await sprung;
    const restarted = workerd.kill();
    trap = undefined;
    await Promise.all([restarted, caused]);
  }

  const options = { rounds: 4, answerSeconds: 120, revealSeconds: 1 };
  const clients = ["Ada", "Bo", "Cy"].map((name) => createClient(workerd.url, { name }));
  const ada = await clients[0]!.create(game, { options });
  const [bo, cy] = [await clients[1]!.join(game, ada.code), await clients[2]!.join(game, ada.code)];
  const matches = [ada, bo, cy];
  onTestFinished(() => matches.forEach((match) => match.disconnect()));
  async function answer(match, round, isRight) {
    await eventually(() => match.confirmed.round).toBe(round);
    await match.command("answer", { round, choice: (rightChoice(match.confirmed.question) + (isRight ? 0 : 1)) % 4 });
  }
  const everyone = (round, ...areRight) => Promise.all(matches.map((match, at) => answer(match, round, areRight[at])));

  await ada.start();
  await killAt("/before/reward", () => everyone(1, true, true, false));
  await killAt("/after/reward", () => everyone(2, true, true, true));
  await answer(ada, 3, true);
  await workerd.kill();
  await Promise.all([answer(bo, 3, false), answer(cy, 3, false)]);
  await killAt("/after/wear", () => bo.command("wear", { hat: "party" }));
  await eventually(() => bo.confirmed.players.of(bo.seat).trying).toBeNull();
  // The prize is paid by `finish`, so nobody is playing when it has to be sent again.
  await killAt(`/after/reward/${COINS_FOR_A_WIN}/`, () => everyone(4, true, true, false));

  const arrivals = (prefix) => checkIns.filter((url) => url.startsWith(prefix));
  await eventually(() => arrivals(`/after/reward/${COINS_FOR_A_WIN}/`).length).toBeGreaterThan(1);
  const earned = [
    4 * COINS_FOR_AN_ANSWER + COINS_FOR_A_WIN,
    3 * COINS_FOR_AN_ANSWER - PRICES.party,
    COINS_FOR_AN_ANSWER,
  ];
  const balances = async () =>
    (
      await (await database()).prepare("SELECT sum(coins) AS coins FROM payments GROUP BY player ORDER BY 1 DESC").raw()
    ).flat();
  await eventually(balances).toEqual(earned);
  // Nine rewards were made, and some were written more than once.
  expect(new Set(arrivals("/after/reward")).size).toBe(9);
  expect(arrivals("/after/reward").length).toBeGreaterThan(10);

  await eventually(() => matches.map((match) => match.status)).toEqual(["ended", "ended", "ended"]);
  const next = await Promise.all(clients.map((client) => client.create(game)));
  matches.push(...next);
  expect(next.map((match) => match.confirmed.players.of(match.seat)!.coins)).toEqual(earned);
  expect(next[1]!.confirmed.players.of(0)!.hat).toBe("party");
});
