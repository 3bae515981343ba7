import { element, reading } from "./elements.ts";

/** Fifteen seconds, at the panel's four samples a second. */
const MAX_SAMPLES = 60;
const WIDTH_PX = 480;
const HEIGHT_PX = 48;
const GAP_COLOUR = "#ff6b6b55";

export interface Graph {
  readonly row: HTMLElement;
  /** A sample of null is a gap: there was nothing to measure. */
  add(sample: number | null, text: string): void;
}

/** Bars of recent samples. The scale follows the largest, but not below `leastTop`, so that noise looks small. */
export function graph(name: string, colour: string, leastTop: number): Graph {
  const { row, value } = reading(name);
  const canvas = element("canvas", { width: WIDTH_PX, height: HEIGHT_PX });
  const context = canvas.getContext("2d")!;
  const samples: (number | null)[] = Array.from({ length: MAX_SAMPLES }, () => 0);
  const barPx = WIDTH_PX / MAX_SAMPLES;
  return {
    row: element("div", {}, row, canvas),
    add(sample, text) {
      samples.shift();
      samples.push(sample);
      value.textContent = text;
      const top = Math.max(leastTop, ...samples.map((each) => each ?? 0));
      context.clearRect(0, 0, WIDTH_PX, HEIGHT_PX);
      samples.forEach((each, index) => {
        context.fillStyle = each === null ? GAP_COLOUR : colour;
        if (each === null) context.fillRect(index * barPx, 0, barPx, HEIGHT_PX);
        else context.fillRect(index * barPx, HEIGHT_PX, barPx - 2, (-each / top) * HEIGHT_PX);
      });
    },
  };
}
