// Only the Worker runs these rules, so no player can bend them.
import { type Context, type World, defineRules } from "edgetick";
import { COLUMNS, ROWS, game } from "./game.ts";

const TURN_SECONDS = 60;

/** Whether that seat's disc, dropped in that column, would make four in a row. */
function wouldWin(columns: readonly (readonly number[])[], column: number, seat: number): boolean {
  const row = columns[column]!.length;
  const run = (x: number, y: number): number => {
    let length = 0;
    while (columns[column + x * (length + 1)]?.[row + y * (length + 1)] === seat) length++;
    return length;
  };
  const line = (x: number, y: number): boolean => run(x, y) + 1 + run(-x, -y) >= 4;
  return line(1, 0) || line(0, 1) || line(1, 1) || line(1, -1);
}

function giveTurn(world: World<typeof game>, seat: number, ctx: Context<typeof game>): void {
  world.turn = seat;
  world.deadline = ctx.time + TURN_SECONDS;
  ctx.cancel("outOfTime");
  ctx.after(TURN_SECONDS, "outOfTime");
}

export const rules = defineRules(game, {
  // The host of a public match is a stranger, so may not kick players or lock the match.
  policy: { kick: "private", lock: "private" },

  setup(world) {
    world.columns = Array.from({ length: COLUMNS }, () => []);
  },

  start(world, ctx) {
    giveTurn(world, 0, ctx);
  },

  commands: {
    drop(world, { column }, ctx) {
      // A refusal rejects the sender's promise with this reason.
      if (!ctx.started || ctx.seat !== world.turn) return ctx.refuse("It is not your turn.");
      if (world.columns[column]!.length === ROWS) return ctx.refuse("That column is full.");
      const wins = wouldWin(world.columns, column, ctx.seat);
      world.columns[column]!.push(ctx.seat);
      if (wins) ctx.end({ winner: ctx.seat });
      else if (world.columns.every((discs) => discs.length === ROWS)) ctx.end({ reason: "The board is full: a draw." });
      else giveTurn(world, 1 - ctx.seat, ctx);
    },
  },

  timers: {
    outOfTime(world, _payload, ctx) {
      ctx.end({ winner: 1 - world.turn, reason: "Out of time." });
    },
  },

  // A bot sends commands as a player does. This one keeps a lone player company: it wins, blocks or guesses.
  bots: { afterSeconds: 3 },
  bot({ columns, turn }, ctx) {
    if (turn !== ctx.seat) return;
    const open = [...columns.keys()].filter((column) => columns[column]!.length < ROWS);
    const winning = (seat: number): number | undefined => open.find((column) => wouldWin(columns, column, seat));
    ctx.command("drop", { column: winning(ctx.seat) ?? winning(1 - ctx.seat) ?? ctx.random.pick(open) });
  },
});
