import { type Entity, defineGame, t } from "edgetick";

export const WIDTH = 1600;
export const HEIGHT = 1000;
export const MATCH_SECONDS = 300;

/** Lengths are in pixels of the map, and times in ticks. */
export const KINDS = {
  soldier: { radius: 5, speed: 2.6, reach: 8, damage: 9, reload: 14, health: 70 },
  archer: { radius: 5, speed: 2.3, reach: 75, damage: 6, reload: 24, health: 35 },
  keep: { radius: 36, speed: 0, reach: 60, damage: 25, reload: 5, health: 4000 },
};

/** Nothing can walk through these, but arrows fly over them. */
export const LAKES = [
  { x: 800, y: 500, radius: 90 },
  { x: 800, y: 130, radius: 60 },
  { x: 800, y: 870, radius: 60 },
];

const x = t.int(0, WIDTH);
const y = t.int(0, HEIGHT);

export const game = defineGame({
  name: "skirmish",
  // Only orders cross the wire, and every client simulates every unit. Try "realtime": nothing else needs to change.
  mode: "lockstep",
  tickRate: 20,
  seats: { min: 2, max: 4, start: "host", dropIn: false },
  options: { units: t.int(8, 4000).default(2000) },
  state: {
    /** The seats that have lost their keep, in the order that they did. */
    fallen: t.list(t.seat(), 4),
    units: t.table({
      kind: t.enum(["soldier", "archer", "keep"]),
      x: t.fixed(0, WIDTH, 1 / 8),
      y: t.fixed(0, HEIGHT, 1 / 8),
      heading: t.angle(),
      health: t.int(0, KINDS.keep.health),
      reload: t.int(0, 99),
      // The selection is part of the world, so an order to a thousand units is as small as an order to one.
      selected: t.bool(),
      order: t.enum(["hold", "move", "attack"]),
      goalX: x,
      goalY: y,
      target: t.ref(),
    }),
  },
  commands: {
    select: { left: x, top: y, right: x, bottom: y },
    /** "move" ignores enemies on the way, and "attack" fights them. */
    order: { order: t.enum(["move", "attack"]), x, y },
  },
  events: { fell: { seat: t.seat(), x, y } },
  timers: { reinforce: {}, timeUp: {} },
});

export type Unit = Entity<typeof game, "units">;

export const WHOLE_MAP = { left: 0, top: 0, right: WIDTH, bottom: HEIGHT };
