import { type AddressInfo, type Socket, connect, createServer } from "node:net";
import { createClient } from "edgetick/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { BASES } from "../../examples/flag/field.ts";
import { game } from "../../examples/flag/game.ts";
import { hasChromium } from "../support/browser.ts";
import { eventually, leaving, playing, press, useExamplePages } from "../support/example-pages.ts";

const { url, open } = useExamplePages();

/** A wire to the test's own server that can be pulled out. */
async function cable() {
  const sockets = new Set<Socket>();
  let isPlugged = true;
  const relay = createServer((near) => {
    if (!isPlugged) return near.destroy();
    const far = connect(Number(new URL(url()).port), new URL(url()).hostname);
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await new Promise<void>((resolve) => relay.listen(0, "127.0.0.1", resolve));
  const unplug = () => {
    isPlugged = false;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => (unplug(), void relay.close()));
  return { url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`, unplug, plug: () => (isPlugged = true) };
}

test("two clients that move together get the same collision for the same tick", async () => {
  const ada = await leaving(createClient(url()).create(game));
  const bo = await leaving(createClient(url()).join(game, ada.code));
  const heard = [ada, bo].map(
    (match) =>
      new Promise((resolve) =>
        match.on("collision", (event, { tick }) => event.a === 0 && event.b === 1 && resolve({ ...event, tick })),
      ),
  );
  ada.setInput({ move: { x: 1, y: 0 } });
  bo.setInput({ move: { x: -1, y: 0 } });
  const [first, second] = await Promise.all(heard);
  expect(first).toEqual({ a: ada.seat, b: bo.seat, tick: expect.any(Number) });
  expect(second).toEqual(first);
});

describe.runIf(hasChromium)("in Chromium", () => {
  test("two tabs, joined by the invite link, announce the same collision for the same tick", async () => {
    // The match waits for its host, so that no bot takes a seat while the second tab loads.
    const red = await open("/flag/?create&start=host");
    const blue = await red.context().newPage();
    await blue.goto(
      await red
        .getByRole("link", { name: "Invite" })
        .first()
        .evaluate((a: HTMLAnchorElement) => a.href),
    );
    await press(blue, "Join");
    await blue.waitForFunction("window.match?.seat === 1");
    const code: string = await red.evaluate("match.code");
    // Two more people, who stay out of the way, keep bots from joining.
    for (const name of ["Cy", "Di"]) await leaving(createClient(url(), { name }).join(game, code));
    await press(red, "Start");
    expect(await playing(red)).toEqual({ code, seat: 0 });
    expect(await playing(blue)).toEqual({ code, seat: 1 });

    // The page keeps only its last few lines, so the first collision is caught as it is added.
    for (const page of [red, blue]) {
      await page.locator("#news").evaluate((news: HTMLElement) => {
        new MutationObserver((changes) => {
          for (const { textContent } of changes.flatMap(({ addedNodes }) => [...addedNodes]))
            if (textContent.includes("collided")) news.dataset.first ??= textContent;
        }).observe(news, { childList: true });
      });
    }
    await red.keyboard.down("d");
    await blue.keyboard.down("ArrowLeft");
    const lines = await Promise.all(
      [red, blue].map((page) => page.locator("#news[data-first]").getAttribute("data-first")),
    );
    expect(lines[0]).toMatch(/^Guest \d+ collided with Guest \d+ at tick \d+$/);
    expect(lines[1]).toBe(lines[0]);
  });

  test("a reload returns to the same seat, and so does a lost server, with a notice meanwhile", async () => {
    const { code } = await leaving(createClient(url()).create(game));
    const wire = await cable();
    const page = await open(`${wire.url}/flag/?code=${code}`);
    const notice = page.getByText("Lost the server");
    const body = () => page.evaluate("match.confirmed.players.of(match.seat).id");
    // Bots may have joined first.
    const { seat } = await playing(page);
    const id = await body();

    await page.reload();
    expect(await playing(page)).toEqual({ code, seat });
    expect(await notice.isVisible()).toBe(false);

    wire.unplug();
    await notice.waitFor();
    await page.waitForTimeout(500);
    expect(await notice.isVisible()).toBe(true);
    wire.plug();
    await notice.waitFor({ state: "hidden" });
    expect(await playing(page)).toEqual({ code, seat });
    expect(await body()).toBe(id);
  });

  test("on an upright phone, dragging down moves down the screen, and lifting stops", async () => {
    const page = await open("/flag/?create", { viewport: { width: 360, height: 720 }, hasTouch: true, isMobile: true });
    await playing(page);
    const screen = await page.context().newCDPSession(page);
    const touch = (type, touchPoints) => screen.send("Input.dispatchTouchEvent", { type, touchPoints });
    const me = () => page.evaluate<{ x: number; y: number }>("({ ...match.confirmed.players.of(0) })");
    const before = await me();
    await touch("touchStart", [{ x: 180, y: 400 }]);
    await touch("touchMove", [{ x: 180, y: 480 }]);
    await eventually(async () => (await me()).x).toBeGreaterThan(before.x + 30);
    await touch("touchEnd", []);
    const moved = () => me().then(async ({ x }) => (await page.waitForTimeout(200), (await me()).x - x));
    await eventually(moved).toBe(0);
    expect(await me()).toMatchObject({ y: before.y, x: expect.toSatisfy((x) => x < 950) });
  });

  test("a result shows names as text, and leads to a replay that plays and to a rematch", async () => {
    const names = ["<script>alert(1)</script>", "<img src=x onerror=a()>", "李小龙 ليلى 👩‍🚀"];
    const page = await open("/");
    await page.getByLabel("Your name").fill(names[2]);
    const host = await leaving(createClient(url(), { name: names[0] }).create(game, { options: { captures: 1 } }));
    const defender = await leaving(createClient(url(), { name: names[1] }).join(game, host.code));
    await leaving(createClient(url(), { name: "Cy" }).join(game, host.code));
    // The defender steps aside, and the host fetches the flag but brings it home only once the page is there.
    defender.setInput({ move: { x: 0, y: -1 } });
    host.onSnapshot(() => {
      const { x, carrying } = host.confirmed.players.of(host.seat);
      const goal = carrying && host.roster.some(({ name }) => name === names[2]) ? 0 : BASES.blue.x;
      host.setInput({ move: { x: (goal - x) / 50, y: 0 } });
    });
    await page.goto(`${url()}/flag/?code=${host.code}`);
    await page.getByRole("heading", { name: "Team red wins" }).waitFor();
    expect(await page.locator(".dialog bdi").allTextContents()).toEqual([names[0], "Cy", names[1], names[2]]);
    expect(await page.locator("#news").textContent()).toContain(`${names[0]} scores!`);
    expect(await page.locator("body script, body img").count()).toBe(0);

    const replay = await page
      .getByRole("link", { name: "Watch the replay" })
      .evaluate((a: HTMLAnchorElement) => a.href);
    await press(page, "Dev tools");
    await page.getByLabel("Round trip").waitFor();
    await page.getByRole("button", { name: "Rematch" }).dblclick();
    const next = await leaving(host.rematch());
    await page.waitForURL(`**/?code=${next.code}`);
    expect((await playing(page)).code).toBe(next.code);
    expect(await page.locator(".bar, edgetick-devtools").count()).toBe(1);
    await eventually(() => host.roster.find(({ name }) => name === names[2])?.rematch).toBe(true);

    await page.goto(replay);
    const position = page.getByLabel("Position");
    /** Whether the canvas is red where the host started. */
    const isAtStart = () =>
      page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
        const context = canvas.getContext("2d")!;
        const { x, y } = context.getTransform().transformPoint({ x: 180, y: 300 });
        return context.getImageData(x, y, 1, 1).data[0] === 255;
      });
    await eventually(async () => Number(await position.inputValue())).toBeGreaterThan(5);
    await page.getByLabel("Speed").selectOption("8");
    await page.getByRole("button", { name: "Play" }).waitFor();
    expect(await position.inputValue()).toBe(await position.getAttribute("max"));
    expect(await isAtStart()).toBe(false);
    await page.getByLabel("Speed").selectOption("0.25");
    await page.getByRole("button", { name: "Play" }).click();
    await page.getByRole("button", { name: "Pause" }).click();
    await position.fill("2");
    await eventually(isAtStart).toBe(true);

    const [saved] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Save" }).click(),
    ]);
    await page.goto(`${url()}/flag/replay.html`);
    await page
      .getByLabel("Replay file")
      .setInputFiles({ name: "x", mimeType: "text/plain", buffer: Buffer.from("no") });
    await page
      .getByRole("alert")
      .filter({ hasText: /replay/i })
      .waitFor();
    await page.getByLabel("Replay file").setInputFiles(await saved.path());
    await eventually(async () => Number(await position.inputValue())).toBeGreaterThan(5);
  });
});
