import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { ROOT } from "../../../scripts/entry-points.js";
import { folderWith } from "../../support/folders.ts";

test("SIGKILL for npm stops the server that its script started", async () => {
  const cwd = folderWith({
    "package.json": `{ "type": "module", "scripts": { "start": "node server.js" } }`,
    "server.js": `import { stopSignal } from ${JSON.stringify(join(ROOT, "src/cli/serve/stop-signal.ts"))};
      const hang = setTimeout(() => console.log("not stopped"), 60_000);
      stopSignal().onabort = () => (clearTimeout(hang), console.log("stopped"));
      console.error("ready");`,
  });
  const npm = spawn("npm", ["start", "--silent"], { cwd });
  await once(npm.stderr, "data");
  const printed = text(npm.stdout);
  npm.kill("SIGKILL");
  expect(await printed).toBe("stopped\n");
});
