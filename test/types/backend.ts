// Compiled, never run. Each `@ts-expect-error` is a mistake that must stay a type error.
import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { is } from "./is.ts";

const game = defineGame({
  name: "shop",
  seats: { min: 1, max: 8 },
  options: { topic: t.enum(["cats", "dogs"]) },
  state: { players: t.table({ coins: t.int(0, 99) }) },
  profile: { level: t.int(0, 99), hats: t.list(t.string(9), 4) },
  calls: {
    ping: {},
    reward: { send: { coins: t.int(0, 99) } },
    question: { send: { topic: t.string(20) }, answer: { text: t.string(200) }, deadlineSeconds: 5 },
  },
  signals: { announce: { text: t.string(200) } },
  control(_world, _input, ctx) {
    // @ts-expect-error Predicted code cannot call the backend.
    ctx.call("ping");
  },
});

const rules = defineRules(game, {
  secret: { words: t.list(t.string(9), 9), round: t.int(0, 9) },
  join(_world, ctx) {
    is<number>()(ctx.profile.level);
    is<string[]>()(ctx.profile.hats);
    is<number | null>()(ctx.host);
    // @ts-expect-error A profile is read-only.
    ctx.profile.level = 3;
  },
  step(_world, ctx) {
    ctx.call("ping");
    ctx.call("reward", { coins: 5 }, { seat: 0 });
    ctx.kick(0, "Cheating.");
    // @ts-expect-error There is no such call.
    ctx.call("rewrad", { coins: 5 });
    // @ts-expect-error The payload is required.
    ctx.call("reward");
  },
  answers: {
    question(_world, answer, ctx) {
      is<{ text: string } | null>()(answer);
      is<string>()(ctx.sent.topic);
      is<number | null>()(ctx.seat);
    },
  },
  signals: { announce: (_world, { text }) => is<string>()(text) },
  finish: (_world, ctx) => is<"finished" | "abandoned" | "expired" | "error">()(ctx.result.outcome),
});

const backend = defineBackend(rules, {
  async create({ options, player }, { env }: { env: { words: string[] } }) {
    is<"cats" | "dogs">()(options.topic);
    return player === null ? { refuse: "why" } : { secret: { words: env.words } };
  },
  async join({ player, data }, { env }) {
    is<unknown>()(data);
    is<string[]>()(env.words);
    if (player === "") return { refuse: "why" };
    return { profile: { level: 3 } };
  },
  calls: {
    ping() {},
    async reward({ coins }, { id, player }) {
      is<number>()(coins);
      is<string>()(id);
      is<string | null>()(player);
    },
    question: async ({ topic }) => ({ text: topic }),
  },
});

// With no annotation and no `wrangler types`, env is untyped.
defineBackend(rules, { join: (_entrant, { env }) => ({ profile: { level: env.level } }) });
declare const row: { level: number; banReason: string | null } | null;
defineBackend(rules, { join: () => ({ profile: row && { level: row.level }, refuse: row?.banReason }) });
// @ts-expect-error A level is a number.
defineBackend(rules, { join: async () => ({ profile: { level: "3" } }) });
// @ts-expect-error The secret has no such field.
defineBackend(rules, { create: async () => ({ secret: { wrods: [] } }) });
// @ts-expect-error The answer lacks its text.
defineBackend(rules, { calls: { ping() {}, reward() {}, question: async () => ({}) } });
// @ts-expect-error Every call needs a handler.
defineBackend(rules, { calls: { ping() {} } });

const sim = simulate(rules, { backend, env: { words: [] } });
await sim.join({ player: "ada", data: { skin: 3 } });
await sim.until(sim.signal("announce", { text: "Hello" }));
// @ts-expect-error There is no such signal.
await sim.signal("shout");
