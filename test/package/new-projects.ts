// Each template, from the installed package: its own checks, its build, and two tabs playing under `npm start`.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { TEMPLATES } from "../../src/cli/init/templates.ts";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { PATIENTLY, edit, home, newProject, sh, start } from "./installation.ts";

let browser: Browser;

/** The script's value in the page, or "loading" while the page is not ready. */
const read = (page: Page, script: string) => page.evaluate(script).catch(() => "loading");
const until = (page: Page, script: string) => expect.poll(() => read(page, script), PATIENTLY);
const STATUS = `document.querySelector("#status").textContent`;
const NOTE = "document.body.innerText";
const SEAT = `match.status === "playing" && match.code + " " + match.seat`;

/** Starts a template, and opens two tabs of one browser, in whose pages `match` is a global. */
async function twoTabs(template: string) {
  const project = join(home, template);
  edit(project, "src/main.ts", "everyFrame(match", "Object.assign(globalThis, { match });\neveryFrame(match");
  // On a busy machine, a bot would take the second seat, or play for a tab that is reloading.
  if (template !== "backend") edit(project, "src/rules.ts", "afterSeconds: 3", "afterSeconds: 600, takeOver: false");
  const server = await start(project);
  const context = await browser.newContext({ viewport: { width: 400, height: 500 } });
  onTestFinished(() => context.close());
  async function open() {
    const page = await context.newPage();
    await page.goto(server.url);
    await until(page, "match.seat >= 0").toBe(true);
    return page;
  }
  const tabs = [await open(), await open()];
  const code: string = await read(tabs[0], "match.code");
  const expectSeats = async () => {
    for (const [seat, tab] of tabs.entries()) await until(tab, SEAT).toBe(`${code} ${seat}`);
  };
  await expectSeats();
  return { project, server, tabs, code, open, expectSeats };
}

async function editsKeepTheMatch() {
  const { project, server, tabs, code, expectSeats } = await twoTabs("realtime");
  const [ada, bob] = tabs;
  const PLACE = "(({ x, y }) => [x, y])(match.confirmed.players.of(0))";
  const before = await read(bob, PLACE);
  await ada.keyboard.down(before[0] < 300 ? "KeyD" : "KeyA");
  await until(bob, `Math.abs(${PLACE}[0] - 300)`).toBe(282);
  // A restart may take back a second of play.
  await until(bob, `match.tick > ${Number(await read(bob, "match.tick")) + 60}`).toBe(true);
  const place = await read(bob, PLACE);

  edit(project, "src/main.ts", "Collect $", "Gather $");
  for (const tab of tabs) await until(tab, STATUS).toContain("Gather 15 coins");
  await expectSeats();

  // Once the second edit's rules run, the first edit's must have stopped.
  const ticksUnder = (name: string) => server.printed.split(`${name} rules ran`).length - 1;
  edit(project, "src/rules.ts", "step(world, ctx) {", `step(world, ctx) { console.log("first rules ran");`);
  await expect.poll(() => ticksUnder("first"), PATIENTLY).toBeGreaterThan(0);
  edit(project, "src/rules.ts", "first rules", "second rules");
  await expect.poll(() => ticksUnder("second"), PATIENTLY).toBeGreaterThan(30);
  expect(server.printed.slice(server.printed.indexOf("second rules ran"))).not.toContain("first rules ran");
  await expectSeats();
  expect(await read(bob, NOTE)).not.toContain("Your edit");

  edit(project, "src/game.ts", "state: {", "state: { round: t.int(0, 9).default(4),");
  for (const tab of tabs) await until(tab, NOTE).toContain("This match kept its seats");
  await expectSeats();
  expect(await read(bob, `[match.confirmed.round, ${PLACE}]`)).toEqual([4, place]);

  edit(project, "src/game.ts", "t.int(0, 9).default(4)", "t.string(9)");
  for (const tab of tabs) await until(tab, NOTE).toContain("this is a new match");
  expect(server.printed).toContain("round: its stored value does not fit its new type");
  const second: string = await read(ada, "match.code");
  expect(second).not.toBe(code);
  expect(await read(bob, "match.code")).toBe(second);

  await ada.getByRole("button", { name: "New match" }).click();
  await until(bob, STATUS).toBe("Another tab started a new match.");
  await until(ada, `match.code !== "${second}"`).toBe(true);

  const report = await sh(project, `node_modules/.bin/edgetick load ${server.url} --rules src/rules.ts --seconds 1`);
  expect(report).toMatch(/Joins +8 made, 0 failed/);
  await bob.goto(/The console is at (\S+)/.exec(server.printed)[1]);
  await bob.getByText(/^[1-9]\d* live$/).waitFor(PATIENTLY);
  expect((await fetch(`${server.url}/v1/admin/matches`)).status).toBe(401);
}

