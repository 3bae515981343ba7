import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { buildExamples } from "../scripts/build-examples.ts";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";
import { folderWith } from "./support/folders.ts";

const PAGE = `<script src="main.js" type="module"></script>`;

test("the build holds pages, styles, their scripts and workers, and no other source", async () => {
  const source = folderWith({
    "tag/index.html": PAGE,
    "tag/look.css": "p { color: red }",
    "tag/main.ts": `import { name } from "./game.ts"; console.log(name);`,
    "tag/game.ts": `export const name: string = "tag";`,
    "tag/rules.ts": `console.log("secret");`,
    "tag/logic.worker.ts": `postMessage(1);`,
  });
  const output = folderWith({});
  const metafile = await buildExamples(output, source);

  const built = readdirSync(join(output, "tag")).filter((name) => !name.endsWith(".map"));
  expect(built.sort()).toEqual(["index.html", "logic.worker.js", "look.css", "main.js"]);
  expect(readFileSync(join(output, "tag/main.js"), "utf8")).toContain(`"tag"`);
  expect(Object.keys(metafile.inputs).filter((path) => /(game|rules)\.ts$/.test(path))).toHaveLength(1);
});

test("a second build leaves unchanged files alone, so a watcher settles", async () => {
  const source = folderWith({ "index.html": PAGE, "main.tsx": "console.log(1);" });
  const output = folderWith({});
  await buildExamples(output, source);
  utimesSync(join(output, "main.js"), 1, 1);
  await buildExamples(output, source);
  expect(statSync(join(output, "main.js")).mtimeMs).toBe(1000);
});

test("a page whose script has no source is named in the error", async () => {
  const build = buildExamples(folderWith({}), folderWith({ "index.html": PAGE }));
  await expect(build).rejects.toThrow("index.html loads main.js, but there is no main.ts or main.tsx");
});

const LAUNCH = join(ROOT, "scripts/launch.js");

test("the launcher passes on arguments and the exit status, stays offline, and resolves edgetick to its source", () => {
  const script = `
    console.log(JSON.stringify([process.argv[1], process.env.WRANGLER_SEND_METRICS, import.meta.resolve("edgetick/client")]));
    process.exit(7);`;
  const { status, stdout } = spawnSync(process.execPath, [LAUNCH, "node", "--input-type=module", "-e", script, "a b"], {
    encoding: "utf8",
    env: { ...process.env, WRANGLER_SEND_METRICS: "true" },
  });
  expect(status).toBe(7);
  expect(JSON.parse(stdout)).toEqual(["a b", "false", pathToFileURL(ENTRY_POINTS["edgetick/client"]!).href]);
});

test("stopping the launcher stops its command", async () => {
  const script = "process.stdout.write(String(process.pid)); setTimeout(() => {}, 90_000);";
  const launcher = spawn(process.execPath, [LAUNCH, "node", "-e", script]);
  const [pid] = await once(launcher.stdout, "data");
  launcher.kill("SIGTERM");
  await once(launcher, "exit");
  expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
});
