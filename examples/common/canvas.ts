export interface Surface {
  readonly context: CanvasRenderingContext2D;
  /** In CSS pixels. */
  readonly width: number;
  readonly height: number;
}

/**
 * Gives a canvas one pixel for each of the screen's, and resets its context's transform to CSS pixels.
 * Call it at the start of each frame: it only resizes when the size has changed.
 */
export function fitCanvas(canvas: HTMLCanvasElement): Surface {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [pixelsWide, pixelsHigh] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== pixelsWide || canvas.height !== pixelsHigh)
    [canvas.width, canvas.height] = [pixelsWide, pixelsHigh];
  const context = canvas.getContext("2d")!;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  return { context, width, height };
}

/** Calls `draw` at the screen's rate, whatever the game's tick rate. Returns the function that stops it. */
export function everyFrame(draw: (nowMs: number) => void): () => void {
  let request = requestAnimationFrame(function frame(nowMs) {
    request = requestAnimationFrame(frame);
    draw(nowMs);
  });
  return () => cancelAnimationFrame(request);
}
