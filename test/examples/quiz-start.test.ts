import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import { expect, onTestFinished, test } from "vitest";
import { game } from "../../examples/quiz/game.ts";
import { ROOT } from "../../scripts/entry-points.js";
import { rightChoice } from "../support/quiz.ts";
import { freePort } from "../worker/workerd.ts";

test("`npm start` makes the quiz's database, and the next start keeps its coins", async () => {
  const storage = mkdtempSync(join(tmpdir(), "edgetick-start-"));
  onTestFinished(() => rmSync(storage, { recursive: true, force: true }));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const client = createClient(url);

  async function whileServing(play) {
    const args = ["scripts/launch.js", "node", "scripts/start.ts", "--port", String(port), "--persist-to", storage];
    const server = spawn(process.execPath, args, { cwd: ROOT, stdio: ["ignore", "ignore", "inherit"] });
    const closed = once(server, "close");
    try {
      await expect.poll(async () => (await fetch(`${url}/health`)).status, { timeout: 90_000 }).toBe(200);
      const match = await client.create(game);
      await play(match, () => match.confirmed.players.of(match.seat)).finally(() => match.leave());
    } finally {
      server.kill();
      await closed;
    }
  }

  await whileServing(async (match, me) => {
    await match.start();
    await expect.poll(() => match.confirmed.round, { timeout: 20_000 }).toBe(1);
    await match.command("answer", { round: 1, choice: rightChoice(match.confirmed.question) });
    // A seat's calls keep their order, so the reward is in D1 once this has its answer.
    await match.command("wear", { hat: "none" });
    await expect.poll(() => me().hats, { timeout: 20_000 }).toEqual(["none"]);
  });
  await whileServing(async (_match, me) => expect(me().coins).toBe(10));
});
