import { join } from "node:path";
import { expect, test } from "vitest";
import { isViteProject, viteLaunch } from "../../src/cli/vite-project.ts";
import { folderWith } from "../support/folders.ts";

const optionsOf = ({ env }) => JSON.parse(env.EDGETICK_VITE_OPTIONS);

test("a project that uses Vite only for its page stays on wrangler", () => {
  const using = (devDependencies) => isViteProject(folderWith({ "package.json": JSON.stringify({ devDependencies }) }));
  expect(using({ vite: "8" })).toBe(false);
  expect(using({ vite: "8", "@cloudflare/vite-plugin": "1" })).toBe(true);
});

test("Vite listens on loopback, with the port's own storage and the secret that is printed", () => {
  const launch = viteLaunch(9000, ["--open"], true);
  expect(launch.args.join(" ")).toMatch(/--port 9000 .*--host 127\.0\.0\.1 --open$/);
  expect(optionsOf(launch)).toMatchObject({
    persistState: { path: join(".wrangler", "state-9000") },
    config: { vars: { EDGETICK_LOCAL_ADMIN_SECRET: launch.notice.split("#secret=")[1] } },
  });
});

test.each(["--host", "--host --open", "--host=", "--host 0.0.0.0", "--host=::", "--host 0.0.0.0 --host localhost"])(
  "with %s, other machines can connect, so the console gets no secret",
  (flags) => {
    const launch = viteLaunch(9000, flags.split(" "), true);
    expect(optionsOf(launch).config).toBeUndefined();
    expect(launch.notice).toContain("Other machines");
  },
);
