import { defineGame, defineRules, t } from "edgetick";
import { createLocalMatch } from "edgetick/local";
import { afterEach, beforeEach, expect, onTestFinished, vi } from "vitest";

/** Fakes the timers for the calling file, and fails a test whose match logs an error. */
export function useFakeTime() {
  const errors = [];
  beforeEach(() => {
    vi.useFakeTimers();
    vi.spyOn(console, "error").mockImplementation((error) => void errors.push(error));
  });
  afterEach(() => {
    vi.restoreAllMocks();
    vi.useRealTimers();
    expect(errors.splice(0)).toEqual([]);
  });
  return errors;
}

/** Promises get their turn before and after, and not between timers, which would be many times slower. */
export async function run(ms) {
  for (let turn = 0; turn < 8; turn++) await Promise.resolve();
  vi.advanceTimersByTime(ms);
  for (let turn = 0; turn < 8; turn++) await Promise.resolve();
}

/** Lets time pass until the promise settles. */
export async function until(promise) {
  let isSettled = false;
  const note = () => (isSettled = true);
  promise.then(note, note);
  for (let ms = 0; ms < 5000; ms++) {
    if (isSettled) return promise;
    await run(1);
  }
  throw new Error("Nothing came of that in 5 s.");
}

export function open(rules, settings?) {
  const local = createLocalMatch(rules, settings);
  onTestFinished(() => local.close());
  return local;
}

export const VARIANTS = {
  realtime: { mode: "realtime" },
  lockstep: { mode: "lockstep" },
  "strict lockstep": { mode: "lockstep", lockstep: { strictMs: 500 } },
  turns: { mode: "turns" },
};

/** Players walk, add to a total and end the match. A bell rings every 10 s, and bots add 1. */
export function walkers(variant, gameChanges = {}, ruleChanges = {}) {
  const ticks = variant !== "turns";
  const game = defineGame({
    name: "walkers",
    ...VARIANTS[variant],
    seats: { min: 1, max: 4 },
    options: { goal: t.int(1, 9).default(3) },
    state: {
      total: t.int(0, 1e6),
      bells: t.int(0, 1e6),
      players: t.table({ x: t.fixed(0, 1e6, 1), jumps: t.int(0, 999) }, ticks ? { predict: "owner" } : {}),
    },
    commands: { add: { amount: t.int(0, 99) }, end: {} },
    events: { added: { amount: t.int(0, 99) } },
    timers: { bell: {} },
    ...(ticks && {
      tickRate: 30,
      input: { speed: t.int(0, 9), jump: t.press() },
      control(world, { speed, jump }, ctx) {
        const me = world.players.of(ctx.seat);
        me.x += speed;
        if (jump) me.jumps++;
      },
    }),
    ...gameChanges,
  });
  return defineRules(game, {
    start: (_world, ctx) => ctx.after(10, "bell"),
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      add(world, { amount }, ctx) {
        if (amount === 13) return ctx.refuse("Unlucky.");
        world.total += amount;
        ctx.emit("added", { amount });
      },
      end: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }),
    },
    timers: {
      bell(world, _payload, ctx) {
        world.bells++;
        ctx.after(10, "bell");
      },
    },
    ...ruleChanges,
  });
}

export const BOTS = { bot: (_world, ctx) => void ctx.command("add", { amount: 1 }), bots: { fillTo: 3 } };

/** All that a page can see change. */
export function sight(match) {
  const { total, bells, players } = match.view();
  return { tick: match.tick, time: match.time, total, bells, players: [...players].map((one) => ({ ...one })) };
}

export function statusesOf(match) {
  const statuses = [];
  match.onStatus((status) => statuses.push(status));
  return statuses;
}
