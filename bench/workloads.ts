// Motion to send, independent of any codec.

export type Range = readonly [min: number, max: number, step: number];
export type Fields = Readonly<Record<string, Range>>;
export type Values = Readonly<Record<string, number>>;

export interface Workload {
  readonly tickRate: number;
  readonly fields: Fields;
  /** `frames[tick][entity]` has the fields' values, already on their steps. */
  readonly frames: readonly (readonly Values[])[];
}

const WORLD = 2048;
const POSITION: Range = [0, WORLD, 1 / 16];
const PLACE = { x: POSITION, y: POSITION };
const TURN = 2 * Math.PI;

export function seeded(seed: number): () => number {
  return () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return seed / 2 ** 32;
  };
}

function snap(value: number, [min, max, step]: Range): number {
  return Math.round(Math.min(max, Math.max(min, value)) / step) * step + 0;
}

function snapAll(entity: Values, fields: Fields): Values {
  return Object.fromEntries(Object.entries(fields).map(([name, range]) => [name, snap(entity[name]!, range)]));
}

/** Runs `step` on every entity for `ticks` ticks and records what it leaves. */
function record<Entity extends Values>(
  fields: Fields,
  entities: Entity[],
  ticks: number,
  step: (entity: Entity, tick: number, index: number) => void,
): Workload {
  const frames = Array.from({ length: ticks }, (_, tick) =>
    entities.map((entity, index) => {
      step(entity, tick, index);
      const frame = snapAll(entity, fields);
      Object.assign(entity, frame);
      return frame;
    }),
  );
  return { tickRate: 30, fields, frames };
}

function spread<Extra>(count: number, random: () => number, extra: Extra): ({ x: number; y: number } & Extra)[] {
  return Array.from({ length: count }, () => ({ x: random() * WORLD, y: random() * WORLD, ...extra }));
}

function advance(entity: { x: number; y: number }, heading: number, distance: number): void {
  entity.x += Math.cos(heading) * distance;
  entity.y += Math.sin(heading) * distance;
}

/** 16 players who accelerate in eight directions, aim with an unsteady hand and take hits. */
export function arena(seed = 1, count = 16): Workload {
  const random = seeded(seed);
  const velocity: Range = [-200, 200, 1 / 16];
  const fields: Fields = {
    ...PLACE,
    vx: velocity,
    vy: velocity,
    aim: [0, 1023, 1],
    hp: [0, 100, 1],
    score: [0, 255, 1],
  };
  const players = spread(count, random, { vx: 0, vy: 0, aim: 0, hp: 100, score: 0, until: 0, heading: 0, swing: 0 });
  return record(fields, players, 1800, (player, tick) => {
    if (tick >= player.until) {
      player.until = tick + 15 + random() * 15;
      player.heading = (Math.floor(random() * 8) * TURN) / 8;
      player.swing = (random() - 0.5) * 32;
    }
    player.vx += (Math.cos(player.heading) * 200 - player.vx) / 4;
    player.vy += (Math.sin(player.heading) * 200 - player.vy) / 4;
    player.x += player.vx / 30;
    player.y += player.vy / 30;
    player.aim = (Math.round(player.aim + player.swing + (random() - 0.5) * 3) + 1024) % 1024;
    if (random() < 0.01) player.hp -= 10;
    if (player.hp === 0) Object.assign(player, { hp: 100, score: player.score + 1 });
  });
}

/** 1,000 entities; about a tenth are walking at any time, for 0.5 to 1.5 s at a stretch. */
export function crowd(seed = 2, { count = 1000, ticks = 600, walking = 0.1 } = {}): Workload {
  const random = seeded(seed);
  return record(PLACE, spread(count, random, { until: 0, speed: 0, heading: 0 }), ticks, (walker, tick) => {
    if (tick >= walker.until) {
      walker.until = tick + 15 + random() * 30;
      walker.speed = random() < walking ? 4 : 0;
      walker.heading = random() * TURN;
    }
    advance(walker, walker.heading, walker.speed);
  });
}

/** 1,000 entities; each tick a fresh tenth hop in a random direction, so extrapolation only hurts. */
export function scatter(seed = 3): Workload {
  const random = seeded(seed);
  return record(PLACE, spread(1000, random, {}), 600, (hopper) => {
    if (random() < 0.1) advance(hopper, random() * TURN, 4);
  });
}

/** Tracked footballers and the ball, in centimetres. The columns are player, frame, and x and y in percent of the pitch. */
export function football(csv: string): Workload {
  const fields: Fields = { x: [-1000, 11500, 1], y: [-1000, 7800, 1] };
  const frames: Values[][] = [];
  for (const line of csv.trim().split("\n").slice(1)) {
    const [, tick, x, y] = line.split(",").map(Number);
    (frames[tick!] ??= []).push(snapAll({ x: x! * 105, y: y! * 68 }, fields));
  }
  return { tickRate: 20, fields, frames };
}

/** 32 runners on gentle curves, seen by a tracker that errs by up to a quarter of a unit each way. */
export function noisy(seed = 4): Workload {
  const random = seeded(seed);
  const runners = spread(32, random, { heading: 0, speed: 0, bend: 0, errorX: 0, errorY: 0 });
  return record(PLACE, runners, 600, (runner, tick) => {
    if (tick === 0) runner.heading = random() * TURN;
    if (tick % 60 === 0) Object.assign(runner, { speed: random() * 3, bend: (random() - 0.5) * 0.06 });
    advance(runner, (runner.heading += runner.bend), runner.speed);
    const [errorX, errorY] = [(random() - 0.5) / 2, (random() - 0.5) / 2];
    runner.x += errorX - runner.errorX;
    runner.y += errorY - runner.errorY;
    Object.assign(runner, { errorX, errorY });
  });
}

/** 200 entities in one table: every other one flies straight for a second or two, and the rest hop now and then. */
export function mixed(seed = 5): Workload {
  const random = seeded(seed);
  return record(PLACE, spread(200, random, { until: 0, heading: 0 }), 600, (entity, tick, index) => {
    if (index % 2 === 1) return random() < 0.2 ? advance(entity, random() * TURN, 32) : undefined;
    if (tick >= entity.until) Object.assign(entity, { until: tick + 30 + random() * 30, heading: random() * TURN });
    advance(entity, entity.heading, 6);
  });
}

/** 64 balls that fall and bounce, so their speed changes every tick. */
export function bounce(seed = 6): Workload {
  const random = seeded(seed);
  const balls = spread(64, random, { vx: 0, vy: 0 });
  return record(PLACE, balls, 600, (ball, tick) => {
    if (tick === 0) ball.vx = (random() - 0.5) * 20;
    ball.vy -= 1.1;
    if (ball.y + ball.vy < 0) ball.vy = -ball.vy;
    if (ball.x + ball.vx < 0 || ball.x + ball.vx > WORLD) ball.vx = -ball.vx;
    ball.x += ball.vx;
    ball.y += ball.vy;
  });
}

/** Every `every`th frame, as a lower send rate would carry. */
export function thinned({ tickRate, fields, frames }: Workload, every: number): Workload {
  return { tickRate: tickRate / every, fields, frames: frames.filter((_, tick) => tick % every === 0) };
}
