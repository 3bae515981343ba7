import { expect } from "vitest";
import { createClient } from "../../client/index.ts";
import { walk } from "./games.ts";
import { eventually } from "./hosted.ts";

/** Two real clients walk towards each other, and both must hear of one collision, at one tick. */
export async function expectSharedCollision(url: string) {
  const ada = await createClient(url).create(walk.game);
  const bo = await createClient(url).join(walk.game, ada.code);
  const heard = [ada, bo].map((match) => {
    const events: unknown[] = [];
    match.on("collision", (event, { tick }) => events.push({ ...event, tick }));
    return events;
  });
  ada.setInput({ move: { x: 1, y: 0 } });
  bo.setInput({ move: { x: -1, y: 0 } });
  try {
    await eventually(() => expect(heard.map((events) => events.length)).toEqual([1, 1]));
    expect(heard[0]).toEqual([{ a: 0, b: 1, tick: expect.any(Number) }]);
    expect(heard[1]).toEqual(heard[0]);
  } finally {
    ada.leave();
    bo.leave();
  }
}
