// What the parts of the view share.
import type { ReplayPlayer } from "edgetick";
import type { Match } from "edgetick/client";
import type { Arena } from "./game.ts";

/** The same drawing code serves a live match and a replay. */
export type Source = Pick<ReplayPlayer<Arena>, "roster" | "time" | "on"> | Match<Arena>;
export type Pen = CanvasRenderingContext2D;

/** An event arrives before the view has reached its tick. With this option its listener waits until then. */
export const DRAWN = { when: "drawn" } as const;

export const PICKUP_COLOURS = { health: "#5ee0b0", rail: "#c792ff", spread: "#ffc857" };

/** Steps of the golden angle keep neighbouring seats far apart in hue. */
export function colourOf(seat: number, lightness = 64): string {
  return `hsl(${(190 + seat * 137.5) % 360} 90% ${lightness}%)`;
}

export function nameOf(source: Source, seat: number): string {
  return source.roster.find((player) => player.seat === seat)?.name ?? "Someone";
}

export function circle(pen: Pen, x: number, y: number, radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

/** A line that starts at a point and runs along a heading. */
export function streak(pen: Pen, x: number, y: number, heading: number, length: number, width: number): void {
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + Math.cos(heading) * length, y + Math.sin(heading) * length);
  pen.stroke();
}
