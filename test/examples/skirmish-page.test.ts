import { createClient } from "edgetick/client";
import { expect, onTestFinished, test } from "vitest";
import { rules } from "../../examples/skirmish/rules.ts";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { startExampleServer } from "../support/example-server.ts";

const PATIENCE = { timeout: 20_000 };

test.runIf(hasChromium)("skirmish is played by mouse and touch from a Web Worker, to a win and a replay", async () => {
  const [server, browser] = await Promise.all([startExampleServer(), launchBrowser()]);
  onTestFinished(() => Promise.all([browser.close(), server.close()]));
  const scriptOf = async (name) => (await fetch(`${server.url}/skirmish/${name}`)).text();
  expect(await scriptOf("skirmish.worker.js")).toContain("Select some units first.");
  expect(await scriptOf("main.js")).not.toContain("Select some units first.");

  const page = await browser.newPage({ viewport: { width: 800, height: 636 }, hasTouch: true });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  const reaches = (status) => page.waitForFunction((wanted) => window.match?.status === wanted, status);
  const rival = await createClient(server.url).create(rules, { options: { units: 40 } });
  onTestFinished(() => rival.leave());
  rival.onDesync((desync) => errors.push(desync));
  await page.goto(`${server.url}/skirmish/?code=${rival.code}`);
  await page.getByRole("button", { name: "Join" }).click();
  await reaches("waiting");
  await rival.start();
  await reaches("playing");
  expect(page.workers()).toHaveLength(1);

  // At this size the map is drawn at half scale, 88 pixels down.
  const ordered = (kind) => [...rival.confirmed.units].filter(({ owner, order }) => owner === 1 && order === kind);
  await page.mouse.move(666, 380);
  await page.mouse.down();
  await page.mouse.move(790, 540, { steps: 2 });
  await page.mouse.up();
  await page.mouse.click(100, 550);
  await expect.poll(() => ordered("attack").length, PATIENCE).toBeGreaterThan(5);
  expect(ordered("attack").length).toBeLessThan(14);
  for (const { goalX, goalY } of ordered("attack")) expect(Math.hypot(goalX - 200, goalY - 924)).toBeLessThan(60);

  // A reloaded page is the same player, though its socket is the worker's.
  await page.reload();
  await reaches("playing");
  for (const name of ["All", "Move"]) await page.getByRole("button", { name, exact: true }).tap();
  await page.touchscreen.tap(700, 120);
  await expect.poll(() => ordered("move").length, PATIENCE).toBe(19);

  rival.leave();
  await reaches("ended");
  await page.getByRole("button", { name: "Rematch" }).click();
  await reaches("waiting");
  expect(page.url()).not.toContain(rival.code);

  await page.goto(`${server.url}/skirmish/replay.html?code=${rival.code}`);
  const position = page.getByLabel("Position");
  await expect.poll(async () => Number(await position.inputValue()), PATIENCE).toBeGreaterThan(5);
  expect(errors).toEqual([]);
});
