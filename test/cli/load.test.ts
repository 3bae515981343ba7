import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { edgetick, runProgram } from "../support/command.ts";
import { type ExampleServer, startExampleServer } from "../support/example-server.ts";

const GAMES = join(import.meta.dirname, "games");
let server: ExampleServer;

beforeAll(async () => {
  server = await startExampleServer(GAMES);
});
afterAll(() => server.close());

const load = (url: string, line: string) => edgetick(GAMES, "load", url, "--rules", ...line.split(" "));

async function report(line: string) {
  const { status, stdout, stderr } = await load(server.url, `rules.ts --json --seconds 3 --game ${line}`);
  expect(stderr).toMatch(/\d\/3 s: \d\/\d bots seated/);
  return { status, ...JSON.parse(stdout) };
}

test.concurrent.each(["coins", "sumo"])("the rules' bot plays %s, and the run is measured", async (game) => {
  const run = await report(`${game} --players 4 --per-match 2`);
  expect(run).toMatchObject({ status: 0, whyRandom: null, joins: { count: 4 }, matches: { made: 2, started: 2 } });
  expect(run.snapshotGapMs).toMatchObject({ expected: 33.3, p50: expect.any(Number) });
  expect(run.perPlayerSecond.bytesDown).toBeGreaterThan(0);
  expect(run.perPlayerSecond.messagesUp).toBeGreaterThan(0);
  expect(run.cost.dollarsPerMatchHour).toBeGreaterThan(0.005);
});

test.concurrent("it runs on a Node that has no WebSocket of its own, as Node 20 has not", async () => {
  const command = [join(ROOT, "src/cli/main.ts"), "load", server.url];
  const flags = "--rules rules.ts --game coins --players 2 --seconds 1".split(" ");
  const run = await runProgram(process.execPath, ["--no-experimental-websocket", ...command, ...flags], { cwd: GAMES });
  expect(run).toMatchObject({ status: 0 });
});

test.concurrent("with no bot, the host starts the match and random commands play it", async () => {
  const run = await report("everything --players 2 --rate 5");
  expect(run).toMatchObject({ status: 0, whyRandom: "the rules have no bot", snapshotGapMs: null });
  expect(run.matches.started).toBeGreaterThan(0);
  expect(run.commands.accepted + run.matches.finished).toBeGreaterThan(0);
});

test.concurrent("a match that ends on a rule's error fails the run", async () => {
  const { status, stdout } = await load(server.url, "rules.ts --game broken --players 1 --seconds 2");
  expect(status).toBe(1);
  expect(stdout).toMatch(/^Lost +\d rule_error/m);
});

test("a server that is down gets one clear message", async () => {
  const stopped = createServer().listen(0, "127.0.0.1");
  await once(stopped, "listening");
  const url = `http://127.0.0.1:${(stopped.address() as AddressInfo).port}`;
  // It keeps the port, so that nothing else can be listening there, and hangs up on every caller.
  stopped.on("connection", (socket) => socket.destroy());
  const outcome = await load(url, "rules.ts --game coins");
  stopped.close();
  expect(outcome).toEqual({
    status: 4,
    stdout: "",
    stderr: `error: No edgetick server answered at ${url}. Check the address, and that the server is running (npm start).\n`,
  });
});

test("a module with several games asks which", async () => {
  expect(await load(server.url, "rules.ts")).toMatchObject({ status: 2, stderr: expect.stringContaining("--game") });
});
