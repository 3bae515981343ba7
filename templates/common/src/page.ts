// What any game's page needs: a match, a status line and a canvas.
import type { Definition, Game, Rules } from "edgetick";
import { type Match, createClient } from "edgetick/client";
import { showEdits } from "./edits.ts";

/** The canvas is this many units wide and high, whatever its size on the screen. */
const SIZE = 600;
const RETRY_MS = 2000;
const COLORS = ["#ef476f", "#06d6a0", "#4cc9f0", "#f78c6b", "#b388ff", "#f15bb5", "#9ef01a", "#e6ebf5"];

const client = createClient(location.origin, { identity: "auto" });

export const canvas = document.querySelector("canvas")!;
export const pen = canvas.getContext("2d")!;
const status = document.querySelector("#status")!;
const again = document.querySelector("button")!;
again.onclick = () => location.reload();

/** Takes a seat in an open match, or in a new one. A reload returns to the same seat, and so does a reopened tab. */
export async function join<G extends Game | Rules>(definition: G): Promise<Match<G>> {
  try {
    const match = await client.quickPlay(definition);
    // After a deploy that changes the game, this page is out of date.
    match.onStatus(() => match.error?.code === "update_needed" && location.reload());
    // `import.meta.hot` exists only under `npm start`.
    if (import.meta.hot) showEdits(match.code, definition);
    return match;
  } catch (error) {
    status.textContent = (error as Error).message;
    again.hidden = false;
    if (!import.meta.hot) throw error;
    // The page can reload before the Worker has the same edit, or while the Worker has an error that you are mending.
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return join(definition);
  }
}

/** Calls `draw` for every frame of the display. While the match is in play, what it returns is the status line. */
export function everyFrame<G extends Definition>(match: Match<G>, draw: () => string): void {
  const pixels = Math.round(canvas.clientWidth * devicePixelRatio);
  if (canvas.width !== pixels || canvas.height !== pixels) canvas.width = canvas.height = pixels;
  pen.reset();
  pen.scale(pixels / SIZE, pixels / SIZE);
  const hint = draw();
  const text = describe(match) ?? hint;
  if (status.textContent !== text) status.textContent = text;
  again.hidden = match.status !== "ended" && match.status !== "closed";
  requestAnimationFrame(() => everyFrame(match, draw));
}

function describe<G extends Definition>({ status, result, error, seat }: Match<G>): string | undefined {
  if (status === "waiting") return "Waiting for a second player. Open another tab, or a bot will join.";
  if (status === "reconnecting") return "Lost the server. Reconnecting…";
  if (status === "closed") return error?.message ?? "You left.";
  if (!result) return undefined;
  const winners = result.ranks.filter(({ rank }) => rank === 1);
  if (result.reason && winners.length === result.ranks.length) return result.reason;
  if (winners.length > 1 && winners.length < result.ranks.length) {
    return winners.some((winner) => winner.seat === seat) ? "Your team wins!" : "Your team lost.";
  }
  if (winners.length !== 1) return result.reason || "The match is over.";
  const verdict = winners[0]!.seat === seat ? "You win!" : `${winners[0]!.name} wins.`;
  return result.reason ? `${result.reason} ${verdict}` : verdict;
}

/** Where a pointer is, in the canvas's units. */
export function pointOf(event: MouseEvent): { x: number; y: number } {
  return { x: (event.offsetX * SIZE) / canvas.clientWidth, y: (event.offsetY * SIZE) / canvas.clientHeight };
}

export function colorOf(seat: number): string {
  return COLORS[seat % COLORS.length]!;
}

export function disc(x: number, y: number, radius: number, color: string): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = color;
  pen.fill();
}

export function label(text: string, x: number, y: number, color = "#e6ebf5", size = 16): void {
  pen.font = `bold ${size}px system-ui`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.fillStyle = color;
  pen.fillText(text, x, y);
}
