import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "./settings.ts";

export interface Bars {
  readonly title: string;
  readonly series: readonly string[];
  /** Each group's name, and a value for each series. */
  readonly groups: readonly (readonly [string, readonly number[]])[];
}

const COLOURS = ["#0b7a5b", "#8a63c9", "#9aa3ad", "#c9b3ec"];
const WIDTH = 760;
const MARGIN = 16;
const BARS_LEFT = 170;
const BARS_WIDTH = 300;
const ROW = 20;
const GROUP_GAP = 12;

/** Draws grouped bars as NAME.svg, on one scale that starts at zero. */
export function plotBars({ images }: Settings, name: string, { title, series, groups }: Bars): void {
  const scale = BARS_WIDTH / Math.max(...groups.flatMap(([, values]) => values));
  const parts = [`<text x="${MARGIN}" y="28" font-size="15" font-weight="600">${title}</text>`];
  let y = 46;
  for (const [group, values] of groups) {
    parts.push(`<text x="${BARS_LEFT - 10}" y="${y + 13}" text-anchor="end" font-weight="600">${group}</text>`);
    values.forEach((value, index) => {
      const width = Math.max(1, Math.round(value * scale));
      const label = `${value.toFixed(value < 100 ? 1 : 0)} <tspan fill="#57606a">${series[index]}</tspan>`;
      parts.push(`<rect x="${BARS_LEFT}" y="${y}" width="${width}" height="${ROW - 3}" fill="${COLOURS[index]}"/>`);
      parts.push(`<text x="${BARS_LEFT + width + 6}" y="${y + 13}">${label}</text>`);
      y += ROW;
    });
    y += GROUP_GAP;
  }
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" viewBox="0 0 ${WIDTH} ${y}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="100%" height="100%" rx="6" fill="#fff"/>`,
    ...parts,
    "</svg>\n",
  ];
  mkdirSync(images, { recursive: true });
  writeFileSync(join(images, `${name}.svg`), svg.join("\n"));
}
