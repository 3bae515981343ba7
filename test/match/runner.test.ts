// The runner on the plainest ports: timers and memory, with no alarm and no hibernation. A page would have the same.
import { expect, test } from "vitest";
import { openMatch } from "../../client/api/open-match.ts";
import { PING, PONG } from "../../src/core/protocol/close-codes.ts";
import { checkInvariants } from "../../src/match/check-invariants.ts";
import { BrokenInvariant } from "../../src/match/invariant.ts";
import { MatchRunner } from "../../src/runtime/match-runner.ts";
import { TIMER_SCHEDULER } from "../../src/runtime/timer-scheduler.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { RIGHT, tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, HOUR_MS, diceRules } from "./support.ts";

const INIT = { id: "a", code: "AAAAAA", key: [1], options: {}, public: false, region: "local", queue: null };

/** With `clamps`, the clock never passes a pending timer, even inside its callback, as on Cloudflare. */
function inMemory(rules, clamps = false) {
  const clock = new VirtualClock();
  const soon = (task) => clock.at(clock.nowMs + 5, task);
  const [listeners, rows, reports, crashes, calls] = [new Map(), new Map(), [], [], []];
  let words = 0;
  const settings = { replayKeepMs: HOUR_MS, entropy: () => ++words };
  const close = (id, code, reason) => {
    const listener = listeners.get(id);
    if (listeners.delete(id)) soon(() => listener.close(code, reason));
  };
  const pending = new Set();
  function setTimer(callback, atMs) {
    const timer = { atMs: Math.max(atMs, clock.nowMs) };
    const cancel = clock.at(atMs, () => ((clock.nowMs += host.timersLateMs), callback(), pending.delete(timer)));
    if (clamps) pending.add(timer);
    return () => (pending.delete(timer), cancel());
  }
  const ports = {
    clock: { now: () => Math.min(clock.nowMs, ...[...pending].map(({ atMs }) => atMs)), setTimer },
    scheduler: TIMER_SCHEDULER,
    storage: {
      write({ put }, onStored) {
        calls.push(`${clock.nowMs} write`);
        soon(() => (put.forEach((bytes, key) => rows.set(key, bytes)), onStored()));
      },
      erase: () => rows.clear(),
    },
    sockets: {
      send(id, data) {
        calls.push(`${clock.nowMs} ${data === PONG ? PONG : "send"}`);
        const listener = listeners.get(id);
        soon(() => listener?.message(data));
      },
      close,
      closeAll: (code, reason) => [...listeners.keys()].forEach((id) => close(id, code, reason)),
    },
    services: {
      publishListing() {},
      deliverReport: (report, onDelivered) => (reports.push(report), soon(onDelivered)),
      log: (line) => expect.fail(line),
      crashed: (error) => crashes.push(error),
    },
  };
  const host = {
    timersLateMs: 0,
    rows,
    reports,
    crashes,
    calls,
    runner: MatchRunner.create(rules, settings, INIT, ports),
  };
  const run = async (ms) => {
    await clock.runUntil(clock.nowMs + ms, () => false);
    if (!host.runner.isStopped) checkInvariants(host.runner.authority.inside);
  };
  function connect(listener) {
    const id = String(++words);
    soon(() => (listeners.set(id, listener), host.runner.open(id), listener.open()));
    return {
      send: (data) => soon(() => host.runner.receive(id, data)),
      close: () => soon(() => host.runner.closed(id)),
    };
  }
  async function join(player) {
    const [pass] = host.runner.request((authority, nowMs) => authority.admit([{ player, name: player }], nowMs));
    const after = (callback, ms) => clock.at(clock.nowMs + ms, callback);
    const environment = {
      now: () => clock.nowMs,
      setTimer: after,
      entropy: () => ++words,
      connect,
      reportError: expect.fail,
    };
    const joining = openMatch(rules, { code: INIT.code, ...pass }, environment, {});
    await run(200);
    return joining;
  }
  const restore = () => (host.runner = MatchRunner.restore(rules, settings, rows, ports));
  return Object.assign(host, { clock, run, join, restore });
}

test("a match on timers alone ticks, reports its result and deletes itself", async () => {
  const host = inMemory(tagRules({ tickRate: 10 }, ENDS_ON_REQUEST));
  const ada = await host.join("Ada");
  const { tick } = ada;
  ada.setInput(RIGHT);
  await host.run(100_000);
  expect([ada.tick - tick, ada.confirmed.players.of(0).x > 100]).toEqual([1000, true]);
  ada.command("say", { text: "end" }).catch(() => {});
  await host.run(500);
  expect([ada.status, host.reports.length, host.rows.size > 0]).toEqual(["ended", 1, true]);
  await host.run(HOUR_MS);
  expect([host.runner.isStopped, host.rows.size, host.crashes]).toEqual([true, 0, []]);
});

