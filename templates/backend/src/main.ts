import { LETTERS, LIVES, game } from "./game.ts";
import { canvas, colorOf, disc, everyFrame, join, label, pointOf } from "./page.ts";

const KEY_RADIUS = 36;
const KEYS = LETTERS.map((letter, index) => ({
  letter,
  x: 60 + 80 * (index % 7),
  y: 305 + 80 * Math.floor(index / 7),
}));

const match = await join(game);
let refusal = "";

function guess(letter: string | undefined): void {
  if (!letter || !LETTERS.includes(letter)) return;
  refusal = "";
  // A command runs exactly once, even across a lost connection.
  match.command("guess", { letter }).catch((error: Error) => (refusal = error.message));
}

canvas.onclick = (event) => {
  const point = pointOf(event);
  guess(KEYS.find(({ x, y }) => Math.hypot(x - point.x, y - point.y) < KEY_RADIUS)?.letter);
};
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (!ctrlKey && !metaKey && !altKey) guess(key.toUpperCase());
});
match.onSnapshot(() => (refusal = ""));

everyFrame(match, () => {
  const { shown, tried, lives, players } = match.view();
  for (const [index, { coins, owner }] of [...players].entries()) {
    const x = 300 + 145 * (index - (players.size - 1) / 2);
    const name = owner === match.seat ? "You" : match.roster.find(({ seat }) => seat === owner)?.name;
    label(name ?? "", x, 36, colorOf(owner!), 18);
    label(`Coins: ${coins}`, x, 66, "#ffd166", 22);
  }
  label(Array.from(shown).join(" "), 300, 155, "#e6ebf5", 44);
  for (let life = 0; life < LIVES; life++) {
    disc(300 + 30 * (life - (LIVES - 1) / 2), 228, 10, life < lives ? "#ef476f" : "#0f1420");
  }
  for (const { letter, x, y } of KEYS) {
    const isTried = tried.includes(letter);
    disc(x, y, KEY_RADIUS, !isTried ? "#2b3650" : shown.includes(letter) ? "#0a6b55" : "#0f1420");
    label(letter, x, y + 1, isTried && !shown.includes(letter) ? "#8a94ab" : "#e6ebf5", 28);
  }
  return (
    refusal || `Guess the word together: pick or type a letter. Your saved coins: ${players.of(match.seat)?.coins ?? 0}`
  );
});
