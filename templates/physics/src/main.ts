import { BALL_RADIUS, GOALS_TO_WIN, GOAL_WIDTH, PLAYER_RADIUS, WALL, game } from "./game.ts";
import { colorOf, disc, everyFrame, join, label, pen } from "./page.ts";
import { onStick } from "./stick.ts";

/** The canvas's units in a metre. */
const SCALE = 300 / WALL;
const COLORS = { red: colorOf(0), green: colorOf(1) };

const match = await join(game);

// An input is held until it is changed.
onStick((move) => match.setInput({ move }));

everyFrame(match, () => {
  const { players, balls, score } = match.view();
  pen.translate(300, 300);
  disc(0, 0, 90, "#202a41");
  for (const [index, team] of game.teams.entries()) {
    const side = 2 * index - 1;
    pen.fillStyle = COLORS[team];
    pen.fillRect((side * WALL - 0.5) * SCALE, (-GOAL_WIDTH / 2) * SCALE, SCALE, GOAL_WIDTH * SCALE);
    label(String(score[team]), 40 * side, -255, COLORS[team], 48);
  }
  for (const { position, owner } of players) {
    const player = match.roster.find(({ seat }) => seat === owner);
    const [x, y] = [position.x * SCALE, position.y * SCALE];
    disc(x, y, PLAYER_RADIUS * SCALE, COLORS[player?.team ?? "red"]);
    label(owner === match.seat ? "You" : (player?.name ?? ""), x, y - PLAYER_RADIUS * SCALE - 12);
  }
  for (const { position, rotation } of balls) {
    const [x, y] = [position.x * SCALE, position.y * SCALE];
    disc(x, y, BALL_RADIUS * SCALE, "#e6ebf5");
    disc(x + 10 * Math.cos(rotation), y + 10 * Math.sin(rotation), 5, "#0f1420");
  }
  return `Push the ball into the other team's goal ${GOALS_TO_WIN} times. Move with WASD or the arrows, or drag.`;
});
