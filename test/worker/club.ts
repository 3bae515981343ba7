// Turn-based games whose backend does what each page's `data` asks: `{ level }`, `{ refuse }` or `{ fail }`.
import { defineBackend, defineGame, defineRules, t } from "../../src/index.ts";

function club(name: string, seats: { min: number; max: number; start?: "host" }) {
  const game = defineGame({
    name,
    mode: "turns",
    seats,
    options: { map: t.int(0, 99) },
    state: { motto: t.string(60), levels: t.list(t.int(0, 99), 20) },
    profile: { level: t.int(0, 99) },
    commands: { win: {} },
  });
  return defineRules(game, {
    secret: { motto: t.string(60) },
    setup: (world, ctx) => void (world.motto = ctx.secret.motto),
    join: (world, ctx) => void world.levels.push(ctx.profile.level),
    commands: { win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }) },
  });
}

export const clubs = {
  open: club("open", { min: 1, max: 8 }),
  trio: club("trio", { min: 3, max: 3 }),
  party: club("party", { min: 2, max: 2, start: "host" }),
};

/** The `create` hook is slow for this map, and refuses a player named "pest" for any. */
export const SLOW_MAP = 50;
/** The `create` hook throws for this map. */
export const BROKEN_MAP = 51;

export const CLUB_ENV = { MOTTO: { type: "text", value: "made by" }, BONUS: { type: "text", value: "10" } };

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export const backends = Object.values(clubs).map((rules) =>
  defineBackend(rules, {
    async create({ options, player }, { env }) {
      if (options.map === SLOW_MAP) await sleep(1000);
      if (options.map === BROKEN_MAP) throw new Error("The database is down.");
      return player === "pest"
        ? { refuse: "No new matches for you." }
        : { secret: { motto: `${env.MOTTO} ${player}` } };
    },
    async join({ data }, { env }) {
      const { level = 0, refuse, fail } = (data ?? {}) as Record<string, never>;
      if (fail) throw new Error("The database is down.");
      return refuse ? { refuse } : { profile: { level: level + Number(env.BONUS) } };
    },
  }),
);
