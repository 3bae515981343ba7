// In lockstep these rules run on the server and on every client, and must give the same world on all of them.
import { type Context, type World, defineRules, defineVariant, math } from "edgetick";
import { SPACING, battle, distance } from "./battle.ts";
import { HEIGHT, KINDS, MATCH_SECONDS, type Unit, WHOLE_MAP, WIDTH, game } from "./game.ts";

type Field = World<typeof game>;

const HOMES = [
  { x: 270, y: 260 },
  { x: WIDTH - 270, y: HEIGHT - 260 },
  { x: WIDTH - 270, y: 260 },
  { x: 270, y: HEIGHT - 260 },
];
const REINFORCE_SECONDS = 2;
/** Turning by this between units spreads them as evenly as a sunflower's seeds. */
const GOLDEN_ANGLE = 2.399963;

const keepsOf = (world: Field): Unit[] => [...world.units].filter(({ kind }) => kind === "keep");
const armyOf = (world: Field, seat: number | null): Unit[] => [...world.units].filter(({ owner }) => owner === seat);
/** The radius of the disc that holds this many units. */
const roomFor = (count: number): number => 0.58 * SPACING * math.sqrt(count);

/** Spawns units around a keep, with archers in the middle. */
function muster(world: Field, keep: Unit, count: number): void {
  for (let index = 0; index < count; index++) {
    const kind = index < count / 3 ? "archer" : "soldier";
    const [heading, radius] = [index * GOLDEN_ANGLE, roomFor(index + 50)];
    const place = { x: keep.x + math.cos(heading) * radius, y: keep.y + math.sin(heading) * radius };
    world.units.spawn({ kind, ...place, heading, health: KINDS[kind].health }, { owner: keep.owner });
  }
}

/** Those still standing rank by their keep's health, and the fallen by how long they lasted. */
function finish(world: Field, ctx: Context<typeof game>, reason: string): void {
  const keeps = keepsOf(world);
  const ranks: Record<number, number> = {};
  for (const { owner, health } of keeps) ranks[owner!] = 1 + keeps.filter((other) => other.health > health).length;
  world.fallen.forEach((seat, index) => (ranks[seat] = keeps.length + world.fallen.length - index));
  ctx.end({ ranks, reason });
}

export const rules = defineRules(game, {
  // Nothing here calls ctx.rewind, so a client that joins needs no past frames.
  maxRewindMs: 0,

  start(world, ctx) {
    ctx.roster.forEach(({ seat }, index) => {
      const keep = world.units.spawn({ kind: "keep", ...HOMES[index]!, health: KINDS.keep.health }, { owner: seat });
      muster(world, keep, Math.floor(ctx.options.units / ctx.roster.length) - 1);
    });
    ctx.after(REINFORCE_SECONDS, "reinforce");
    ctx.after(MATCH_SECONDS, "timeUp");
  },

  step(world, ctx) {
    battle(world, ctx.tick);
    for (const unit of world.units) {
      if (unit.health > 0) continue;
      world.units.despawn(unit);
      if (unit.kind !== "keep") continue;
      for (const survivor of armyOf(world, unit.owner)) world.units.despawn(survivor);
      world.fallen.push(unit.owner!);
      ctx.emit("fell", { seat: unit.owner!, x: unit.x, y: unit.y });
    }
    if (keepsOf(world).length < 2)
      finish(world, ctx, ctx.roster.length < 2 ? "Everyone else has left." : "The last keep stands.");
  },

  commands: {
    select(world, { left, top, right, bottom }, ctx) {
      for (const unit of armyOf(world, ctx.seat))
        unit.selected = unit.kind !== "keep" && unit.x >= left && unit.x <= right && unit.y >= top && unit.y <= bottom;
    },
    order(world, { order, x, y }, ctx) {
      const group = armyOf(world, ctx.seat).filter(({ selected }) => selected);
      if (group.length === 0) return ctx.refuse("Select some units first.");
      const mean = (of: (unit: Unit) => number): number => group.reduce((sum, one) => sum + of(one), 0) / group.length;
      const middle = { x: mean((unit) => unit.x), y: mean((unit) => unit.y) };
      // The group keeps its shape, and closes up if it is scattered.
      const scale = Math.min(1, (0.7 * roomFor(group.length)) / (1 + mean((unit) => distance(unit, middle))));
      for (const unit of group) {
        unit.order = order;
        unit.goalX = x + (unit.x - middle.x) * scale;
        unit.goalY = y + (unit.y - middle.y) * scale;
      }
    },
  },

  timers: {
    reinforce(world, _, ctx) {
      const keeps = keepsOf(world);
      const share = Math.floor(ctx.options.units / keeps.length);
      for (const keep of keeps)
        muster(world, keep, Math.min(Math.ceil(share / 100), share - armyOf(world, keep.owner).length));
      ctx.after(REINFORCE_SECONDS, "reinforce");
    },
    timeUp(world, _, ctx) {
      finish(world, ctx, "Time ran out, and the soundest keep wins.");
    },
  },

  // A bot runs on the server alone. Its commands are recorded, and reach the clients as a player's do.
  bot(world, ctx) {
    const beat = (ctx.tick + 7 * ctx.seat) % 120;
    if (beat === 80) ctx.command("select", WHOLE_MAP);
    if (beat !== 81) return;
    const keeps = [...world.units].filter(({ kind }) => kind === "keep");
    const home = keeps.find(({ owner }) => owner === ctx.seat);
    if (!home) return;
    const [prey] = keeps.filter((keep) => keep !== home).sort((a, b) => distance(a, home) - distance(b, home));
    if (!prey) return;
    const { x, y } = home.health < prey.health / 2 ? home : prey;
    ctx.command("order", { order: "attack", x: x + ctx.random.int(-40, 40), y: y + ctx.random.int(-40, 40) });
  },
});

// The same game, with orders going straight from page to page.
export const rulesAsMesh = defineVariant(rules, { name: "skirmish-mesh", topology: "mesh" });
