// Drawing only. The live match and the replay viewer both come through here.
import type { ReplayPlayer, View } from "edgetick";
import { type Surface, fitCanvas } from "../common/canvas.ts";
import { clockText, element, nameTag } from "../common/dom.ts";
import { BASES, HEIGHT, PLAYER_RADIUS, type Point, WIDTH, rivalOf } from "./field.ts";
import type { Flag } from "./game.ts";
import { COLOURS, disc, drawFlag, drawGround, label, ring } from "./shapes.ts";

/** What a match and a replay have in common. */
type Source = Pick<ReplayPlayer<Flag>, "roster" | "options" | "time" | "on"> & { readonly seat?: number };

const RIPPLE_MS = 500;
const NEWS_LINES = 5;
const HELP = `${matchMedia("(pointer: coarse)").matches ? "Drag" : "WASD or arrows"} to move. Bring their flag to your base.`;

/** On a phone held upright, the field is turned a quarter so that it fills the screen. */
const isTurned = (canvas: HTMLCanvasElement): boolean => canvas.clientHeight > canvas.clientWidth * 1.2;

/** The heights of the scoreboard and of the help. A phone on its side has little to spare. */
const marginsOf = ({ height }: Surface): { top: number; bottom: number } =>
  height < 400 ? { top: 32, bottom: 20 } : { top: 56, bottom: 36 };

/** Turns a direction on the screen into one on the field. */
export function toField(canvas: HTMLCanvasElement, { x, y }: Point): Point {
  return isTurned(canvas) ? { x: y, y: -x } : { x, y };
}

export function createView(
  canvas: HTMLCanvasElement,
  source: Source,
): (view: View<Flag>, ghosts?: Iterable<Point>) => void {
  let drawn: View<Flag> | undefined;
  let ripples: (Point & { atMs: number })[] = [];
  const nameOf = (seat: number): string => source.roster.find((entry) => entry.seat === seat)?.name ?? "";

  // Events are for what happens once, such as a flash or a sound. What lasts is in the view.
  source.on("collision", ({ a, b }, { tick }) => {
    announce(nameOf(a), " collided with ", nameOf(b), ` at tick ${tick}`);
    const player = drawn?.players.of(a);
    if (player) ripples.push({ x: player.x, y: player.y, atMs: performance.now() });
  });
  source.on("tagged", ({ seat }) => announce(nameOf(seat), " was tagged"));
  source.on("grabbed", ({ seat }) => announce(nameOf(seat), " has the flag"));
  source.on("captured", ({ seat }) => announce(nameOf(seat), " scores!"));

  return (view, ghosts = []) => {
    const nowMs = performance.now();
    const surface = fitCanvas(canvas);
    const { context, width, height } = surface;
    drawn = view;
    context.clearRect(0, 0, width, height);
    drawScoreboard(surface, view, source.options.seconds - source.time);
    const footer = { x: width / 2, y: height - marginsOf(surface).bottom / 2 };
    if ((source.seat ?? -1) >= 0) label(context, footer, HELP, { colour: "#97a5bf", maxWidth: width - 16 });

    placeField(surface, isTurned(canvas));
    drawGround(context);
    drawPlayers(context, view, source.seat, nameOf);
    for (const ghost of ghosts) ring(context, ghost, PLAYER_RADIUS, "#ffffffb0");
    ripples = ripples.filter(({ atMs }) => nowMs - atMs < RIPPLE_MS);
    for (const ripple of ripples) {
      const age = (nowMs - ripple.atMs) / RIPPLE_MS;
      ring(context, ripple, 14 + 46 * age, `rgb(255 200 87 / ${1 - age})`, 4);
    }
  };
}

function announce(...parts: string[]): void {
  const news = document.querySelector("#news")!;
  news.append(element("p", {}, ...parts.map(nameTag)));
  if (news.children.length > NEWS_LINES) news.firstElementChild!.remove();
}

function placeField(surface: Surface, turned: boolean): void {
  const { context, width, height } = surface;
  const { top, bottom } = marginsOf(surface);
  const room = { width: width - 16, height: height - top - bottom };
  const scale = Math.min(room.width / (turned ? HEIGHT : WIDTH), room.height / (turned ? WIDTH : HEIGHT));
  context.translate(width / 2, top + room.height / 2);
  context.scale(scale, scale);
  if (turned) context.rotate(Math.PI / 2);
  context.translate(-WIDTH / 2, -HEIGHT / 2);
}

function drawScoreboard(surface: Surface, { score }: View<Flag>, secondsLeft: number): void {
  const { context, width } = surface;
  const clock = clockText(Math.max(0, Math.ceil(secondsLeft)));
  const at = (offset: number): Point => ({ x: width / 2 + offset, y: marginsOf(surface).top / 2 + 2 });
  label(context, at(-70), String(score.red), { size: 30, colour: COLOURS.red });
  label(context, at(0), clock, { size: 20 });
  label(context, at(70), String(score.blue), { size: 30, colour: COLOURS.blue });
}

function drawPlayers(
  context: CanvasRenderingContext2D,
  view: View<Flag>,
  mySeat: number | undefined,
  nameOf: (seat: number) => string,
): void {
  const players = [...view.players];
  for (const player of players) {
    context.globalAlpha = player.frozen ? 0.4 : 1;
    disc(context, player, PLAYER_RADIUS + 5, `${COLOURS[player.team]}30`);
    disc(context, player, PLAYER_RADIUS, COLOURS[player.team]);
    if (player.owner === mySeat) ring(context, player, PLAYER_RADIUS, "#fff", 3);
    label(context, player, nameOf(player.owner), { size: 14, below: 27, maxWidth: 140 });
  }
  context.globalAlpha = 1;
  for (const team of ["red", "blue"] as const) {
    const thief = players.find((player) => player.carrying && player.team === rivalOf(team));
    drawFlag(context, thief ?? BASES[team], COLOURS[team]);
  }
}
