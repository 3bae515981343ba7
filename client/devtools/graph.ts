import { element, reading } from "./elements.ts";

/** Fifteen seconds, at the panel's four samples a second. */
const MAX_SAMPLES = 60;
const WIDTH_PX = 480;
const HEIGHT_PX = 48;

export interface Graph {
  readonly row: HTMLElement;
  add(sample: number, text: string): void;
}

/** Bars of recent samples. The scale follows the largest, but not below `leastTop`, so that noise looks small. */
export function graph(name: string, colour: string, leastTop: number): Graph {
  const { row, value } = reading(name);
  const canvas = element("canvas", { width: WIDTH_PX, height: HEIGHT_PX });
  const context = canvas.getContext("2d")!;
  const samples = Array.from({ length: MAX_SAMPLES }, () => 0);
  const barPx = WIDTH_PX / MAX_SAMPLES;
  context.fillStyle = colour;
  return {
    row: element("div", {}, row, canvas),
    add(sample, text) {
      samples.shift();
      samples.push(sample);
      value.textContent = text;
      const top = Math.max(leastTop, ...samples);
      context.clearRect(0, 0, WIDTH_PX, HEIGHT_PX);
      samples.forEach((each, index) =>
        context.fillRect(index * barPx, HEIGHT_PX, barPx - 2, (-each / top) * HEIGHT_PX),
      );
    },
  };
}
