// A Worker whose backend and onResult never succeed, so that calls and results wait in storage.
import { exports } from "cloudflare:workers";
import { createServer } from "../../src/cloudflare/index.ts";
import { defineBackend } from "../../src/index.ts";
import { fixtureRules } from "../fixtures/matches/game.ts";
import { books, hall, party, world } from "./erasure-games.ts";

const HOUR_MS = 3_600_000;
const realNow = Date.now.bind(Date);
let skippedMs = 0;
Date.now = () => realNow() + skippedMs;

function down(): never {
  throw new Error("the author's database is down");
}

const server = createServer({
  games: [...books, world, party, hall, fixtureRules("turns", 2)],
  backends: [...books, world].map((rules) => defineBackend(rules, { calls: { save: down } } as never)),
  queues: { party: { old: {}, ranked: { season: "spring" }, far: { worldwideAfterSeconds: 0 } } },
  authenticate: (token) => ({ id: token }),
  onResult: down,
});

/** How many more steps of a `forget` succeed. After that, the object that is asked crashes. */
let stepsLeft = Infinity;

function crashing(Base: typeof server.Match, methods: string[]) {
  class Crashing extends Base {}
  for (const method of methods) {
    Crashing.prototype[method] = function (...args: unknown[]) {
      if (stepsLeft-- <= 0) this.ctx.abort("a planted crash");
      return Base.prototype[method].apply(this, args);
    };
  }
  return Crashing;
}

export class Match extends crashing(server.Match, ["forget"]) {
  plant(game: string, bytes: number[]) {
    this.ctx.storage.kv.put("game", game);
    this.ctx.storage.kv.put("segment:00000000:000", Uint8Array.from(bytes));
  }

  /** Starts a download, lets a turn delete the stretches that it begins with, and reads it after `delayMs`. */
  async downloadAcrossCut(delayMs: number) {
    const match = this as unknown as Record<string, (...args: unknown[]) => Promise<{ value: ReadableStream }>>;
    const turn = (afterMs: number) => {
      skippedMs += afterMs;
      return match.signal!(crypto.randomUUID(), "write", { pages: 20 });
    };
    const firstKey = () => [...this.ctx.storage.kv.list({ prefix: "segment:", limit: 1 })][0]![0];
    // With this code the page stops, and keeps its seat.
    for (const socket of this.ctx.getWebSockets()) socket.close(4006);
    for (let count = 0; count < 10; count++) await turn(3 * HOUR_MS);
    skippedMs += 20 * HOUR_MS;
    const { value: stream } = await match.replayForOperator!();
    const before = firstKey();
    await turn(delayMs);
    const wasKept = firstKey() === before;
    const bytes = await new Response(stream).bytes().then((all) => all.toBase64(), String);
    await turn(3 * HOUR_MS);
    return { bytes, wasKept, isDeleted: firstKey() > before };
  }
}
export const Lobby = crashing(server.Lobby, ["eraseMatches", "concealBan"]);
export const Ledger = crashing(server.Ledger, ["eraseResults"]);

const controls = {
  ...server,
  failAfter: (steps: number | null) => void (stepsLeft = steps ?? Infinity),
  handle: (game: string, code: string, method: string, ...args: unknown[]) => server.match(game, code)[method](...args),
  replay: async (game: string, code: string) => (await server.match(game, code).replay()).toBase64(),
  call: (className: string, name: string, method: string, ...args: unknown[]) =>
    exports[className].getByName(name)[method](...args),
};

server.app.post("/control/:name", async (c) => {
  try {
    return c.json({ value: await controls[c.req.param("name")](...(await c.req.json<unknown[]>())) });
  } catch (error) {
    return c.json({ error: `${(error as { code?: string }).code}: ${String(error)}` });
  }
});
export default server.app;
