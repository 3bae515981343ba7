import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "edgetick/client";
import jsQR from "jsqr";
import { describe, expect, onTestFinished, test } from "vitest";
import { game } from "../../examples/quiz/game.ts";
import { hasChromium } from "../support/browser.ts";
import { builtExamples } from "../support/example-bundles.ts";
import { eventually, press, useExamplePages } from "../support/example-pages.ts";
import { QUESTIONS, rightChoice } from "../support/quiz.ts";

const { url, visit: open, database } = useExamplePages();
const TELEVISION = { viewport: { width: 1280, height: 720 } };
const PHONE = { viewport: { width: 320, height: 568 }, hasTouch: true };
const MARKUP = "<img src=x onerror=x()> 名前";

const codeOf = (page) => page.waitForFunction("window.match?.code").then((handle) => handle.jsonValue());
const coinsOn = (phone) => phone.locator("header .coins").textContent();
/** Whether the page would have to be scrolled. */
const overflows = (page) =>
  page.locator("main").evaluate((main) => main.scrollWidth > main.clientWidth || main.scrollHeight > main.clientHeight);

async function takeSeat(phone, name) {
  await phone.getByLabel("Your name").fill(name);
  await press(phone, "Join");
  return phone;
}

/** Reads the QR code from the screen's pixels, as a camera would. */
async function scan(screen) {
  const png = await screen.getByAltText("QR code").screenshot();
  const { pixels, width, height } = await screen.evaluate(async (base64) => {
    const image = await createImageBitmap(await (await fetch(`data:image/png;base64,${base64}`)).blob());
    const { width, height } = image;
    const pen = new OffscreenCanvas(width, height).getContext("2d")!;
    pen.drawImage(image, 0, 0);
    return { pixels: pen.getImageData(0, 0, width, height).data.join(), width, height };
  }, png.toString("base64"));
  return jsQR(Uint8ClampedArray.from(pixels.split(",")), width, height)?.data;
}

async function answer(phone, round, isRight) {
  await phone.getByText(`${round} of `).waitFor();
  const right = rightChoice(await phone.evaluate("match.confirmed.question"));
  await phone
    .locator(".choice")
    .nth((right + (isRight ? 0 : 1)) % 4)
    .tap();
}

test("no file that is served holds a question, and the page holds neither the rules nor the backend", async () => {
  const { pages, metafile } = await builtExamples();
  const outputs = Object.values(metafile.outputs);
  const inputs = outputs.flatMap((output) => Object.keys(output.inputs));
  expect(inputs).toContain("examples/quiz/game.ts");
  expect(inputs.filter((path) => /quiz\/(rules|backend|migrations)/.test(path))).toEqual([]);
  const served = readdirSync(pages, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
    .join();
  expect(QUESTIONS.filter(({ text }) => served.includes(text!))).toEqual([]);
});

test("a player cannot download the replay, which holds everyone's wallet", async () => {
  const client = createClient(url());
  const match = await client.create(game, { options: { rounds: 1, revealSeconds: 1 } });
  onTestFinished(() => match.leave());
  await match.start();
  await match.command("answer", { round: 1, choice: 0 });
  await eventually(() => match.status).toBe("ended");
  await expect(client.replay(game, match.code)).rejects.toMatchObject({ code: "forbidden" });
});

describe.runIf(hasChromium)("the quiz in Chromium", () => {
  test("phones join by the QR code, play, and spend their coins in a rematch and on a later visit", async () => {
    const screen = await open("/#quiz", TELEVISION);
    await screen.getByRole("link", { name: "Play now" }).click();
    await screen.getByLabel("Topic").selectOption("space");
    await screen.getByLabel("Questions").selectOption("3");
    await screen.getByLabel("Time to answer").selectOption("60");
    await press(screen, "Host a quiz");
    const code = await codeOf(screen);
    const link = await scan(screen);
    expect(link).toBe(`${url()}/quiz/?code=${code}`);

    const ada = await takeSeat(await open(link, PHONE), MARKUP);
    await eventually(() => screen.locator(".crowd bdi").allTextContents()).toEqual([MARKUP]);
    expect(await ada.getByRole("button", { name: "party hat" }).isDisabled()).toBe(true);
    // A screen that reloads is still the host.
    await screen.reload();
    await press(screen, "Start");
    await screen.getByText("1 of 3 · space").waitFor();
    const bo = await takeSeat(await open((await scan(screen))!, PHONE), "Bo");
    await answer(bo, 1, false);
    await bo.getByText("Locked in").waitFor();
    await Promise.all([
      ada.getByText("Right!").waitFor(),
      bo.getByText("Not this time").waitFor(),
      screen.locator('[data-right="true"] .avatar').waitFor(),
      answer(ada, 1, true),
    ]);
    expect(await Promise.all([screen, ada, bo].map(overflows))).toEqual([false, false, false]);

    await ada.reload();
    for (const round of [2, 3]) await Promise.all([answer(ada, round, true), answer(bo, round, round === 2)]);
    await screen.getByRole("heading", { name: `${MARKUP} wins!` }).waitFor();
    await bo.getByText("You came #2 of 2").waitFor();
    expect([await coinsOn(ada), await coinsOn(bo), await overflows(screen)]).toEqual(["55", "10", false]);

    await Promise.all([screen.reload(), ada.reload()]);
    await press(ada, "Play again");
    await screen.getByAltText("QR code").waitFor();
    await press(bo, "Play again");
    await ada.getByRole("button", { name: "chef hat" }).tap();
    await screen.locator('[data-hat="chef"]').waitFor();
    await eventually(() => coinsOn(ada)).toBe("15");
    await eventually(() => screen.locator(".crowd bdi").count()).toBe(2);
    await bo.getByRole("link", { name: "Leave" }).click();
    await eventually(() => screen.locator(".crowd bdi").count()).toBe(1);
    await press(screen, "Start");
    await ada.getByText("1 of 3 · space").waitFor();

    await screen.goto(`${url()}/quiz/?create`);
    const later = await ada.context().newPage();
    await ada.close();
    await later.goto((await scan(screen))!);
    await press(later, "Join");
    await screen.locator('[data-hat="chef"]').waitFor();
    expect(await coinsOn(later)).toBe("15");
  });

  test("with the database broken, a phone says so, and gets in when it is mended", async () => {
    const screen = await open("/quiz/?create", TELEVISION);
    const phone = await open(`/quiz/?code=${await codeOf(screen)}`, PHONE);
    const db = await database();
    await db.exec("ALTER TABLE payments RENAME TO hidden");
    try {
      await takeSeat(phone, "Ada");
      await phone.getByRole("alert").getByText("backend did not answer").waitFor();
    } finally {
      await db.exec("ALTER TABLE hidden RENAME TO payments");
    }
    await press(phone, "Try again");
    await screen.getByText("Ada").waitFor();
  });

  test("in the playground the first frame is the screen, and the others are phones", async () => {
    const page = await open("/playground/?game=quiz", TELEVISION);
    await page.frameLocator("iframe >> nth=0").getByRole("button", { name: "Start" }).click();
    await page.frameLocator("iframe >> nth=1").getByText("1 of 7").waitFor();
  });
});
