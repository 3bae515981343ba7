// The shapes of the operator's routes, from which their validation, their OpenAPI description and the page's types come.
import { z } from "@hono/zod-openapi";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import { MAX_ID_LENGTH } from "../../http/identity.ts";
import { MIN_UNTIL_MS } from "../../http/operations/bans.ts";
import { gameParams, historyAnswer, pageQuery } from "../../http/schemas.ts";
import { REGIONS, WORLD } from "../../matchmaking/regions.ts";
import { SORT_KEY } from "../../matchmaking/registry/services.ts";
import { ACTIONS, type AuditEntry, type ErrorGroup, type Metrics, RANGES, type Setup } from "../answers.ts";

/** The latest time that a Date can hold. */
const MAX_UNTIL_MS = 8.64e15;

const player = z.string().min(1).max(MAX_ID_LENGTH).describe("A player's id, as in a roster.");
const reason = z.string().max(MAX_REASON_LENGTH).optional().describe("Players are shown it.");
const anyGame = z.string().max(200).optional().describe("Defaults to every game.");
const cursor = z.string().nullable().describe("Gives the next page. Null on the last.");
const count = z.number().int();
const text = z.string().nullable();
const kind = z.enum(["public", "private", "queue"]);
const livePhase = z.enum(["waiting", "playing"]);
const { limit, cursor: numberCursor } = pageQuery.shape;

export const matchesQuery = z.object({
  game: anyGame,
  phase: livePhase.optional(),
  region: z.enum([...REGIONS, WORLD]).optional(),
  kind: kind.optional(),
  search: z.string().max(200).optional().describe("Part of a code or of a player's name."),
  cursor: z.string().regex(SORT_KEY, "Not a cursor from an earlier page").optional(),
  limit,
});
export const inspectQuery = z.object({
  whole: z.enum(["true", "false"]).optional().describe("Gives all of a large state, which is otherwise cut short."),
});
export const replayQuery = z.object({
  matchId: z.string().max(200).optional().describe("Refuses a later match that has the same code."),
});
export const playerQuery = z.object({ player });
export const historyQuery = gameParams.extend({ player, cursor: numberCursor, limit });
export const bansQuery = z.object({ cursor: z.string().max(MAX_ID_LENGTH).optional(), limit });
export const auditQuery = z.object({ player: player.optional(), cursor: numberCursor, limit });
export const metricsQuery = z.object({ game: anyGame, range: z.enum(RANGES).default("hour") });

export const playerBody = z.strictObject({ player });
export const kickBody = playerBody.extend({ reason });
export const banBody = kickBody.extend({
  untilMs: z
    .number()
    .min(MIN_UNTIL_MS, "Must be in milliseconds since 1970")
    .max(MAX_UNTIL_MS)
    .nullable()
    .optional()
    .describe("In milliseconds since 1970. Without it, the ban has no end."),
});
export const endBody = z.strictObject({ reason });
export const signalBody = z.strictObject({
  name: z.string().max(200),
  payload: z.record(z.string(), z.unknown()).default({}),
});

export const doneAnswer = z.object({ ok: z.literal(true) });

const signalField = z.object({
  name: z.string(),
  input: z.enum(["number", "text", "checkbox", "select", "json"]),
  min: z.number().optional(),
  max: z.number().optional(),
  isInteger: z.boolean().optional(),
  choices: z.array(z.string()).optional(),
});
const signalForm = z.object({
  name: z.string(),
  template: z.record(z.string(), z.unknown()),
  fields: z.array(signalField),
});
export const setupAnswer = z.object({
  operator: z.string(),
  regions: z.array(z.string()),
  games: z.array(z.object({ name: z.string(), mode: z.string(), signals: z.array(signalForm) })),
}) satisfies z.ZodType<Setup>;

const matchFacts = z.object({
  game: z.string(),
  code: z.string(),
  phase: livePhase,
  kind,
  queue: text,
  createdAtMs: z.number(),
});
export const matchesAnswer = z.object({
  items: z.array(
    matchFacts.extend({ region: z.string(), players: count, spectators: count, hostName: text, ageMs: z.number() }),
  ),
  cursor,
});

const seat = z.object({
  seat: count,
  player: text,
  name: z.string(),
  team: text,
  bot: z.boolean(),
  connected: z.boolean(),
  host: z.boolean(),
  rttMs: z.number().nullable(),
});
export const inspectionAnswer = z.object({
  matchId: z.string(),
  code: z.string(),
  region: z.string(),
  public: z.boolean(),
  queue: text,
  phase: z.enum(["waiting", "playing", "ended"]),
  topology: z.enum(["edge", "player", "mesh"]).describe("Off the edge, the state is that of the last checkpoint."),
  tick: count,
  options: z.unknown(),
  result: z.object({ outcome: z.string(), reason: z.string() }).nullable(),
  roster: z.array(seat),
  world: z.unknown(),
  secret: z.unknown(),
  cuts: z.array(z.object({ path: z.string(), shown: count, total: count })).describe("What was left out of the state."),
  stats: z.object({ createdAtMs: z.number(), spectators: count, replayBytes: count, waitingCalls: count }),
});

const ban = z
  .object({ player: z.string(), reason: z.string(), sinceMs: z.number(), untilMs: z.number().nullable() })
  .openapi("Ban");
export const bansAnswer = z.object({ items: z.array(ban), cursor });
export const playerAnswer = z.object({
  ban: z.union([ban, z.null()]),
  matches: z
    .array(matchFacts.extend({ name: z.string() }))
    .describe("The live matches in which they hold a seat: the last 20 of each game."),
  games: z.array(historyAnswer.extend({ game: z.string() })).describe("The first page of their history in each game."),
});

const errorGroup = z.object({
  id: z.string(),
  game: z.string(),
  call: text.describe("The backend's call that failed, create() or join() for a hook, or null if the rules did."),
  message: z.string(),
  stack: z.string(),
  count,
  firstAtMs: z.number(),
  recent: z.array(z.object({ atMs: z.number(), code: z.string(), matchId: z.string(), tick: count })),
}) satisfies z.ZodType<ErrorGroup>;
export const errorsAnswer = z.object({ items: z.array(errorGroup) });

const auditEntry = z.object({
  atMs: z.number(),
  operator: z.string(),
  action: z.enum(ACTIONS),
  game: text,
  code: text,
  player: text,
  detail: z.string(),
  outcome: z.string().describe("done, the code of a refusal, or begun if the outcome is not known."),
}) satisfies z.ZodType<AuditEntry>;
export const auditAnswer = z.object({ items: z.array(auditEntry), cursor });

const totals = z.object({ players: count, matches: count });
const waitMs = z.number().nullable();
export const metricsAnswer = z.object({
  now: totals,
  stepMs: count,
  points: z.array(totals.extend({ atMs: z.number(), meanWaitMs: waitMs, longestWaitMs: waitMs, dollars: z.number() })),
}) satisfies z.ZodType<Metrics>;

export type MatchesAnswer = z.infer<typeof matchesAnswer>;
export type InspectionAnswer = z.infer<typeof inspectionAnswer>;
export type PlayerAnswer = z.infer<typeof playerAnswer>;
export type BansAnswer = z.infer<typeof bansAnswer>;
