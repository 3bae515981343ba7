import { expect, test } from "vitest";
import { edgetick } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";

test("--help succeeds, and lists the commands and the exit codes", async () => {
  const { status, stdout } = await edgetick(folderWith({}), "--help");
  expect(status).toBe(0);
  expect(stdout).toMatch(/init[^]*replay[^]*load[^]*Exit codes[^]*2 {2}The command line is wrong/);
});

test.each([
  ["", "Usage: edgetick"],
  ["lod", "Did you mean load?"],
  ["init game --mode chess", "realtime, lockstep, turns"],
  ["init game --template chess", "realtime, lockstep, turns, physics, backend"],
  ["init game --template physics --mode turns", "cannot be used with"],
  ["replay verify match.replay", "--rules"],
  ["load --rules rules.ts", "missing required argument 'url'"],
  ["load nowhere --rules rules.ts", `"nowhere" is not an address`],
  ["load nowhere --rules rules.ts --players 1001", "from 1 to 1000"],
  ["load nowhere --rules rules.ts --seconds 0", "from 1 to 3600"],
  ["dev --port eighty", "from 1 to 65535"],
])("`edgetick %s` exits with 2 and says why", async (line, why) => {
  const outcome = await edgetick(folderWith({}), ...line.split(" ").filter(Boolean));
  expect(outcome).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(why) });
});

test("exec passes on flags and the exit status, and keeps wrangler offline", async () => {
  const script = "console.log(process.env.WRANGLER_SEND_METRICS); process.exit(7)";
  const outcome = await edgetick(folderWith({ "package.json": "{}" }), "exec", "node", "-e", script);
  expect(outcome).toMatchObject({ status: 7, stdout: "false\n" });
});
