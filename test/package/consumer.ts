// An author's code, as the installed package's tests compile and run it.
import { join } from "node:path";
import { ROOT } from "../../scripts/entry-points.js";

/** Plays a match on virtual time. It is both JavaScript and TypeScript. */
const MATCH = `
import { defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";

const game = defineGame({
  name: "walk",
  seats: { min: 1, max: 2 },
  state: { players: t.table({ x: t.fixed(0, 100, 1 / 16) }, { predict: "owner" }) },
  input: { move: t.stick() },
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    if (me) me.x += input.move.x * 50 * ctx.dt;
  },
});
const rules = defineRules(game, {
  join(world, ctx) {
    world.players.spawn({}, { owner: ctx.seat });
  },
  step(world, ctx) {
    for (const player of world.players) if (player.x >= 100) ctx.end({ winner: player.owner });
  },
});

const sim = simulate(rules, { seed: 1 });
await sim.join();
const { match } = await sim.join({ name: "Ada", rttMs: 80 });
match.setInput({ move: { x: 1, y: 0 } });
await sim.run(5000);
console.log(match.result?.ranks[0]?.name, "won; verified:", verifyReplay(rules, sim.replay()).ok);
`;
export const MATCH_OUTPUT = "Ada won; verified: true\n";

/** Exports inferred types, which the compiler must be able to name, and makes mistakes that it must catch. */
const LIBRARY = `
import { type World, defineGame, defineRules, grid, playReplay, sealed, t } from "edgetick";
import { createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";

export const position = { x: t.fixed(0, 99, 1), y: t.fixed(0, 99, 1) };
export const game = defineGame({
  name: "typed",
  seats: { min: 1, max: 4 },
  teams: ["red", "blue"],
  options: { rounds: t.int(1, 9).default(3) },
  state: {
    phase: t.enum(["a", "b"]),
    notes: t.map(t.list(t.optional(t.string(9)), 3), 3),
    players: t.table({ ...position, ammo: t.int(0, 9).ownerOnly() }, { predict: "owner" }),
  },
  input: { move: t.stick(), fire: t.press() },
  commands: { say: { text: t.string(80) }, bid: sealed({ amount: t.int(0, 9) }) },
  events: { hit: { seat: t.seat() } },
  timers: { respawn: {} },
});
export const interest = grid({ cellSize: 9, around: "players" });
export const rules = defineRules(game, { secret: { deck: t.list(t.int(0, 51), 52) }, interest });
export const sim = simulate(rules);
export const player = await sim.join();
export const viewer = playReplay(rules, sim.replay());
export const client = createClient("");
export const match = await client.quickPlay(game);
export const view = match.view();

export const phase: "a" | "b" = view.phase;
export const deck: number[] = sim.secret.deck;
export const total = (world: World<typeof game>): number => world.players.size;
// @ts-expect-error There is no such field.
void view.phaze;
// @ts-expect-error A hidden field may be absent.
view.players.of(0)!.ammo.toFixed();
// @ts-expect-error An input has its type.
match.setInput({ move: { x: "left" } });
// @ts-expect-error Only a press can be pressed.
match.press("move");
// @ts-expect-error A command has its payload.
void match.command("say", {});
// @ts-expect-error Hooks are synchronous.
defineRules(game, { async step() {} });
// @ts-expect-error The engine's own members are not in the declarations.
void game.layout;
`;

const WORKER = `
import { defineGame, defineRules } from "edgetick";
import { createServer } from "edgetick/server";

const game = defineGame({ name: "empty", seats: { min: 1, max: 1 }, state: {} });
export const server = createServer<{ KEY: string }>({
  games: [defineRules(game, {})],
  onResult: (result, { env }) => [result.matchId, env.KEY.length],
});
export const { Match, Lobby, Ledger } = server;
`;

/** React is an optional peer, which these projects do not install. */
const REACT_TYPES = join(ROOT, "node_modules/@types/react/index.d.ts");

const STRICTEST = {
  target: "ES2023",
  module: "NodeNext",
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  declaration: true,
  skipLibCheck: false,
  outDir: "out",
};

export const CONSUMER_FILES = {
  "match.js": MATCH,
  "match.ts": MATCH,
  "library.ts": LIBRARY,
  "extras.ts": `export * from "edgetick/devtools"; export * from "edgetick/local"; export * from "edgetick/peer"; export * from "edgetick/react";`,
  "worker.ts": WORKER,
  "tsconfig.json": JSON.stringify({
    compilerOptions: { ...STRICTEST, lib: ["ES2023", "DOM"], types: [], paths: { react: [REACT_TYPES] } },
    files: ["match.ts", "library.ts", "extras.ts"],
  }),
  "tsconfig.worker.json": JSON.stringify({
    compilerOptions: { ...STRICTEST, lib: ["ES2023"], types: ["@cloudflare/workers-types"] },
    files: ["worker.ts"],
  }),
};
