// The Worker under test, with routes of its own that look inside its objects, move its clock and make them fail.
import { exports } from "cloudflare:workers";
import { Hono } from "hono";
import { jwtVerify } from "jose";
import { type MatchReport, createServer } from "../../src/cloudflare/index.ts";
import { duel, four, noise, squad, stillborn, tallyRules, walk } from "./games.ts";

declare const SETTINGS: { alarmPerTick?: boolean; brokenDeploy?: boolean; season?: string };

const realNow = Date.now.bind(Date);
let skippedMs = 0;
Date.now = () => realNow() + skippedMs;

const results: MatchReport[] = [];
const refusalsLeft = new Map<string, number>();
/** By object name: how many more writes succeed before one fails. */
const writesLeft = new Map<string, number>();
const boots = new Map<string, number>();
const hints = new Map<string, unknown>();

/** What has been billed since the meters were last read. A cursor's counts are final only once it is used up. */
const newMeters = () => ({
  workerRequests: 0,
  calls: 0,
  alarms: 0,
  alarmsSet: 0,
  cursors: [] as SqlStorageCursor<never>[],
});
let meters: ReturnType<typeof newMeters> | undefined;
/** The registry's shards are metered apart from the rest, by the start of their names. */
const shardMeters = new Map<string, ReturnType<typeof newMeters>>();
const metersOf = (name: string) => shardMeters.get(name.slice(0, "/matches/".length)) ?? meters;

const games = [walk, four, duel, squad, tallyRules(SETTINGS.brokenDeploy), noise, stillborn];
const server = createServer({
  games,
  alarmPerTick: SETTINGS.alarmPerTick ?? false,
  replayKeepDays: 2,
  queues: {
    duel: {
      ranked: SETTINGS.season ? { season: SETTINGS.season } : {},
      far: { worldwideAfterSeconds: 0 },
      maps: { properties: { map: ["ice", "sand"] }, options: { laps: 7 } },
    },
    squad: { ranked: { teamSize: 2 } },
    four: { casual: { seats: 2, rated: false } },
  },
  onResult(result) {
    results.push(result);
    const left = refusalsLeft.get(result.code) ?? 0;
    refusalsLeft.set(result.code, left - 1);
    if (left > 0) throw new Error("the author's database is down");
  },
});

const strict = createServer({
  games,
  origins: ["https://game.example/"],
  limits: { bodyBytes: 300, requestsPerMinutePerPlayer: 5, createsPerMinutePerAddress: 2 },
  async authenticate(token) {
    const { payload } = await jwtVerify(token, new TextEncoder().encode("a secret for the tests' own accounts"));
    return { id: payload.sub!, name: payload.name as string };
  },
});

function failsNow(name: string) {
  const left = writesLeft.get(name);
  if (left) writesLeft.set(name, left - 1);
  return left === 0 && writesLeft.delete(name);
}

/** Wraps the platform's side of an object. The object's own code is unchanged. */
function instrument(ctx: DurableObjectState, isMatchmaking: boolean) {
  const { storage } = ctx;
  const { sql } = storage;
  const name = ctx.id.name ?? "";
  const [setAlarm, exec, put] = [storage.setAlarm.bind(storage), sql.exec.bind(sql), storage.put.bind(storage)];
  boots.set(ctx.id.toString(), (boots.get(ctx.id.toString()) ?? 0) + 1);
  storage.setAlarm = (atMs, options) => {
    if (meters && isMatchmaking) metersOf(name)!.alarmsSet++;
    return setAlarm(Number(atMs) - skippedMs, options);
  };
  const getAlarm = storage.getAlarm.bind(storage);
  storage.getAlarm = async () => {
    const atMs = await getAlarm();
    return atMs && atMs + skippedMs;
  };
  storage.put = ((...args: Parameters<typeof put>) =>
    failsNow(name) ? Promise.reject(new Error("the disk is full")) : put(...args)) as typeof put;
  sql.exec = (query, ...values) => {
    if (/^(INSERT|UPDATE|DELETE)/.test(query) && failsNow(name)) ctx.abort("a planted crash");
    const cursor = exec<never>(query, ...values);
    metersOf(name)?.cursors.push(cursor);
    return cursor;
  };
  return ctx;
}

