// The shapes of the HTTP API, from which both its validation and its OpenAPI document come.
import { z } from "@hono/zod-openapi";
import type { IceServer } from "../core/protocol/peer/ice-server.ts";
import type { SeatedMatch } from "../match/registry/entries.ts";
import { MAX_DATA_BYTES } from "../match/room/entrant-data.ts";
import type { HistoryPage, ListedMatch, Page, QueueAnswer, Standing } from "../matchmaking/answers.ts";
import { MAX_SEASON_LENGTH } from "../matchmaking/queue-settings.ts";
import { REGIONS } from "../matchmaking/regions.ts";

const region = z.enum(REGIONS).openapi("Region");
const options = z.record(z.string(), z.unknown()).describe("Values for the game's options.");
const limit = z.coerce.number().int().min(1).max(100).default(20);
const cursor = z.string().nullable().describe("Gives the next page. Null on the last.");

export const gameParams = z.object({ game: z.string() });
export const codeParams = z.object({ code: z.string().max(200).describe("A join code, as it was typed.") });
export const matchParams = gameParams.extend(codeParams.shape);

// Bodies refuse unknown keys. Otherwise a misspelt `public`, or an option outside `options`, would give the wrong
// match.
export const playerBody = z.strictObject({
  name: z.string().optional().describe("Shown to other players. It is cut to 32 code points."),
  region: region.optional().describe("Defaults to the nearest."),
  version: z.number().int().optional().describe("The page's version of the game. A different one is refused."),
  fingerprint: z
    .number()
    .int()
    .optional()
    .describe("The fingerprint of the page's schema. A different one is refused."),
  data: z
    .unknown()
    .optional()
    .describe(`Any JSON of up to ${MAX_DATA_BYTES} bytes. Only the backend's join hook gets it.`),
});
export const joinBody = playerBody.extend({ team: z.string().max(200).optional() });
export const quickPlayBody = joinBody.extend({ options: options.default({}) });
export const createBody = quickPlayBody.extend({
  public: z.boolean().default(false),
  seat: z.boolean().default(true).describe("False makes a shared screen, which hosts and watches."),
  start: z.literal("host").optional().describe("Waits for the host, even in a game that starts by itself."),
});
export const queueBody = playerBody.extend({
  queue: z.string().max(64).optional().describe("Defaults to the game's first queue."),
  properties: z.record(z.string().max(64), z.union([z.string(), z.number(), z.boolean()])).default({}),
  party: z.strictObject({ key: z.string().min(1).max(128), size: z.number().int().min(1) }).optional(),
  requeue: z.boolean().default(false).describe("Keeps the time already waited, after a match that never started."),
});

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export const queueQuery = z.object({
  region: region.describe("As given by the answer to PUT."),
  id: z.string().max(64).optional().describe("As given by the answer to PUT. Another wait is then left alone."),
});
export const replayQuery = z.object({
  format: z.coerce
    .number()
    .int()
    .min(1)
    .optional()
    .describe("The newest format that the caller reads. The default is 1."),
});
export const pageQuery = z.object({
  limit,
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "Not a cursor from an earlier page")
    .optional(),
});
export const seasonQuery = pageQuery.extend({
  season: z
    .string()
    .max(MAX_SEASON_LENGTH)
    .optional()
    .openapi({ description: "A queue's season. It is empty for the season with no name." }),
});
export const seatsQuery = pageQuery.extend({ limit: limit.unwrap().default(100) });
export const listQuery = z.object({
  limit,
  cursor: z.string().max(64).default(""),
  region: region.optional(),
  phase: z.enum(["waiting", "playing"]).optional(),
  open: z.enum(["true", "false"]).optional(),
  options: z
    .string()
    .transform(jsonIn)
    .pipe(options)
    .optional()
    .describe("A JSON object of the values that a match must have."),
});

