// A group of bots that play one private match after another, so that no real player ever meets them.
import { setTimeout as sleep } from "node:timers/promises";
import type { Match } from "../../../client/api.ts";
import type { Client } from "../../../client/client-api.ts";
import type { Rules } from "../../core/api/rules.ts";
import { EdgetickError } from "../../core/errors.ts";
import { type Run, playSeat } from "./bot.ts";

/** Keeps a game that ends at once, or a server that refuses, from being asked in a tight loop. */
const BETWEEN_MATCHES_MS = 1000;

export async function timedJoin(join: () => Promise<Match>, { tally }: Run): Promise<Match> {
  const askedAtMs = performance.now();
  const match = await join();
  tally.joins.add(performance.now() - askedAtMs);
  return match;
}

async function tryJoin(join: () => Promise<Match>, run: Run): Promise<Match | undefined> {
  try {
    return await timedJoin(join, run);
  } catch (error) {
    if (!(error instanceof EdgetickError)) throw error;
    if (error.code !== "aborted") run.tally.failedJoins.add(error);
    return undefined;
  }
}

async function playMatch(host: Match, guests: readonly Client[], rules: Rules, run: Run): Promise<void> {
  const { game, tally, signal } = run;
  const madeAtMs = performance.now();
  let started = host.status === "playing";
  host.onStatus((status) => (started ||= status === "playing"));
  tally.matches.made++;

  const seats = [playSeat(host, run)];
  await Promise.all(
    guests.map(async (guest) => {
      const match = await tryJoin(() => guest.join(rules, host.code, { signal }), run);
      if (!match) return;
      // A refusal of either request shows in the report, as a match that never started.
      if (game.start === "host") void match.setReady(true).catch(() => {});
      seats.push(playSeat(match, run));
    }),
  );
  if (game.start === "host") void host.start().catch(() => {});
  await Promise.all(seats);

  tally.matchMs += performance.now() - madeAtMs;
  tally.matchTicks += host.tick;
  if (started) tally.matches.started++;
  if (host.result?.outcome === "finished") tally.matches.finished++;
  if (host.result?.outcome === "error") tally.lost.add({ code: "rule_error", message: host.result.reason });
}

/** Plays until the time is up. `first` is a match that the group's first client has already made. */
export async function playMatches(clients: readonly Client[], rules: Rules, run: Run, first?: Match): Promise<void> {
  const { signal } = run;
  const [host, ...guests] = clients;
  for (let match = first; match || !signal.aborted; match = undefined) {
    match ??= await tryJoin(() => host!.create(rules, { signal }), run);
    if (match) await playMatch(match, guests, rules, run);
    await pause(BETWEEN_MATCHES_MS, signal);
  }
}

/** Resolves early when the time is up. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
