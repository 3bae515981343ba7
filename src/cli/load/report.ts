import { type Cost, estimateCost } from "../../runtime/cost.ts";
import type { Row } from "../output.ts";
import type { Run } from "./bot.ts";
import { type Spread, type Tally, spreadOf } from "./tally.ts";
import { projectUsage } from "./usage.ts";

/** Timers this late in the bots' own process would show as gaps that the server did not cause. */
const OVERLOADED_LAG_MS = 25;

type Failures = Readonly<Record<string, { readonly count: number; readonly message: string }>>;

export interface Report {
  readonly ok: boolean;
  readonly game: string;
  readonly players: number;
  readonly seconds: number;
  /** Why the bots played at random, or null if the rules' `bot` played them. */
  readonly whyRandom: string | null;
  readonly joins: { readonly count: number; readonly ms: Spread | null; readonly failed: Failures };
  readonly matches: Tally["matches"];
  readonly reconnects: number;
  readonly lost: Failures;
  readonly commands: Tally["commands"];
  /** Null in turns mode, which sends only when someone moves. */
  readonly snapshotGapMs: (Spread & { readonly expected: number }) | null;
  readonly perPlayerSecond: { readonly bytesDown: number; readonly bytesUp: number; readonly messagesUp: number };
  readonly cost: Cost;
  /** How late the bots' own timers ran. */
  readonly ownLagMs: Spread | null;
}

const round = (value: number): number => Math.round(value * 10) / 10;

export function reportOf({ game, policy, tally }: Run, players: number, seconds: number, lag: Spread | null): Report {
  const { joins, failedJoins, lost, matches, reconnects, commands } = tally;
  const gaps = spreadOf(tally.gaps.histogram);
  const each = (total: number): number => round((total * 1000) / tally.playerMs);
  return {
    ok: failedJoins.count + lost.count + reconnects === 0 && matches.started > 0,
    game: game.name,
    players,
    seconds: round(seconds),
    whyRandom: policy.whyRandom,
    joins: {
      count: joins.histogram.count,
      ms: spreadOf(joins.histogram),
      failed: Object.fromEntries(failedJoins.byCode),
    },
    matches,
    reconnects,
    lost: Object.fromEntries(lost.byCode),
    commands,
    snapshotGapMs: gaps && { ...gaps, expected: round(1000 / game.sendRate) },
    perPlayerSecond: {
      bytesDown: each(tally.bytesDown),
      bytesUp: each(tally.bytesUp),
      messagesUp: each(tally.messagesUp),
    },
    cost: estimateCost(projectUsage(game, tally)),
    ownLagMs: lag,
  };
}

function spreadText(spread: Spread | null): string {
  return spread ? `median ${spread.p50} ms, p99 ${spread.p99} ms, worst ${spread.max} ms` : "not measured";
}

function failureRows(label: string, failures: Failures): Row[] {
  return Object.entries(failures).map(([code, { count, message }]) => [label, `${count} ${code}: ${message}`]);
}

function warningsOf({ matches, ownLagMs }: Report): string[] {
  const isOverloaded = ownLagMs !== null && ownLagMs.p99 > OVERLOADED_LAG_MS;
  return [
    matches.started === 0 && "No match started. Give it more --players, or more --seconds for its own bots to join.",
    isOverloaded &&
      `The bots' own timers ran ${ownLagMs.p99} ms late at p99, which widens the gaps. Use fewer --players.`,
  ].filter((warning) => warning !== false);
}

export function rowsOf(report: Report): Row[] {
  const { joins, matches, commands, snapshotGapMs: gaps, perPlayerSecond: each, cost, whyRandom } = report;
  const failed = Object.values(joins.failed).reduce((total, { count }) => total + count, 0);
  const price = `$${cost.dollarsPerMatchHour.toFixed(4)} a match-hour`;
  return [
    ["Run", `${report.game}, ${report.players} bots for ${report.seconds} s`],
    ["Played", whyRandom === null ? "by the rules' bot" : `at random, since ${whyRandom}`],
    ["Joins", `${joins.count} made, ${failed} failed; ${spreadText(joins.ms)}`],
    ...failureRows("Failed joins", joins.failed),
    ["Matches", `${matches.made} made, ${matches.started} started, ${matches.finished} finished`],
    ["Reconnects", String(report.reconnects)],
    ...failureRows("Lost", report.lost),
    ["Commands", `${commands.accepted} accepted, ${commands.refused} refused`],
    ["Snapshot gaps", gaps ? `${spreadText(gaps)}; ${gaps.expected} ms is on time` : spreadText(null)],
    ["Bytes", `${each.bytesDown} down and ${each.bytesUp} up in ${each.messagesUp} messages, a player a second`],
    ["Projected cost", `${price}; the free plan holds up to ${round(cost.freeHoursPerDay)} match-hours a day`],
    ...warningsOf(report).map((warning): Row => ["Warning", warning]),
  ];
}
