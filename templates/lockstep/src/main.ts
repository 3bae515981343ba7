import { CENTER, POINTS_TO_WIN, RADIUS, RING_RADIUS } from "./game.ts";
import { colorOf, disc, everyFrame, join, label } from "./page.ts";
import { rules } from "./rules.ts";
import { onStick } from "./stick.ts";

// A lockstep client simulates the game itself, so it joins with the rules.
const match = await join(rules);

// An input is held until it is changed.
onStick((move) => match.setInput({ move }));

everyFrame(match, () => {
  disc(CENTER, CENTER, RING_RADIUS + 4, "#ffd166");
  disc(CENTER, CENTER, RING_RADIUS, "#2b3650");
  for (const { x, y, score, owner } of match.view().wrestlers) {
    const name = owner === match.seat ? "You" : match.roster.find(({ seat }) => seat === owner)?.name;
    disc(x, y, RADIUS, colorOf(owner!));
    label(String(score), x, y + 1, "#0f1420");
    label(name ?? "", x, y - RADIUS - 12);
  }
  return `Push the others out of the ring ${POINTS_TO_WIN} times. Move with WASD or the arrows, or drag.`;
});
