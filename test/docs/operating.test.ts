// Runs the Analytics Engine recipe of docs/operating.md, from the page's own block.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { eventually } from "../worker/hosted.ts";
import { startWorkerd } from "../worker/workerd.ts";
import { blockWith, filesOf, projectOf } from "./pages.ts";

/** A local dataset cannot be queried, so this notes each point that the real binding has taken. */
const TAP = `
  import app, * as objects from "./worker.ts";
  const points = [];
  export class Match extends objects.Match {
    constructor(ctx, env) {
      super(ctx, { EVENTS: { writeDataPoint: (point) => (env.EVENTS.writeDataPoint(point), points.push(point)) } });
    }
  }
  export const { Lobby, Ledger } = objects;
  export default app.get("/points", (c) => c.json(points));`;

test("the recipe writes a point for each event, with no player in it", async () => {
  const folder = projectOf({ ...filesOf("README.md"), "worker.ts": blockWith("docs/operating.md", "writeDataPoint") });
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "tap.js"), TAP);
  const settings = {
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:workers"],
  };
  const { outputFiles } = await build({ ...settings, entryPoints: [join(folder, "tap.js")], alias: ENTRY_POINTS });
  const env = { EVENTS: { type: "analytics-engine-dataset", name: "edgetick_events" } };
  const workerd = await startWorkerd({ source: outputFiles[0].text, env });
  onTestFinished(() => workerd.close());

  const { game } = await import(join(folder, "game.ts"));
  (await createClient(workerd.url, { name: "Ada", region: "oc" }).quickPlay(game)).leave();
  const point = (type, label = "") => ({ indexes: [game.name], blobs: [type, "oc", "", label], doubles: [0] });
  await eventually(async () =>
    expect(await (await fetch(`${workerd.url}/points`)).json()).toEqual([
      point("made"),
      point("joined"),
      point("left", "left"),
    ]),
  );
  expect(workerd.logs).toEqual([]);
});