function probed(Base: typeof server.Match) {
  return class extends Base {
    constructor(ctx: DurableObjectState, env: object) {
      super(instrument(ctx, Base !== server.Match), env);
    }

    override async alarm() {
      if (meters && Base !== server.Match) metersOf(this.ctx.id.name ?? "")!.alarms++;
      await super.alarm!();
    }

    sizeBytes() {
      return this.ctx.storage.sql.databaseSize;
    }

    async inspect() {
      const rows = [...(await this.ctx.storage.list<Uint8Array | string>())].map(([key, value]) => [key, value.length]);
      return {
        rows: Object.fromEntries(rows),
        alarm: await this.ctx.storage.getAlarm(),
        sockets: this.ctx.getWebSockets().filter((socket) => socket.deserializeAttachment()).length,
      };
    }

    sql(query: string, ...values: unknown[]) {
      return this.ctx.storage.sql.exec(query, ...values).toArray();
    }

    /** Brings the platform's alarm forward to now. */
    ring() {
      return this.ctx.storage.setAlarm(Date.now() + 1);
    }

    crash() {
      this.ctx.abort("a planted crash");
    }
  };
}

export const Match = probed(server.Match);
export const Lobby = probed(server.Lobby);
export const Ledger = probed(server.Ledger);

const namespaces = exports as unknown as Record<string, DurableObjectNamespace>;

/** Local workerd ignores location hints, so they are noted on their way to it. */
function noteHints() {
  const { Match: matches } = namespaces;
  if (Object.hasOwn(matches!, "get")) return;
  const get = matches!.get.bind(matches);
  matches!.get = (id, options) => {
    if (!hints.has(id.name!)) hints.set(id.name!, options?.locationHint);
    return get(id, options);
  };
}

/** Each call to an object takes a new stub, so counting stubs counts calls. */
function countCalls() {
  for (const namespace of [namespaces.Match!, namespaces.Lobby!, namespaces.Ledger!]) {
    if (Object.hasOwn(namespace, "idFromName")) continue;
    const idFromName = namespace.idFromName.bind(namespace);
    namespace.idFromName = (name) => {
      if (meters) metersOf(name)!.calls++;
      return idFromName(name);
    };
  }
}

/** The Worker's requests, all calls to objects, and the Lobbies' and Ledgers' alarms and rows, since the last time. */
function readMeters() {
  countCalls();
  const [matchIndex, playerIndex] = ["/matches/", "/players/"].map((prefix) => {
    const used = totalsOf(shardMeters.get(prefix));
    shardMeters.set(prefix, newMeters());
    return used;
  });
  const used = totalsOf(meters);
  meters = newMeters();
  return { ...used, matchIndex, playerIndex };
}

function totalsOf({ cursors, alarmsSet, ...counts } = newMeters()) {
  const rowsRead = cursors.reduce((total, cursor) => total + cursor.rowsRead, 0);
  return { ...counts, rowsRead, rowsWritten: cursors.reduce((total, cursor) => total + cursor.rowsWritten, alarmsSet) };
}

const controls = {
  readMeters,
  skip: (ms: number) => (skippedMs += ms),
  failAfter: (name: string, writes: number) => void writesLeft.set(name, writes),
  /** Whether the planted failure is still to come. It is then called off. */
  disarm: (name: string) => writesLeft.delete(name),
  refuseResults: (code: string, times: number) => void refusalsLeft.set(code, times),
  results: (code: string) => results.filter((result) => result.code === code),
  boots: (className: string, name: string) => boots.get(namespaces[className]!.idFromName(name).toString()) ?? 0,
  firstHint: (name: string) => hints.get(name),
  call: (className: string, name: string, method: string, ...args: unknown[]) =>
    (namespaces[className]!.getByName(name) as unknown as Record<string, (...args: unknown[]) => unknown>)[method]!(
      ...args,
    ),
};

server.app.get("/v1/own", (c) => c.text("the author's own"));
server.app.post("/control/:name", async (c) => {
  const control = controls[c.req.param("name") as keyof typeof controls] as (...args: unknown[]) => unknown;
  try {
    return c.json({ value: await control(...(await c.req.json<unknown[]>())) });
  } catch (error) {
    return c.json({ error: String(error) });
  }
});

const site = new Hono();
site.use((_c, next) => (noteHints(), next()));
site.use("/v1/*", (_c, next) => (meters && meters.workerRequests++, next()));
site.route("/", server.app);
site.route("/deep/prefix", server.app);
site.route("/strict", strict.app);
site.route("/tight", createServer({ games, limits: { requestsPerMinutePerAddress: 3 } }).app);
export default site;
