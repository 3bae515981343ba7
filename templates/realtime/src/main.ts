import { COINS_TO_WIN, RADIUS, game } from "./game.ts";
import { colorOf, disc, everyFrame, join, label } from "./page.ts";
import { onStick } from "./stick.ts";

const SPARKLE_MS = 400;

const match = await join(game);

// An input is held until it is changed.
onStick((move) => match.setInput({ move }));

// Events are for moments, such as sounds and effects. What lasts belongs in the state.
const sparkles = new Set<{ x: number; y: number; atMs: number }>();
match.on("collected", ({ x, y }) => {
  const sparkle = { x, y, atMs: performance.now() };
  sparkles.add(sparkle);
  setTimeout(() => sparkles.delete(sparkle), SPARKLE_MS);
});

everyFrame(match, () => {
  const view = match.view();
  for (const { x, y, atMs } of sparkles) {
    const age = (performance.now() - atMs) / SPARKLE_MS;
    disc(x, y, 10 + 30 * age, `rgb(255 209 102 / ${0.5 * (1 - age)})`);
  }
  for (const coin of view.coins) disc(coin.x, coin.y, 9, "#ffd166");
  for (const { x, y, score, owner } of view.players) {
    const name = owner === match.seat ? "You" : match.roster.find(({ seat }) => seat === owner)?.name;
    disc(x, y, RADIUS, colorOf(owner));
    label(String(score), x, y + 1, "#0f1420");
    label(name ?? "", x, y - RADIUS - 12);
  }
  return `Collect ${COINS_TO_WIN} coins. Move with WASD or the arrows, or drag.`;
});
