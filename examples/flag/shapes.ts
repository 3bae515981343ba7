// Plain canvas drawing, with nothing of edgetick in it.
import { BASES, BASE_RADIUS, HEIGHT, type Point, ROCKS, WIDTH } from "./field.ts";

type Context = CanvasRenderingContext2D;

export const COLOURS = { red: "#ff6270", blue: "#55a9ff" };
const GRID_PX = 40;

export function disc(context: Context, { x, y }: Point, radius: number, colour: string): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = colour;
  context.fill();
}

export function ring(context: Context, { x, y }: Point, radius: number, colour: string, lineWidth = 2): void {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: colour, lineWidth });
  context.stroke();
}

/** Draws at a point, the right way up however the field is turned, and never too small to read. */
function upright(context: Context, { x, y }: Point, draw: () => void): void {
  const { a, b } = context.getTransform();
  const boost = Math.max(1, (0.8 * devicePixelRatio) / Math.hypot(a, b));
  context.save();
  context.translate(x, y);
  context.rotate(-Math.atan2(b, a));
  context.scale(boost, boost);
  draw();
  context.restore();
}

export function label(
  context: Context,
  at: Point,
  text: string,
  { size = 14, colour = "#e9eef8", below = 0, maxWidth = 200 },
): void {
  upright(context, at, () => {
    const font = `600 ${size}px system-ui, sans-serif`;
    Object.assign(context, { font, fillStyle: colour, textAlign: "center", textBaseline: "middle" });
    context.fillText(text, 0, below, maxWidth);
  });
}

export function drawFlag(context: Context, at: Point, colour: string): void {
  upright(context, at, () => {
    const wave = 3 * Math.sin(performance.now() / 160);
    context.fillStyle = colour;
    context.fill(new Path2D(`M1 -36 Q14 ${-35 - wave} 28 ${-26 + wave} Q14 ${-22 - wave} 1 -17 Z`));
    context.fillStyle = "#e9eef8";
    context.fillRect(-1.5, -37, 3, 39);
  });
}

export function drawGround(context: Context): void {
  context.fillStyle = "#261b2b";
  context.fillRect(0, 0, WIDTH / 2, HEIGHT);
  context.fillStyle = "#13233b";
  context.fillRect(WIDTH / 2, 0, WIDTH / 2, HEIGHT);
  context.fillStyle = "#ffffff0a";
  for (let x = GRID_PX; x < WIDTH; x += GRID_PX) context.fillRect(x, 0, 1, HEIGHT);
  for (let y = GRID_PX / 2; y < HEIGHT; y += GRID_PX) context.fillRect(0, y, WIDTH, 1);
  context.fillStyle = "#ffffff40";
  context.fillRect(WIDTH / 2 - 1, 0, 2, HEIGHT);
  Object.assign(context, { strokeStyle: "#3c4c6d", lineWidth: 3 });
  context.strokeRect(0, 0, WIDTH, HEIGHT);

  for (const team of ["red", "blue"] as const) {
    disc(context, BASES[team], BASE_RADIUS, `${COLOURS[team]}28`);
    ring(context, BASES[team], BASE_RADIUS, COLOURS[team]);
  }
  for (const rock of ROCKS) {
    disc(context, { x: rock.x + 3, y: rock.y + 5 }, rock.radius, "#00000050");
    disc(context, rock, rock.radius, "#34425f");
    disc(context, { x: rock.x - 2, y: rock.y - 3 }, rock.radius - 7, "#415275");
  }
}
