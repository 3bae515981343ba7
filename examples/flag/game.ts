// What the server and the page both know: the shape of the world, and how input moves a player.
import { defineGame, t } from "edgetick";
import { HEIGHT, PLAYER_RADIUS, ROCKS, WIDTH, distance } from "./field.ts";

/** Pixels a second. */
export const SPEED = 200;

export const game = defineGame({
  name: "flag",
  tickRate: 30,
  seats: { min: 1, max: 8 },
  teams: ["red", "blue"],
  // Whoever creates a match may choose these.
  options: { captures: t.int(1, 9).default(3), seconds: t.int(1, 900).default(180) },

  state: {
    score: { red: t.int(0, 99), blue: t.int(0, 99) },
    players: t.table(
      {
        // At the end of each tick a number is rounded to its step and clamped, so these limits are the walls too.
        x: t.fixed(PLAYER_RADIUS, WIDTH - PLAYER_RADIUS, 1 / 16),
        y: t.fixed(PLAYER_RADIUS, HEIGHT - PLAYER_RADIUS, 1 / 16),
        team: t.enum(["red", "blue"]),
        carrying: t.bool(),
        frozen: t.bool(),
      },
      // Each page predicts its own player, and interpolates the others.
      { predict: "owner" },
    ),
  },

  // A page sends where it wants to go, never where it is. A stick is at most 1 long, whatever is sent.
  input: { move: t.stick() },
  events: {
    collision: { a: t.seat(), b: t.seat() },
    tagged: { seat: t.seat() },
    grabbed: { seat: t.seat() },
    captured: { seat: t.seat() },
  },
  timers: { thaw: { seat: t.seat() }, whistle: {} },

  // This runs on the server, and at once on the player's own page, so a key never waits for the network.
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    if (!me || me.frozen) return;
    me.x += input.move.x * SPEED * ctx.dt;
    me.y += input.move.y * SPEED * ctx.dt;
    for (const rock of ROCKS) {
      const push = (rock.radius + PLAYER_RADIUS) / distance(me, rock);
      if (push <= 1) continue;
      me.x = rock.x + (me.x - rock.x) * push;
      me.y = rock.y + (me.y - rock.y) * push;
    }
  },
});

export type Flag = typeof game;
