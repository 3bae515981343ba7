// What every server under test, and its clients, agree on.
export const TICK_RATE = 30;
export const PLAYERS = 16;
export const SPEED = 200;
export const WORLD = 2048;

export interface Steering {
  readonly move: { readonly x: number; readonly y: number };
  readonly aim: number;
}

export function randomSteering(random: () => number): Steering {
  const heading = random() * 2 * Math.PI;
  return { move: { x: Math.cos(heading), y: Math.sin(heading) }, aim: (random() * 2 - 1) * Math.PI };
}