// `satisfies` checks that an answer's schema fits matchmaking's type for it. Each route's `c.json` checks the reverse.
export const errorAnswer = z.object({ error: z.object({ code: z.string(), message: z.string() }) }).openapi("Error");
export const healthAnswer = z.object({ ok: z.literal(true), status: z.literal("ok") });
export const codeAnswer = z.object({ game: z.string(), code: z.string() });
export const guestAnswer = z.object({ token: z.string() });

export const pass = z
  .object({
    code: z.string(),
    seat: z.number().int().nullable().describe("Null for a spectator."),
    token: z.string().describe("Goes in the first message on the match's socket."),
    returning: z.boolean().optional().describe("True if the player had already been in this seat."),
    screen: z.boolean().optional().describe("True for the match's shared screen, which is the host while connected."),
  })
  .openapi("Pass");

const iceServer: z.ZodType<IceServer> = z
  .object({
    urls: z.union([z.string(), z.array(z.string())]),
    username: z.string().optional(),
    credential: z.string().optional(),
  })
  .openapi("IceServer");
export const iceServersAnswer = z.object({ iceServers: z.array(iceServer) });

const queueState = z.union([
  z.object({
    state: z.literal("cancelled").describe("The player is not in the queue, and it holds no seat for them."),
  }),
  z.object({
    state: z.enum(["gathering", "searching", "matched"]),
    id: z.string().describe("Names this wait."),
    waitedMs: z.number(),
    waiting: z.number().int(),
    worldwide: z.boolean(),
    pass: pass.optional(),
    rematch: z.boolean().optional().describe("The pass is for a rematch, which may wait for its players or its host."),
  }),
]) satisfies z.ZodType<QueueAnswer>;
export const queueAnswer = z.object({ region }).and(queueState).openapi("QueueStatus");

const listedMatch = z
  .object({
    code: z.string(),
    phase: z.enum(["waiting", "playing"]),
    players: z.number().int(),
    openSeats: z.number().int(),
    hostName: z.string().nullable(),
    options,
  })
  .openapi("ListedMatch");

const standing = z
  .object({
    rank: z.number().int(),
    name: z.string(),
    rating: z.number(),
    matches: z.number().int(),
    wins: z.number().int(),
  })
  .openapi("Standing");

const rank = z.number().int().nullable().describe("1 is best. Null unless the outcome is finished.");
const pastMatch = z
  .object({
    code: z.string(),
    queue: z.string().nullable(),
    season: z.string().optional(),
    endedAtMs: z.number(),
    outcome: z.enum(["finished", "abandoned", "expired", "error"]),
    reason: z.string(),
    rank,
    ratingChange: z.number().nullable(),
    players: z.array(z.object({ name: z.string(), team: z.string().nullable(), rank, bot: z.boolean() })),
  })
  .openapi("PastMatch");

const seatedMatch = z
  .object({
    code: z.string(),
    phase: z.enum(["waiting", "playing"]),
    kind: z.enum(["public", "private", "queue"]),
    queue: z.string().nullable(),
    seat: z.number().int().describe("This player's seat."),
    isHost: z.boolean(),
    options,
    createdAtMs: z.number(),
    players: z.array(
      z.object({
        seat: z.number().int(),
        name: z.string(),
        team: z.string().nullable(),
        bot: z.boolean(),
        connected: z.boolean(),
      }),
    ),
  })
  .openapi("SeatedMatch");

export const seatsAnswer = z.object({ items: z.array(seatedMatch), cursor }) satisfies z.ZodType<Page<SeatedMatch>>;
export const listAnswer = z.object({ items: z.array(listedMatch), cursor }) satisfies z.ZodType<Page<ListedMatch>>;
export const leaderboardAnswer = z.object({ items: z.array(standing), cursor }) satisfies z.ZodType<Page<Standing>>;
export const historyAnswer = z.object({
  items: z.array(pastMatch),
  cursor,
  standing: z.union([standing, z.null()]),
}) satisfies z.ZodType<HistoryPage>;

export type JoinBody = z.infer<typeof joinBody>;