test("with no platform to answer pings, the match does, and its turn timers still run", async () => {
  const host = inMemory(diceRules());
  const [ada] = [await host.join("Ada"), await host.join("Bea")];
  const statuses = [];
  ada.onStatus((status) => statuses.push(status));
  await host.run(HOUR_MS + 1000);
  expect([ada.confirmed.rolls, statuses.filter((status) => status !== "playing")]).toEqual([[0], []]);
  expect(host.calls.filter((call) => call.endsWith(PONG)).length, PING).toBeGreaterThan(400);
});

test("a tick's messages leave before its write begins", async () => {
  const host = inMemory(tagRules({ tickRate: 10 }));
  await host.join("Ada");
  host.calls.length = 0;
  await host.run(5000);
  const writes = host.calls.filter((call) => call.endsWith("write"));
  expect(writes).toHaveLength(5);
  for (const write of writes) expect(host.calls[host.calls.indexOf(write) - 1]).toBe(write.replace("write", "send"));
});

test("a throw in the engine stops the runner and fails its requests, and its players return to the restored match", async () => {
  const host = inMemory(tagRules());
  const ada = await host.join("Ada");
  const broken = host.runner;
  broken.request((authority, nowMs) => authority.watch("Fan", nowMs));
  const waiting = broken.whenDurable().catch((error) => error.message);
  broken.authority.wake = () => expect.fail("planted");
  broken.wake();
  expect([broken.isStopped, host.crashes.length, await waiting]).toEqual([true, 1, expect.stringContaining("stopped")]);
  host.restore();
  await host.run(2000);
  expect(ada.status).toBe("playing");
});

test.each([
  ["a seat that is connected with no connection", ({ room }) => room.seats[1].connect()],
  ["a connection that is not subscribed", ({ room, broadcaster }) => broadcaster.unsubscribe(room.seats[0])],
  ["a tick that the journal missed", ({ simulation }) => simulation.advance({ elapsed: 1 })],
])("the invariants notice %s", async (_, spoil) => {
  const host = inMemory(tagRules());
  await host.join("Ada");
  host.runner.request((authority, nowMs) => authority.admit([{ player: "Bea", name: "Bea" }], nowMs));
  spoil(host.runner.authority.inside);
  expect(() => checkInvariants(host.runner.authority.inside)).toThrow("invariant");
});

test("a broken invariant in mid-tick restarts the match, and is not blamed on the game", async () => {
  const host = inMemory(tagRules());
  await host.join("Ada");
  const { broadcaster, room } = host.runner.authority.inside;
  broadcaster.ticked = () => room.seats[0].connect();
  await host.run(100);
  expect([host.crashes, room.lifecycle.ended]).toEqual([[expect.any(BrokenInvariant)], null]);
});

test("so does one in a tick that a request runs, and the request is not answered", async () => {
  const host = inMemory(tagRules());
  await host.join("Ada");
  const { broadcaster, room } = host.runner.authority.inside;
  broadcaster.ticked = () => room.seats[0].connect();
  host.clock.nowMs += 50;
  host.runner.request((authority, nowMs) => authority.watch("Fan", nowMs));
  expect(host.crashes).toEqual([expect.any(BrokenInvariant)]);
  await expect(host.runner.whenDurable()).rejects.toThrow("stopped");
});

test("when ticks take longer than their interval, a message does not wait for another", async () => {
  let tickCostMs = 0;
  const host = inMemory(tagRules({ tickRate: 10 }, { step: () => void (host.clock.nowMs += tickCostMs) }));
  const ada = await host.join("Ada");
  host.runner.open("stranger");
  tickCostMs = 150;
  host.clock.nowMs += 100;
  const startMs = host.clock.nowMs;
  for (let count = 0; count < 20; count++) host.runner.receive("stranger", PING);
  expect(host.clock.nowMs - startMs).toBeLessThanOrEqual(tickCostMs);
  tickCostMs = 0;
  host.runner.closed("stranger");
  const { tick } = ada;
  await host.run(1000);
  expect(ada.tick - tick).toBeGreaterThanOrEqual(10);
});

test("the timer is cleared before the clock is read, so a late timer and a late request both see the real time", async () => {
  const host = inMemory(tagRules({ tickRate: 10 }), true);
  await host.join("Ada");
  const { authority } = host.runner;
  const [poll, lagsMs] = [authority.poll.bind(authority), new Set()];
  authority.poll = (nowMs, permit) => (lagsMs.add(host.clock.nowMs - nowMs), poll(nowMs, permit));
  host.timersLateMs = 30;
  await host.run(1000);
  host.clock.nowMs += 250;
  expect(host.runner.request((_, nowMs) => nowMs)).toBe(host.clock.nowMs);
  expect(Math.max(...lagsMs)).toBe(0);
});
