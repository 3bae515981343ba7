// `edgetick load`: real clients, played by bots, against the author's own server.
import { setMaxListeners } from "node:events";
import { monitorEventLoopDelay } from "node:perf_hooks";
import type { Client } from "../../../client/api/client.ts";
import { createClient } from "../../../client/api/create-client.ts";
import type { Match } from "../../../client/api/match.ts";
import { baseOf } from "../../../client/connection/server-address.ts";
import { EdgetickError, fail } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import type { Rules } from "../../core/game/rules.ts";
import { withConveniences } from "../../core/math/random.ts";
import { EXIT } from "../exit-codes.ts";
import { importRules } from "../import-rules.ts";
import { printJson, printRows } from "../output.ts";
import { BotPolicy } from "./bot-policy.ts";
import type { Run } from "./bot.ts";
import { pause, playMatches, timedJoin } from "./group.ts";
import { reportOf, rowsOf } from "./report.ts";
import { installCountingSocket } from "./socket.ts";
import { Tally, spreadOf } from "./tally.ts";

/** Players arrive over time: at this pace, the largest run takes ten seconds to be seated. */
const ARRIVAL_GAP_MS = 10;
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
  // A match that starts by itself and allows no drop-ins admits only `seats.min` players.
  const fit = start === "auto" && seats.dropIn === false ? seats.min : seats.max;
  if (perMatch !== undefined && perMatch > fit) fail("bad_usage", `--per-match can be ${fit} at most in this game.`);
  const count = Math.ceil(clients.length / (perMatch ?? fit));
  return Array.from({ length: count }, (_, group) => clients.filter((_client, index) => index % count === group));
}

/** One join goes first, so that a server that is down or different is one clear error and not a failure for each bot. */
async function firstMatch(url: string, client: Client, run: Run): Promise<Match> {
  try {
    return await timedJoin((signal) => client.create(run.rules, { signal }), run);
  } catch (error) {
    if (!(error instanceof EdgetickError)) throw error;
    const isDown = error.code === "unreachable" || error.code === "timeout";
    return fail(
      "cannot_join",
      isDown
        ? `No edgetick server answered at ${url}. Check the address, and that the server is running (npm start).`
        : `${url} refused the first bot (${error.code}): ${error.message}`,
    );
  }
}

function showProgress({ tally }: Run, seatedAtMs: number | undefined, { players, seconds }: LoadOptions): void {
  const failures = tally.failedJoins.count + tally.lost.count;
  const down = (tally.bytesDown / 1000).toFixed(1);
  const clock =
    seatedAtMs === undefined ? "Joining" : `${Math.round((performance.now() - seatedAtMs) / 1000)}/${seconds} s`;
  console.error(`${clock}: ${tally.playing}/${players} bots seated, ${failures} failures, ${down} kB received`);
}

/** The clock starts once every bot has had an answer, so that all of its seconds are at full load. */
async function playAll(
  groups: Client[][],
  first: Match,
  run: Run,
  options: LoadOptions,
  stop: () => void,
): Promise<void> {
  const joining = new Set(groups);
  let seatedAtMs: number | undefined;
  const progress = setInterval(() => showProgress(run, seatedAtMs, options), PROGRESS_EVERY_MS);

  async function play(group: Client[], index: number): Promise<void> {
    const onSeated = (): void => {
      if (!joining.delete(group) || joining.size > 0) return;
      seatedAtMs = performance.now();
      void pause(options.seconds * 1000, run.signal).then(stop);
    };
    await pause(index * group.length * ARRIVAL_GAP_MS, run.signal);
    await playMatches(group, run, onSeated, index === 0 ? first : undefined);
  }

  try {
    await Promise.all(groups.map(play));
  } finally {
    stop();
    clearInterval(progress);
  }
}

export async function load(url: string, options: LoadOptions): Promise<number> {
  const { players } = options;
  // A client would keep a relative address for a page to resolve, and no page will come.
  baseOf(url);
  const tally = new Tally();
  installCountingSocket(tally);
  const clients = Array.from({ length: players }, (_, index) => createClient(url, { name: `Load ${index + 1}` }));
  const rules = await chooseRules(options);
  const { game } = rules;
  const groups = groupsOf(clients, game, options.perMatch);
  const rate = options.rate ?? DEFAULT_RATES[game.mode];
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  const policy = new BotPolicy(rules, rate, withConveniences(Math.random));
  const run: Run = { rules, game, policy, tally, rate, signal };
  const first = await firstMatch(url, clients[0]!, run);

  const startedAtMs = performance.now();
  const lag = monitorEventLoopDelay({ resolution: 1 });
  lag.enable();
  const stop = (): void => stopper.abort();
  // Ctrl-C cuts the run short, and still gives up the seats and reports.
  process.once("SIGINT", stop);
  await playAll(groups, first, run, options, stop);
  lag.disable();

  const report = reportOf(run, players, (performance.now() - startedAtMs) / 1000, spreadOf(lag));
  if (options.json) printJson(report);
  else printRows(rowsOf(report));
  return report.ok ? EXIT.ok.code : EXIT.failed.code;
}