function testPlay() {
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());

  test("realtime: edits keep the match and its seats, and the page says what a new shape did", editsKeepTheMatch);

  test("lockstep: an edit to the rules reaches both pages, and the match plays on", async () => {
    const { project, tabs, expectSeats } = await twoTabs("lockstep");
    edit(project, "src/rules.ts", "const GRIP", "Object.assign(globalThis, { edited: true });\nconst GRIP");
    for (const tab of tabs) await until(tab, "edited").toBe(true);
    await expectSeats();
    await tabs[0].keyboard.down("KeyS");
    await until(tabs[1], "match.confirmed.wrestlers.of(1).score > 0").toBe(true);
  });

  test("turns: the host cannot kick, a reopened tab has its seat, and the next move runs edited rules", async () => {
    const { project, tabs, open, expectSeats } = await twoTabs("turns");
    expect(await read(tabs[0], "match.isHost && match.kick(1).catch((error) => error.code)")).toBe("forbidden");
    // The first of these is a browser's shortcut, and no move.
    for (const key of ["Control+2", "4"]) await tabs[0].keyboard.press(key);
    await until(tabs[1], STATUS).toContain("Your turn");
    await tabs[1].close();
    tabs[1] = await open();
    await expectSeats();

    edit(project, "src/rules.ts", "It is not your turn.", "Wait for your turn.");
    await until(tabs[0], `match.command("drop", { column: 0 }).catch((error) => error.message)`).toContain("Wait for");
    await expectSeats();
    expect(await read(tabs[1], "match.confirmed.columns[3]")).toEqual([0]);

    await tabs[1].setViewportSize({ width: 667, height: 310 });
    expect((await tabs[1].locator("canvas").boundingBox()).height).toBeGreaterThan(280);
  });

  test("physics: the match lives through an edit, and a push moves the ball in the other tab", async () => {
    const { project, tabs, expectSeats } = await twoTabs("physics");
    edit(
      project,
      "src/game.ts",
      "PUSH_NEWTONS = 2000",
      "PUSH_NEWTONS = 2500; Object.assign(globalThis, { edited: true })",
    );
    for (const tab of tabs) await until(tab, "edited").toBe(true);
    await expectSeats();
    await tabs[0].keyboard.down("KeyD");
    await until(tabs[1], "[...match.view().balls][0].position.x > 1").toBe(true);
  });

  test("backend: the word comes from D1, and coins are there in the next match", async () => {
    const { tabs, code } = await twoTabs("backend");
    // Each word has one of these.
    for (const letter of "AEI") await tabs[0].keyboard.press(letter);
    await until(tabs[1], "match.confirmed.tried.length").toBe(3);
    const coins: number = await read(tabs[1], `match.confirmed.shown.replaceAll("_", "").length`);
    expect(coins).toBeGreaterThan(0);
    await tabs[1].keyboard.press("A");
    await until(tabs[1], STATUS).toContain("tried A already");
    // No word has this one.
    await tabs[0].keyboard.press("Z");
    await until(tabs[1], STATUS).toContain("Guess the word");
    await tabs[0].getByRole("button", { name: "New match" }).click();
    await until(tabs[0], `match.code === "${code}" ? "" : ${STATUS}`).toMatch(new RegExp(`saved coins: ${coins}$`));
  });
}

export function testNewProjects() {
  beforeAll(() => Promise.all(Object.keys(TEMPLATES).map((template) => newProject(template, template))));

  test.concurrent.each(Object.keys(TEMPLATES))("%s passes its checks, and builds for a deploy", async (template) => {
    const project = join(home, template);
    await sh(project, "npm run typecheck");
    expect(await sh(project, "npm test")).toMatch(/Tests +\d passed/);
    expect(await sh(project, "npm run deploy -- --dry-run")).toContain("Total Upload");

    const built = (path: string) => readFileSync(join(project, "dist", path), "utf8");
    expect(JSON.parse(built(`${template}/wrangler.json`))).toMatchObject({
      durable_objects: { code_update_strategy: { mode: "immediate" } },
    });
    const page = readdirSync(join(project, "dist/client/assets")).map((name) => built(`client/assets/${name}`));
    for (const code of [built(`${template}/index.js`), ...page]) expect(code.includes("/dev/end")).toBe(false);
  });

  describe.runIf(hasChromium)("under `npm start`", testPlay);
}
