// `edgetick load`: real clients, played by bots, against the author's own server.
import { setMaxListeners } from "node:events";
import { monitorEventLoopDelay } from "node:perf_hooks";
import type { Match } from "../../../client/api.ts";
import type { Client } from "../../../client/client-api.ts";
import { createClient } from "../../../client/client.ts";
import type { Game } from "../../core/api/game.ts";
import type { Rules } from "../../core/api/rules.ts";
import { EdgetickError, fail } from "../../core/errors.ts";
import { withConveniences } from "../../core/random.ts";
import { EXIT } from "../exit-codes.ts";
import { importRules } from "../import-rules.ts";
import { printJson, printRows } from "../output.ts";
import type { Run } from "./bot.ts";
import { Brain } from "./brain.ts";
import { pause, playMatches, timedJoin } from "./group.ts";
import { reportOf, rowsOf } from "./report.ts";
import { installCountingSocket } from "./socket.ts";
import { Tally, spreadOf } from "./tally.ts";

/** Ample for a cold start, and less than anyone would wait to hear that a server is stuck. */
const FIRST_JOIN_MS = 10_000;
/** Matches start spread over this long at most, as players would arrive, and over a quarter of a short run. */
const RAMP_MS = 3000;
const PROGRESS_EVERY_MS = 1000;
/** About how often people change their input. */
const DEFAULT_RATES = { realtime: 5, lockstep: 5, turns: 1 };

export interface LoadOptions {
  readonly rules: string;
  readonly game?: string;
  readonly players: number;
  readonly perMatch?: number;
  readonly seconds: number;
  readonly rate?: number;
  readonly json?: boolean;
}

async function chooseRules({ rules: path, game: name }: LoadOptions): Promise<Rules> {
  const all = await importRules(path);
  const names = [...new Set(all.map(({ game }) => game.name))];
  if (name === undefined ? names.length > 1 : !names.includes(name))
    fail("bad_usage", `${path} has rules for ${names.join(", ")}. Choose one with --game.`);
  const named = all.filter(({ game }) => game.name === (name ?? names[0]));
  return named.reduce((newest, rules) => (rules.game.version > newest.game.version ? rules : newest));
}

/** Splits the clients into groups that differ in size by one at most. */
function groupsOf(clients: readonly Client[], { seats, start }: Game, perMatch: number | undefined): Client[][] {
  // A match that starts by itself and takes no drop-ins shuts its door at the minimum.
  const fit = start === "auto" && seats.dropIn === false ? seats.min : seats.max;
  if (perMatch !== undefined && perMatch > fit) fail("bad_usage", `--per-match can be ${fit} at most in this game.`);
  const count = Math.ceil(clients.length / (perMatch ?? fit));
  return Array.from({ length: count }, (_, group) => clients.filter((_client, index) => index % count === group));
}

/** One join goes first, so that a server that is down or different is one clear error and not a failure for each bot. */
async function firstMatch(url: string, client: Client, rules: Rules, run: Run): Promise<Match> {
  try {
    return await timedJoin(() => client.create(rules, { signal: AbortSignal.timeout(FIRST_JOIN_MS) }), run);
  } catch (error) {
    if (!(error instanceof EdgetickError)) throw error;
    const isDown = error.code === "unreachable" || error.code === "aborted";
    return fail(
      "cannot_join",
      isDown
        ? `No edgetick server answered at ${url}. Check the address, and that the server is running (npm start).`
        : `${url} refused the first bot (${error.code}): ${error.message}`,
    );
  }
}

function showProgress({ tally }: Run, elapsedMs: number, { players, seconds }: LoadOptions): void {
  const failures = tally.failedJoins.count + tally.lost.count;
  const down = (tally.bytesDown / 1000).toFixed(1);
  const clock = `${Math.round(elapsedMs / 1000)}/${seconds} s`;
  console.error(`${clock}: ${tally.playing}/${players} bots seated, ${failures} failures, ${down} kB received`);
}

export async function load(url: string, options: LoadOptions): Promise<number> {
  const { players, seconds } = options;
  const clients = Array.from({ length: players }, (_, index) => createClient(url, { name: `Load ${index + 1}` }));
  const rules = await chooseRules(options);
  const { game } = rules;
  const groups = groupsOf(clients, game, options.perMatch);
  const rate = options.rate ?? DEFAULT_RATES[game.mode];
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  const brain = new Brain(rules, rate, withConveniences(Math.random));
  const run: Run = { game, brain, tally: new Tally(), rate, signal };
  installCountingSocket(run.tally);
  const first = await firstMatch(url, clients[0]!, rules, run);

  const startedAtMs = performance.now();
  const lag = monitorEventLoopDelay({ resolution: 1 });
  lag.enable();
  const progress = setInterval(() => showProgress(run, performance.now() - startedAtMs, options), PROGRESS_EVERY_MS);
  void pause(seconds * 1000, signal).then(() => stopper.abort());
  // Ctrl-C cuts the run short, and still gives up the seats and reports.
  process.once("SIGINT", () => stopper.abort());
  const rampMs = Math.min(RAMP_MS, (seconds * 1000) / 4);
  try {
    await Promise.all(
      groups.map(async (group, index) => {
        await pause((index * rampMs) / groups.length, signal);
        await playMatches(group, rules, run, index === 0 ? first : undefined);
      }),
    );
  } finally {
    stopper.abort();
    clearInterval(progress);
    lag.disable();
  }

  const report = reportOf(run, players, (performance.now() - startedAtMs) / 1000, spreadOf(lag));
  if (options.json) printJson(report);
  else printRows(rowsOf(report));
  return report.ok ? EXIT.ok.code : EXIT.failed.code;
}
