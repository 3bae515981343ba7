import type { MatchReport } from "../../src/match/ports.ts";

/** A rated result in which the players finished in this order. */
export const report = (code: string, ...players: string[]): MatchReport => ({
  matchId: code,
  game: "duel",
  code,
  queue: "default",
  rated: true,
  options: {},
  public: false,
  endedAtMs: 0,
  outcome: "finished",
  reason: "",
  players: players.map((player, index) => ({ player, name: player, team: null, rank: index + 1, left: false })),
});

/** The start of a statement, after which `i` of the table `n` runs from 1 to `count`. */
export const counting = (count: number) =>
  `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
