// The console's logs and graphs, on virtual time.
import { describe, expect, test } from "vitest";
import { AuditLog, MAX_AUDIT_ENTRIES } from "../../src/admin/logs/audit-log.ts";
import { ConsoleStore } from "../../src/admin/logs/console-store.ts";
import { MAX_ERROR_GROUPS, groupOf } from "../../src/admin/logs/error-groups.ts";
import { redactor } from "../../src/admin/logs/redact.ts";
import { TelemetryShard } from "../../src/admin/logs/telemetry-shard.ts";
import { audited } from "../../src/admin/routes/route-context.ts";
import { ERROR_SPREAD_MS, Telemetry } from "../../src/admin/telemetry.ts";
import { DurableMatch } from "../../src/cloudflare/lifecycle/durable-match.ts";
import { decodeMessage, encodeHello, encodePacket } from "../../src/core/protocol/client-codec.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import { estimateCost } from "../../src/runtime/cost.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../match/support.ts";
import { nodeSql } from "../matchmaking/node-sql.ts";
import { tagRules } from "../support/tag.ts";

const QUIET = { game: "tag", dollars: 0, waits: 0, waitedMs: 0, longestWaitMs: 0, errors: [] };
const errorOf = (message, atMs = 0) => ({
  type: "error",
  game: "tag",
  call: null,
  player: null,
  message,
  stack: "",
  atMs,
  code: "ABCDEF",
  matchId: `match ${atMs}`,
  tick: 1,
});
const rowsIn = (sql, table) => sql.query(`SELECT count(*) AS count FROM ${table}`)[0].count;
const run = (virtual, ms) => virtual.runUntil(virtual.nowMs + ms, () => false);

function shard() {
  const state = { nowMs: 0, notes: 0, sql: nodeSql() };
  const store = (call) => call({ noteActivity: async () => state.notes++ });
  return Object.assign(state, {
    shard: new TelemetryShard({ sql: state.sql, clock: { now: () => state.nowMs } }, store),
  });
}

describe("an isolate's reports", () => {
  function isolate(random = () => 0.5) {
    const virtual = new VirtualClock();
    const clock = { now: () => virtual.nowMs, setTimer: (callback, atMs) => virtual.at(atMs, callback) };
    const reports = [];
    const send = (report) => reports.push({ ...report, atMs: virtual.nowMs });
    return { virtual, clock, reports, telemetry: new Telemetry("tag", 7, { clock, random, send }) };
  }

  test("a storm of one error is one report with a count, at a random moment", async () => {
    const { virtual, clock, reports, telemetry } = isolate(() => 0.6);
    const authority = { inside: { room: { people: [], departed: [], spectators: [] } } };
    for (let match = 0; match < 5000; match++) {
      const { services } = telemetry.observe({ clock, services: {} }, () => authority).platform;
      services.emit({
        ...errorOf(`tag: players[${match}].x is NaN at tick ${match}, for "name${match}"`),
        matchId: `${match}`,
      });
    }
    await run(virtual, MINUTE_MS);
    expect(reports).toMatchObject([{ atMs: 0.6 * ERROR_SPREAD_MS, errors: [{ count: 5000, recent: { length: 5 } }] }]);
  });

  test("a match that ticks writes what it would unobserved, reports once a minute, and is priced as estimateCost would", async () => {
    const rules = tagRules({ tickRate: 5 });
    async function play(isObserved) {
      const { virtual, clock, reports, telemetry } = isolate();
      const used = { rowsWritten: 0, alarms: 0, messagesIn: 0 };
      let cancelAlarm;
      const platform = {
        clock,
        storage: {
          write: ({ put, delete: stale }, done) => (
            (used.rowsWritten += put.size + stale.length),
            virtual.at(virtual.nowMs, done)
          ),
        },
        setAlarm(atMs) {
          used.rowsWritten++;
          cancelAlarm?.();
          cancelAlarm = virtual.at(atMs, () => (used.alarms++, observer?.alarmFired(), match.alarm()));
        },
        services: { log: expect.unreachable, crashed: expect.unreachable },
      };
      const observer = isObserved ? telemetry.observe(platform, () => match.runner.authority) : undefined;
      const init = { id: "1", code: "ABCDEF", key: [1, 2, 3, 4, 5, 6, 7, 8], public: false, region: "oc", queue: null };
      let word = 0;
      const match = new DurableMatch(
        rules,
        { replayKeepMs: DAY_MS, entropy: () => ++word },
        observer?.platform ?? platform,
        { init },
      );
      const [{ token }] = match.runner.request((authority) => authority.admit([{ player: "ada", name: "Ada" }], 0));
      const receive = (data) => (used.messagesIn++, observer?.received(), match.receive("1", data));
      const answer = (data) => {
        const { receipt } = decodeMessage(layout, data).header;
        const packet = { serial: 1, tick: 0, viewLag: 0, receipt, inputs: [], commands: [], answered: 0, check: null };
        if (receipt !== undefined) virtual.at(virtual.nowMs, () => receive(encodePacket(layout, packet)));
      };
      const { name, version, fingerprint, layout } = rules.game;
      match.open({ id: "1", send: answer, close: expect.unreachable, writeAttachment() {}, lastPingMs: () => null });
      receive(encodeHello({ protocol: PROTOCOL_VERSION, game: name, version, fingerprint, token, stream: "raw" }));
      await run(virtual, 10 * MINUTE_MS + 5000);
      return { used, reports };
    }
    const [plain, { used, reports }] = [await play(false), await play(true)];
    expect(used).toEqual(plain.used);
    expect(reports).toHaveLength(11);
    const whole = estimateCost({
      ...used,
      awakeMs: 605_000,
      matches: 1,
      joins: 1,
      elapsedMs: HOUR_MS,
    }).dollarsPerMatchHour;
    expect(reports.reduce((total, { dollars }) => total + dollars, 0) / whole).toBeCloseTo(1, 1);
  });
});

