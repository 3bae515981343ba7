// Drawing only. A live match and a replay both give it a view.
import type { RosterEntry, View, ViewEntity } from "edgetick";
import { type Surface, fitCanvas } from "../common/canvas.ts";
import { clockText } from "../common/dom.ts";
import { HEIGHT, KINDS, MATCH_SECONDS, type WHOLE_MAP, WIDTH, type game } from "./game.ts";
import { paintTerrain } from "./terrain.ts";

type Field = View<typeof game>;
type Unit = ViewEntity<typeof game, "units">;
type Pen = CanvasRenderingContext2D;

export type Box = typeof WHOLE_MAP;

/** What the player's hand is doing, which is drawn before the server has heard of it. */
export interface Gesture {
  box: Box | null;
  marker: { x: number; y: number; order: string; atMs: number } | null;
}

/** What a match and a replay's player have in common. */
interface Source {
  readonly seat?: number;
  readonly time: number;
  readonly roster: readonly RosterEntry[];
  on(name: "fell", listener: (event: { x: number; y: number }) => void): unknown;
}

const COLOURS = ["#55a9ff", "#ff6270", "#ffc857", "#c58bff"];
const HUD_PIXELS = 40;
const FLIGHT_TICKS = 5;

/** The whole map fits the canvas, on its side if the canvas is upright. */
function mapToCanvas({ clientWidth: width, clientHeight }: HTMLCanvasElement): DOMMatrix {
  const height = clientHeight - HUD_PIXELS;
  const upright = height > width;
  return new DOMMatrix()
    .translate(width / 2, HUD_PIXELS + height / 2)
    .rotate(upright ? 90 : 0)
    .scale(Math.min(Math.max(width, height) / WIDTH, Math.min(width, height) / HEIGHT))
    .translate(-WIDTH / 2, -HEIGHT / 2);
}

export function toMap(canvas: HTMLCanvasElement, x: number, y: number): DOMPoint {
  return mapToCanvas(canvas).inverse().transformPoint({ x, y });
}

/** A soldier is an arrowhead, and an archer a square. One path holds a whole army, since each fill is dear. */
function fillUnits(pen: Pen, units: readonly Unit[], size: number, colour: string): void {
  pen.fillStyle = colour;
  pen.beginPath();
  for (const { kind, x, y, heading } of units) {
    if (kind === "archer") pen.rect(x - size / 2, y - size / 2, size, size);
    if (kind !== "soldier") continue;
    const [dx, dy] = [Math.cos(heading) * size, Math.sin(heading) * size];
    pen.moveTo(x + dx, y + dy);
    pen.lineTo(x - 0.6 * dx - 0.65 * dy, y - 0.6 * dy + 0.65 * dx);
    pen.lineTo(x - 0.6 * dx + 0.65 * dy, y - 0.6 * dy - 0.65 * dx);
  }
  pen.fill();
}

function drawKeep(pen: Pen, { x, y, health, owner }: Unit): void {
  const square = (dx: number, dy: number, half: number, colour: string): void => {
    pen.fillStyle = colour;
    pen.fillRect(x + dx - half, y + dy - half, 2 * half, 2 * half);
  };
  square(0, 0, 20, "#8b919c");
  square(0, 0, 15, "#3b414d");
  for (const dx of [-18, 18]) for (const dy of [-18, 18]) square(dx, dy, 7, "#c3c8d1");
  square(0, 0, 9, COLOURS[owner!]!);
  pen.strokeStyle = COLOURS[owner!]!;
  pen.lineWidth = 4;
  pen.beginPath();
  pen.arc(x, y, KINDS.keep.radius + 2, 0, (2 * Math.PI * health) / KINDS.keep.health);
  pen.stroke();
}

