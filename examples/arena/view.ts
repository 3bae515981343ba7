// Drawing only. It reads a view, and knows nothing of what was predicted and what was interpolated.
import type { View, ViewEntity } from "edgetick";
import { type Surface, fitCanvas } from "../common/canvas.ts";
import { createEffects } from "./effects.ts";
import { type Arena, FULL_HEALTH, RADIUS } from "./game.ts";
import { createHud } from "./hud.ts";
import { PICKUP_COLOURS, type Pen, type Source, circle, colourOf, nameOf, streak } from "./look.ts";
import { type Point, SIGHT, SIZE, WALLS } from "./map.ts";
import { createSound, muteButton } from "./sound.ts";

const TILE = 100;
const HULL = new Path2D("M24 0 L-14 17 L-7 0 L-14 -17 Z");
const FLAME = new Path2D("M0 6 L-20 0 L0 -6 Z");
const PICKUP_SIGNS = {
  health: new Path2D("M-8 0 H8 M0 -8 V8"),
  rail: new Path2D("M4 -9 L-5 1 H5 L-4 9"),
  spread: new Path2D("M0 8 V-9 M-3 7 L-9 -6 M3 7 L9 -6"),
};

export interface ArenaView {
  readonly draw: (world: View<Arena>) => void;
  readonly remove: () => void;
}

/** With no seat (-1), the camera follows someone else's ship, and a click moves it on to the next. */
export function createView(canvas: HTMLCanvasElement, source: Source, seat: number): ArenaView {
  let clicks = 0;
  const followed = (): number => (seat >= 0 ? seat : (source.roster[clicks % source.roster.length]?.seat ?? -1));
  const effects = createEffects(source, followed);
  const hud = createHud(source, followed);
  const hear = createSound(source);
  hud.root.append(muteButton);
  canvas.onclick = () => clicks++;
  canvas.after(hud.root);

  function draw(world: View<Arena>): void {
    const surface = fitCanvas(canvas);
    const { context: pen, width, height } = surface;
    const camera = world.ships.of(followed()) ?? { x: SIZE / 2, y: SIZE / 2 };
    const pain = effects.pain();
    const shake = (): number => (Math.random() - 0.5) * 10 * pain;
    // Every screen sees equally far along its long side.
    const scale = Math.max(width, height) / 2 / SIGHT;

    pen.fillStyle = "#05070d";
    pen.fillRect(0, 0, width, height);
    pen.save();
    pen.translate(width / 2 + shake(), height / 2 + shake());
    pen.scale(scale, scale);
    pen.translate(-camera.x, -camera.y);
    pen.lineCap = pen.lineJoin = "round";
    pen.textAlign = "center";
    drawMap(pen);
    for (const pickup of world.pickups) drawPickup(pen, pickup);
    for (const bullet of world.bullets) drawBullet(pen, bullet);
    effects.draw(pen);
    for (const ship of world.ships)
      if (ship.health > 0) drawShip(pen, ship, ship.owner === seat ? "" : nameOf(source, ship.owner));
    pen.restore();

    pen.fillStyle = `rgb(255 50 70 / ${0.16 * pain})`;
    if (pain > 0) pen.fillRect(0, 0, width, height);
    drawRadar(surface, world, camera);
    hud.update(world);
    hear(world, camera);
  }

  return { draw, remove: () => hud.root.remove() };
}

function drawMap(pen: Pen): void {
  pen.fillStyle = "#0d1424";
  pen.fillRect(0, 0, SIZE, SIZE);
  pen.fillStyle = "#18233c";
  for (let line = TILE; line < SIZE; line += TILE) {
    pen.fillRect(line - 1, 0, 2, SIZE);
    pen.fillRect(0, line - 1, SIZE, 2);
  }
  pen.strokeStyle = "#18233c";
  pen.lineWidth = 12;
  circle(pen, SIZE / 2, SIZE / 2, 110);
  pen.stroke();

  pen.beginPath();
  for (const { x, y, width, height } of WALLS) pen.roundRect(x, y, width, height, 6);
  pen.strokeStyle = "#4f7dff26";
  pen.stroke();
  pen.fillStyle = "#1c2950";
  pen.fill();
  pen.strokeStyle = "#5b84f5";
  pen.lineWidth = 2;
  pen.stroke();
}

function drawPickup(pen: Pen, { x, y, kind, ready }: ViewEntity<Arena, "pickups">): void {
  pen.save();
  pen.translate(x, y);
  pen.fillStyle = pen.strokeStyle = PICKUP_COLOURS[kind];
  pen.globalAlpha = ready ? 0.16 : 0.05;
  circle(pen, 0, 0, ready ? 25 + 3 * Math.sin(performance.now() / 250) : 17);
  pen.fill();
  pen.globalAlpha = ready ? 1 : 0.15;
  pen.lineWidth = 2;
  circle(pen, 0, 0, 17);
  pen.stroke();
  pen.lineWidth = 3;
  if (ready) pen.stroke(PICKUP_SIGNS[kind]);
  pen.restore();
}

function drawBullet(pen: Pen, { x, y, heading, owner }: ViewEntity<Arena, "bullets">): void {
  pen.strokeStyle = colourOf(owner);
  pen.globalAlpha = 0.3;
  streak(pen, x, y, heading, -30, 10);
  pen.globalAlpha = 1;
  pen.strokeStyle = colourOf(owner, 85);
  streak(pen, x, y, heading, -16, 4);
}

function drawShip(pen: Pen, ship: ViewEntity<Arena, "ships">, name: string): void {
  pen.save();
  pen.translate(ship.x, ship.y);
  pen.fillStyle = pen.strokeStyle = colourOf(ship.owner);
  pen.font = "600 13px system-ui";
  pen.fillText(name, 0, -RADIUS - 20, 140);
  if (ship.health < FULL_HEALTH) pen.fillRect(-20, -RADIUS - 14, (40 * ship.health) / FULL_HEALTH, 4);
  pen.globalAlpha = 0.14;
  circle(pen, 0, 0, RADIUS + 8);
  pen.fill();
  pen.globalAlpha = 1;
  pen.lineWidth = 2;
  pen.strokeStyle = ship.shield > 0 ? "#fff" : PICKUP_COLOURS.spread;
  if (ship.shield > 0 || ship.spread > 0) pen.stroke();

  pen.rotate(ship.aim);
  pen.fill(HULL);
  pen.strokeStyle = colourOf(ship.owner, 88);
  pen.stroke(HULL);
  pen.fillStyle = "#0d1424";
  circle(pen, 4, 0, 4);
  pen.fill();
  pen.translate(-12, 0);
  pen.scale(0.6 + 0.4 * Math.random(), 1);
  pen.fillStyle = "#ffd68a";
  pen.fill(FLAME);
  pen.restore();
}

/** It shows the ships that this page has been sent, which are those in the nine cells around it. */
function drawRadar({ context: pen, width, height }: Surface, world: View<Arena>, camera: Point): void {
  const side = Math.min(150, width / 4, height / 4);
  pen.save();
  pen.translate(12, height - side - 12);
  pen.scale(side / SIZE, side / SIZE);
  pen.fillStyle = "#05070dd9";
  pen.fillRect(0, 0, SIZE, SIZE);
  pen.fillStyle = "#34467a";
  for (const wall of WALLS) pen.fillRect(wall.x, wall.y, wall.width, wall.height);
  for (const ship of world.ships) {
    pen.fillStyle = ship === camera ? "#fff" : colourOf(ship.owner);
    circle(pen, ship.x, ship.y, ship === camera ? 70 : 48);
    if (ship.health > 0) pen.fill();
  }
  pen.restore();
}
