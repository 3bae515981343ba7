import { HEIGHT, LAKES, WIDTH } from "./game.ts";

/** Paints the ground once, on a canvas of its own. It is only a picture, so it may use any maths it likes. */
export function paintTerrain(): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  const context = canvas.getContext("2d")!;
  const scatter = (index: number): number => Math.abs(Math.sin(index * 12.9898) * 43_758.5453) % 1;
  function disc(x: number, y: number, radius: number, colour: string): void {
    context.fillStyle = colour;
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }

  context.fillStyle = "#22382a";
  context.fillRect(0, 0, WIDTH, HEIGHT);
  for (let index = 0; index < 500; index++) {
    const [x, y] = [scatter(index + 0.1) * WIDTH, scatter(index + 0.2) * HEIGHT];
    disc(x, y, 20 + 70 * scatter(index + 0.3), index % 2 ? "#4d7a3f0d" : "#0a1a140f");
  }
  context.strokeStyle = "#8a774a26";
  context.lineWidth = 30;
  context.beginPath();
  context.roundRect(270, 260, WIDTH - 540, HEIGHT - 520, 40);
  context.stroke();
  context.fillStyle = "#7fb06940";
  for (let index = 0; index < 900; index++) {
    const [x, y] = [scatter(index + 0.4) * WIDTH, scatter(index + 0.5) * HEIGHT];
    context.fillRect(x, y, 1.5, 5);
    context.fillRect(x + 3, y + 2, 1.5, 3);
  }
  for (const { x, y, radius } of LAKES) {
    disc(x, y, radius + 5, "#7d7450");
    disc(x, y, radius - 2, "#2b6480");
    disc(x, y, radius * 0.8, "#245672");
    disc(x, y, radius * 0.5, "#1f4b66");
  }
  return canvas;
}