describe("a shard", () => {
  test("keeps the newest kinds of error, for 30 days", async () => {
    const state = shard();
    for (let kind = 0; kind < 3 * MAX_ERROR_GROUPS; kind++)
      await state.shard.report({ ...QUIET, errors: [groupOf(errorOf("!".repeat(kind), ++state.nowMs), [])] });
    expect(rowsIn(state.sql, "errors")).toBe(MAX_ERROR_GROUPS);
    expect(Math.min(...state.shard.errors().map(({ message }) => message.length))).toBe(2 * MAX_ERROR_GROUPS);
    state.nowMs += 30 * DAY_MS;
    expect(state.shard.errors()).toEqual([]);
  });

  test("keeps 30 days of activity in flat storage, loses none of it, and tells the store once a minute", async () => {
    const state = shard();
    const activity = { ...QUIET, dollars: 1, waits: 2, waitedMs: 3000, longestWaitMs: 2000 };
    for (; state.nowMs < 35 * DAY_MS; state.nowMs += 5 * MINUTE_MS)
      for (const _ of [1, 2]) await state.shard.report(activity);
    expect(state.notes).toBe(35 * 288);
    expect(rowsIn(state.sql, "activity")).toBeLessThan(30 * 96 + 30);
    const days = state.shard.activity(6 * DAY_MS, DAY_MS);
    expect(days).toMatchObject(new Array(29).fill({ dollars: 576, waits: 1152, longestWaitMs: 2000 }));
  });
});

describe("the store", () => {
  function store() {
    const virtual = new VirtualClock();
    const state = { virtual, sql: nodeSql(), players: 0, samples: 0 };
    const index = {
      matchTotals: async () => [{ game: "tag", players: state.players, matches: Math.ceil(state.players / 4) }],
    };
    const ports = {
      sql: state.sql,
      clock: { now: () => virtual.nowMs },
      alarm: { get: async () => null, set: async (atMs) => virtual.at(atMs, () => (state.samples++, made.alarm())) },
      services: { matchIndexAt: (number) => async (call) => (number === 0 ? call(index) : []) },
    };
    const made = new ConsoleStore(["tag"], ports);
    return Object.assign(state, { store: made });
  }

  test("samples the totals only after activity, and the last sample holds through a lull", async () => {
    const state = store();
    for (const players of [8, 3]) {
      state.players = players;
      await state.store.noteActivity();
      for (let minute = 0; minute < 5; minute++) await run(state.virtual, MINUTE_MS);
    }
    await run(state.virtual, DAY_MS);
    expect(state.samples).toBe(6);
    const playersFrom = (fromMs, stepMs) => state.store.totals(fromMs, stepMs).map(({ players }) => players);
    expect(playersFrom(0, MINUTE_MS).slice(0, 11)).toEqual([0, 8, 8, 8, 8, 8, 3, 3, 3, 3, 3]);
    expect(playersFrom(0, 6 * HOUR_MS)).toEqual([8, 3, 3, 3, 3]);
    expect(playersFrom(18 * HOUR_MS, 6 * HOUR_MS)).toEqual([3, 3]);
  });

  test("its audit log writes a repeated call once, and is bounded", () => {
    const { sql } = store();
    const log = new AuditLog(sql);
    const intent = { operator: "ops", action: "signal", game: "tag", code: "ABCDEF", player: null, detail: "" };
    for (const _ of [1, 2]) log.begin("first", { ...intent, detail: "x".repeat(5000) }, 0);
    expect(log.page(Infinity, 5)).toMatchObject({
      items: [{ outcome: "begun", detail: "x".repeat(1000) }],
      cursor: null,
    });
    for (let count = 1; count <= MAX_AUDIT_ENTRIES + 5; count++) log.begin(`${count}`, intent, count);
    expect(sql.query("SELECT count(*) AS count, min(atMs) AS oldest FROM audit")).toMatchObject([
      { count: MAX_AUDIT_ENTRIES, oldest: 6 },
    ]);
  });

  test("an action is stored before it is done, and is not done if it cannot be stored", async () => {
    const { store: real } = store();
    const act = (console, work) =>
      audited(
        { ports: { consoleAt: () => (call) => call({ console }) } },
        { get: () => "ops" },
        { action: "end" },
        work,
      );
    const outcomes = () => real.auditPage(Infinity, 5).items.map(({ outcome }) => outcome);
    expect(
      await act(
        async (method, args) => real[method](...args),
        async () => outcomes(),
      ),
    ).toEqual(["begun"]);
    expect(outcomes()).toEqual(["done"]);
    await expect(act(() => Promise.reject(new Error("down")), expect.unreachable)).rejects.toThrow("down");
  });
});

test.each([
  ["Al", "Al: Already, Al's", "_: Already, _'s"],
  ["a.*(", "a.*( and abc(", "_ and abc("],
  ['say "hi"', JSON.stringify('say "hi"'), '"_"'],
  ["山田", "山田さん", "_さん"],
  ["", "left alone", "left alone"],
])("redacting %j", (word, text, expected) => {
  expect(redactor([word], "_")(text)).toBe(expected);
});
