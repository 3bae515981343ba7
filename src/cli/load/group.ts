// A group of bots that play one private match after another, so that no real player ever meets them.
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../../client/api/client.ts";
import type { Match } from "../../../client/api/match.ts";
import { EdgetickError } from "../../core/errors.ts";
import { type Run, playSeat } from "./bot.ts";

/** Keeps a game that ends at once, or a server that refuses, from being asked in a tight loop. */
const BETWEEN_MATCHES_MS = 1000;
/** Ample for a cold start. No player would wait longer. */
const JOIN_TIMEOUT_MS = 15_000;

type Join = (signal: AbortSignal) => Promise<Match>;

/** Rejects with code `"timeout"` if the server is too slow, and `"aborted"` if the run ends first. */
export async function timedJoin(join: Join, { tally, signal }: Run): Promise<Match> {
  const askedAtMs = performance.now();
  const timeout = AbortSignal.timeout(JOIN_TIMEOUT_MS);
  try {
    const match = await join(AbortSignal.any([signal, timeout]));
    tally.joins.add(performance.now() - askedAtMs);
    return match;
  } catch (error) {
    throw timeout.aborted ? new EdgetickError("timeout", `No seat after ${JOIN_TIMEOUT_MS / 1000} s.`) : error;
  }
}

async function tryJoin(join: Join, run: Run): Promise<Match | undefined> {
  try {
    return await timedJoin(join, run);
  } catch (error) {
    if (!(error instanceof EdgetickError)) throw error;
    if (error.code !== "aborted") run.tally.failedJoins.add(error);
    return undefined;
  }
}

async function playMatch(host: Match, guests: readonly Client[], run: Run, onSeated: () => void): Promise<void> {
  const { rules, game, tally } = run;
  const madeAtMs = performance.now();
  let started = host.status === "playing";
  host.onStatus((status) => (started ||= status === "playing"));
  tally.matches.made++;

  const seats = [playSeat(host, run)];
  await Promise.all(
    guests.map(async (guest) => {
      const match = await tryJoin((signal) => guest.join(rules, host.code, { signal }), run);
      if (!match) return;
      // A refusal of either request shows in the report, as a match that never started.
      if (game.start === "host") void match.setReady(true).catch(() => {});
      seats.push(playSeat(match, run));
    }),
  );
  if (game.start === "host") void host.start().catch(() => {});
  onSeated();
  await Promise.all(seats);

  tally.matchMs += performance.now() - madeAtMs;
  tally.matchTicks += host.tick;
  if (started) tally.matches.started++;
  if (host.result?.outcome === "finished") tally.matches.finished++;
  if (host.result?.outcome === "error") tally.lost.add({ code: "rule_error", message: host.result.reason });
}

/**
 * Plays until the time is up. `onSeated` is called whenever each bot has had its answer to a join.
 * `first` is a match that the group's first client has already made.
 */
export async function playMatches(
  clients: readonly Client[],
  run: Run,
  onSeated: () => void,
  first?: Match,
): Promise<void> {
  const [host, ...guests] = clients;
  for (let match = first; match || !run.signal.aborted; match = undefined) {
    match ??= await tryJoin((signal) => host!.create(run.rules, { signal }), run);
    if (match) await playMatch(match, guests, run, onSeated);
    else onSeated();
    await pause(BETWEEN_MATCHES_MS, run.signal);
  }
}

/** Resolves early when the time is up. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
