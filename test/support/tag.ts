// A small realtime game that uses most of the engine. Tests vary it through the two functions' arguments.
import { defineGame, defineRules, t } from "edgetick";

export const SPEED = 200;
export const BULLET_SPEED = 300;
const position = () => t.fixed(0, 8192, 1 / 16);

export function tagGame(changes = {}) {
  return defineGame({
    name: "tag",
    seats: { min: 1, max: 8 },
    state: {
      shots: t.int(0, 1e6),
      said: t.list(t.string(80), 2000),
      players: t.table(
        { x: position(), y: position(), aim: t.angle(), mark: t.int(0, 1e6), ammo: t.int(0, 1e6).default(1e6) },
        { predict: "owner" },
      ),
      bullets: t.table({ x: position(), y: position(), age: t.int(0, 99) }, { predict: "owner" }),
    },
    input: { move: t.stick(), aim: t.angle(), mark: t.int(0, 1e6), fire: t.press() },
    commands: { say: { text: t.string(80) } },
    events: { fired: { seat: t.seat() }, heard: { text: t.string(80) } },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      if (!me) return;
      me.x += input.move.x * SPEED * ctx.dt;
      me.y += input.move.y * SPEED * ctx.dt;
      me.aim = input.aim;
      me.mark = input.mark;
      if (!input.fire || me.ammo === 0) return;
      me.ammo--;
      world.shots++;
      world.bullets.spawn({ x: me.x, y: me.y + ctx.random.range(-5, 5) }, { owner: ctx.seat });
      ctx.emit("fired", { seat: ctx.seat });
    },
    move: {
      bullets(bullet, world, ctx) {
        bullet.x += BULLET_SPEED * ctx.dt;
        if (++bullet.age > 45) world.bullets.despawn(bullet);
      },
    },
    ...changes,
  });
}

export function tagRules(gameChanges = {}, changes = {}) {
  return defineRules(tagGame(gameChanges), {
    join(world, ctx) {
      world.players.spawn({ x: 100, y: 100 + 50 * ctx.seat }, { owner: ctx.seat });
    },
    commands: {
      say(world, { text }, ctx) {
        world.said.push(text);
        ctx.emit("heard", { text });
        if (text.startsWith("rude")) return ctx.refuse("Be nice.");
      },
    },
    ...changes,
  });
}

export const RIGHT = { move: { x: 1, y: 0 } };
export const STILL = { move: { x: 0, y: 0 } };

/** A world or a view as plain data, for comparing. */
export const plain = (world) => JSON.parse(JSON.stringify(world));
