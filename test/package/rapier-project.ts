// An author's project on Rapier. It has no alias, loader or plugin for WebAssembly.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/entry-points.js";
import { filesOf } from "../docs/pages.ts";

const { "game.ts": GAME, "rules.ts": RULES } = filesOf("docs/physics.md");

/** Plays a short match in each space, with prediction and a restart. Every platform must give the same text. */
const PROBE = `
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { simulate } from "edgetick/testing";
import { yard } from "./games.ts";

export async function probe() {
  const seen = [];
  for (const space of [flat, solid]) {
    const logs = [];
    const sim = simulate(yard(space), { seed: 1, log: (line) => logs.push(line) });
    const { match } = await sim.join({ rttMs: 80 });
    match.setInput({ drive: 2 });
    await sim.run(1200);
    await sim.restart();
    await sim.run(1500);
    seen.push({ logs, world: sim.world, predicted: match.view().boxes.of(0) });
  }
  return JSON.stringify(seen);
}`;

const WORKER = `
import { createServer } from "edgetick/server";
import { probe } from "./probe.ts";
import { rules } from "./rules.ts";

const server = createServer({ games: [rules] });
server.app.get("/played", async (c) => c.text(await probe()));
export const { Match, Lobby, Ledger } = server;
export default server.app;`;

const THREAD = `
import { serveThreadedClient } from "edgetick/client";
import { game } from "./game.ts";
import { probe } from "./probe.ts";

if (self.name === "probe") probe().then(postMessage, (error) => postMessage(String(error)));
else serveThreadedClient(game);`;

/** Runs the probe in three places, and then has a client in a Web Worker jump in a real match. */
const MAIN = `
import { createThreadedClient } from "edgetick/client";
import { game } from "./game.ts";
import { probe } from "./probe.ts";

async function jump() {
  const thread = new Worker(new URL("./thread.js", import.meta.url), { type: "module" });
  const match = await createThreadedClient(thread, location.origin).quickPlay(game);
  return new Promise((resolve) => match.onSnapshot(() => {
    match.press("jump");
    if (match.confirmed.players.of(match.seat)?.position.y > 2) resolve(true);
  }));
}

async function run() {
  const thread = new Worker(new URL("./thread.js", import.meta.url), { type: "module", name: "probe" });
  const webWorker = await new Promise((resolve) => {
    thread.onmessage = ({ data }) => resolve(data);
    thread.onerror = ({ message }) => resolve(message ?? "It did not load.");
  });
  return { webWorker, page: await probe(), workerd: await (await fetch("/played")).text(), jumped: await jump() };
}
run().catch(String).then((outcome) => (globalThis.outcome = outcome));`;

const wranglerConfig = (assets: object): string =>
  JSON.stringify({
    name: "kick",
    main: "worker.js",
    compatibility_date: "2026-11-01",
    assets,
    exports: Object.fromEntries(
      ["Match", "Lobby", "Ledger"].map((name) => [name, { type: "durable-object", storage: "sqlite" }]),
    ),
  });

export const PROJECT_FILES = {
  "package.json": `{ "type": "module" }`,
  "game.ts": GAME,
  "rules.ts": RULES,
  "games.ts": readFileSync(join(ROOT, "test/rapier/games.ts")),
  "probe.ts": PROBE,
  "node.js": `import { probe } from "./probe.ts"; process.stdout.write(await probe());`,
  "worker.js": WORKER,
  "thread.js": THREAD,
  "main.js": MAIN,
  "index.html": `<link rel="icon" href="data:,"><script type="module" src="/main.js"></script>`,
  "wrangler.json": wranglerConfig({}),
  "wrangler.esbuild.json": wranglerConfig({ directory: "bundled" }),
  "vite.config.js": `import { cloudflare } from "@cloudflare/vite-plugin";
    export default { plugins: [cloudflare({ inspectorPort: false, persistState: false })] };`,
};
