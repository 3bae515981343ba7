// What only the server decides: who touched whom, who has a flag, and who wins.
// A page loads this file only if it may run the match itself.
import { type Context, type Entity, type World, defineRules, defineVariant, t } from "edgetick";
import { bot } from "./bot.ts";
import { BASES, BASE_RADIUS, PLAYER_RADIUS, distance, halfOf, rivalOf } from "./field.ts";
import { type Flag, game } from "./game.ts";

type Player = Entity<Flag, "players">;

const COLLISION_PX = 2 * PLAYER_RADIUS;
/** Longer than a collision, so that standing on a flag does not make it safe. */
const GRAB_PX = 32;
const FROZEN_SECONDS = 2;
const START_ROWS = [300, 380, 220, 460];

export const rules = defineRules(game, {
  // Stored with the match and never sent: the pairs that touched last tick. Eight players make 28.
  secret: { touching: t.list(t.string(40), 28) },

  start(_world, ctx) {
    ctx.after(ctx.options.seconds, "whistle");
  },

  join(world, ctx) {
    sendHome(world, world.players.spawn({ team: ctx.team! }, { owner: ctx.seat }));
  },

  // The leaver's player is despawned for us, which also puts back a flag that it carried.
  leave(_world, ctx) {
    ctx.cancel("thaw", { seat: ctx.seat });
  },

  // Every tick, after each seat's `control`.
  step(world, ctx) {
    const touching = touchingPairs([...world.players]);
    for (const { a, b, key } of touching) {
      // Every page gets this event, with the same tick.
      if (!ctx.secret.touching.includes(key)) ctx.emit("collision", { a: a.owner, b: b.owner });
      if (a.team === b.team || a.frozen || b.frozen) continue;
      for (const player of [a, b].filter(isExposed)) tag(world, player, ctx);
    }
    ctx.secret.touching = touching.map(({ key }) => key);

    for (const player of world.players) carry(world, player, ctx);
    if (Math.max(world.score.red, world.score.blue) >= ctx.options.captures) finish(world, ctx);
  },

  timers: {
    thaw(world, { seat }) {
      world.players.of(seat)!.frozen = false;
    },
    whistle: (world, _payload, ctx) => finish(world, ctx),
  },

  // Bots make it two a side, and give up their seats as people arrive.
  bot,
  bots: { fillTo: 4, afterSeconds: 5 },
});

// The same game, run by one player's page. When that player goes, another's page carries on.
export const rulesOnPlayer = defineVariant(rules, { name: "flag-player", topology: "player" });

function touchingPairs(players: Player[]): { a: Player; b: Player; key: string }[] {
  return players.flatMap((a) =>
    players.filter((b) => a.id < b.id && distance(a, b) <= COLLISION_PX).map((b) => ({ a, b, key: `${a.id} ${b.id}` })),
  );
}

function isExposed(player: Player): boolean {
  return player.carrying || halfOf(player) !== player.team;
}

function tag(world: World<Flag>, player: Player, ctx: Context<Flag>): void {
  sendHome(world, player);
  player.carrying = false;
  player.frozen = true;
  ctx.after(FROZEN_SECONDS, "thaw", { seat: player.owner });
  ctx.emit("tagged", { seat: player.owner });
}

function sendHome(world: World<Flag>, player: Player): void {
  const place = [...world.players].filter(({ team }) => team === player.team).indexOf(player);
  player.x = BASES[player.team].x + (player.team === "red" ? 90 : -90);
  player.y = START_ROWS[place % START_ROWS.length]!;
  // Pages draw this move as a jump, however short it is.
  world.players.teleport(player);
}

function carry(world: World<Flag>, player: Player, ctx: Context<Flag>): void {
  const { team, owner: seat } = player;
  const isTaken = [...world.players].some((other) => other.team === team && other.carrying);
  if (!isTaken && distance(player, BASES[rivalOf(team)]) <= GRAB_PX) {
    player.carrying = true;
    ctx.emit("grabbed", { seat });
  } else if (player.carrying && distance(player, BASES[team]) <= BASE_RADIUS) {
    player.carrying = false;
    world.score[team]++;
    ctx.emit("captured", { seat });
  }
}

function finish({ score: { red, blue } }: World<Flag>, ctx: Context<Flag>): void {
  // The result goes to the pages, and in a ranked match to the ratings.
  ctx.end({ winner: red === blue ? null : red > blue ? "red" : "blue", reason: `Red ${red}, blue ${blue}.` });
}