/** A unit that has just begun to reload has just struck, so blows need no events. */
function drawBlows(pen: Pen, view: Field, units: readonly Unit[]): void {
  pen.strokeStyle = "#fff3c4";
  pen.lineWidth = 1.5;
  pen.beginPath();
  for (const { kind, x, y, reload, target } of units) {
    const age = KINDS[kind].reload - reload;
    const victim = reload > 0 && age < FLIGHT_TICKS && view.units.get(target);
    if (!victim) continue;
    const [dx, dy] = [(victim.x - x) / FLIGHT_TICKS, (victim.y - y) / FLIGHT_TICKS];
    pen.moveTo(x + dx * age, y + dy * age);
    pen.lineTo(x + dx * (age + 1), y + dy * (age + 1));
  }
  pen.stroke();
}

/** A ring that grows and fades as `share` goes from 0 to 1. */
function drawRipple(pen: Pen, { x, y }: { x: number; y: number }, share: number, radius: number, colour: string): void {
  if (share >= 1) return;
  pen.globalAlpha = 1 - share;
  pen.strokeStyle = colour;
  pen.lineWidth = radius / 8;
  pen.beginPath();
  pen.arc(x, y, radius * (0.2 + share), 0, 2 * Math.PI);
  pen.stroke();
  pen.globalAlpha = 1;
}

function drawHud({ context: pen, width }: Surface, source: Source, armies: readonly Unit[][]): void {
  const left = Math.max(0, Math.ceil(MATCH_SECONDS - source.time));
  const column = Math.min(200, (width - 70) / source.roster.length);
  pen.font = "600 14px system-ui, sans-serif";
  pen.textAlign = "left";
  source.roster.forEach(({ seat, name }, index) => {
    const army = armies[seat]!;
    const health = army.find(({ kind }) => kind === "keep")?.health ?? 0;
    const x = 12 + index * column;
    pen.fillStyle = "#2e3b55";
    pen.fillRect(x, 27, column - 14, 5);
    pen.fillStyle = COLOURS[seat]!;
    pen.fillRect(x, 27, ((column - 14) * health) / KINDS.keep.health, 5);
    pen.fillText(`${army.length} · ${seat === source.seat ? "You" : name}`, x, 21, column - 14);
  });
  pen.fillStyle = "#e9eef8";
  pen.textAlign = "right";
  pen.fillText(clockText(left), width - 12, 25);
}

export function createView(canvas: HTMLCanvasElement, source: Source): (view: Field, gesture?: Gesture) => void {
  const terrain = paintTerrain();
  let blast = { x: 0, y: 0, atMs: -Infinity };
  source.on("fell", ({ x, y }) => (blast = { x, y, atMs: performance.now() }));

  return (view, { box, marker } = { box: null, marker: null }) => {
    const surface = fitCanvas(canvas);
    const pen = surface.context;
    const nowMs = performance.now();
    const units = [...view.units];
    const armies = COLOURS.map((_, seat) => units.filter(({ owner }) => owner === seat));
    const isChosen = ({ x, y, selected }: Unit): boolean =>
      box ? x >= box.left && x <= box.right && y >= box.top && y <= box.bottom : selected;

    pen.clearRect(0, 0, surface.width, surface.height);
    drawHud(surface, source, armies);
    pen.setTransform(pen.getTransform().multiply(mapToCanvas(canvas)));
    pen.drawImage(terrain, 0, 0);
    fillUnits(pen, armies[source.seat ?? -1]?.filter(isChosen) ?? [], 8.5, "#fff");
    armies.forEach((army, seat) => fillUnits(pen, army, 6, COLOURS[seat]!));
    for (const unit of units) if (unit.kind === "keep") drawKeep(pen, unit);
    drawBlows(pen, view, units);
    drawRipple(pen, blast, (nowMs - blast.atMs) / 1200, 220, "#ffd9a0");
    if (marker)
      drawRipple(pen, marker, (nowMs - marker.atMs) / 600, 40, marker.order === "move" ? "#5ee0b0" : "#ff8a5c");
    if (!box) return;
    const area = [box.left, box.top, box.right - box.left, box.bottom - box.top] as const;
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#5ee0b022", "#5ee0b0", 2];
    pen.fillRect(...area);
    pen.strokeRect(...area);
  };
}
