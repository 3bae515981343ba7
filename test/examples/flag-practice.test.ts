import { expect, test } from "vitest";
import { hasChromium } from "../support/browser.ts";
import { eventually, playing, useExamplePages } from "../support/example-pages.ts";

const { open } = useExamplePages();

test.runIf(hasChromium)("practice plays against bots and pauses, with the network off", async () => {
  const page = await open("/");
  const used = [];
  page.on("websocket", (socket) => used.push(socket.url()));
  await page.getByRole("link", { name: "Practise offline" }).click();
  await playing(page);
  await page.context().setOffline(true);
  page.on("request", (request) => used.push(request.url()));
  await eventually(() => page.evaluate("match.roster.map(({ bot }) => bot)")).toEqual([false, true, true, true]);

  const y = () => page.evaluate("match.confirmed.players.of(match.seat).y");
  const startY = await y();
  await page.keyboard.down("ArrowUp");
  await eventually(y).toBeLessThan(startY - 50);
  await page.keyboard.up("ArrowUp");

  await page.getByRole("button", { name: "Pause" }).click();
  const seen = () => page.evaluate("JSON.stringify([match.tick, match.time, [...match.view().players]])");
  const paused = await seen();
  await page.waitForTimeout(500);
  expect(await seen()).toBe(paused);
  await page.keyboard.press("p");
  await eventually(seen).not.toBe(paused);
  expect(await page.evaluate("[navigator.onLine, match.status, match.topology.kind]")).toEqual([
    false,
    "playing",
    "local",
  ]);
  expect(await page.getByRole("link", { name: "Invite" }).count()).toBe(0);
  expect(used).toEqual([]);
});
