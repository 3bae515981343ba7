import { test } from "vitest";
import { hasChromium } from "../support/browser.ts";
import { eventually, playing, useExamplePages } from "../support/example-pages.ts";
import { expectToFitPhones } from "../support/layout.ts";

const { open } = useExamplePages();

/** Notes what the page tells the match, and plugs in a gamepad. Bots push the car about, so its speed would prove nothing. */
function watchInput() {
  const { setInput, press } = match;
  window.sent = { jumps: 0 };
  match.setInput = (input) => (Object.assign(sent, input), setInput(input));
  match.press = (name) => ((sent.jumps += name === "jump"), press(name));
  window.pad = { mapping: "standard", axes: [0, 0], buttons: Array.from({ length: 17 }, () => ({ value: 0 })) };
  navigator.getGamepads = () => [null, pad];
}

/** The share of the canvas that is green, read in the frame that drew it. */
function shareOfGrass() {
  return new Promise((resolve) =>
    requestAnimationFrame(() => {
      const pen = new OffscreenCanvas(16, 16).getContext("2d");
      pen.drawImage(document.querySelector("canvas"), 0, 0, 16, 16);
      const { data } = pen.getImageData(0, 0, 16, 16);
      resolve(
        data.filter((green, at) => at % 4 === 1 && green > 1.3 * Math.max(data[at - 1], data[at + 1])).length / 256,
      );
    }),
  );
}

/** Without a GPU a frame can take a second, and the server would take so silent a page to have let go of its keys. */
function stopPainting() {
  for (const name of ["clear", "drawArrays", "drawArraysInstanced", "drawElements"])
    WebGL2RenderingContext.prototype[name] = () => {};
}

test.runIf(hasChromium)("pitch draws its stadium, and plays by keyboard, gamepad and touch", async () => {
  const page = await open("/pitch/", { viewport: { width: 320, height: 300 }, hasTouch: true, isMobile: true });
  await playing(page);
  await page.evaluate(watchInput);
  await eventually(() => page.evaluate(shareOfGrass)).toBeGreaterThan(0.1);
  await page.evaluate(stopPainting);
  // Those slow frames may have cost the page its link, and it ignores Jump and Boost until it is back in play.
  const tick = await page.evaluate("match.tick");
  await page.waitForFunction(`match.status === "playing" && match.tick > ${tick + 120}`);

  /** Waits until the page has sent this, and the server has turned the car's wheels. */
  async function drives(steer, throttle, boost, jumps) {
    const read = "[match.confirmed.cars.of(match.seat).steer, Math.round(sent.throttle) + 0, sent.boost, sent.jumps]";
    await eventually(() => page.evaluate(read)).toEqual([steer, throttle, boost, jumps]);
  }

  const keys = ["KeyW", "KeyA", "ShiftLeft", "Space"];
  for (const key of keys) await page.keyboard.down(key);
  await drives(-1, 1, true, 1);
  for (const key of keys) await page.keyboard.up(key);

  await page.evaluate("pad.axes[0] = 0.5; for (const button of [0, 1, 6]) pad.buttons[button].value = 1");
  await drives(0.5, -1, true, 2);
  await page.evaluate("navigator.getGamepads = () => []");
  await drives(0, 0, false, 2);

  const touch = await page.context().newCDPSession(page);
  const fingers = (type, ...touchPoints) => touch.send("Input.dispatchTouchEvent", { type, touchPoints });
  const onButton = async (name, id) => {
    const { x, y, width, height } = await page.getByRole("button", { name }).boundingBox();
    return { id, x: x + width / 2, y: y + height / 2 };
  };
  const buttons = [await onButton("Boost", 1), await onButton("Jump", 2)];
  await fingers("touchStart", { id: 0, x: 20, y: 230 }, ...buttons);
  await fingers("touchMove", { id: 0, x: 90, y: 160 }, ...buttons);
  await drives(1, 1, true, 3);
  await fingers("touchEnd");
  await drives(0, 0, false, 3);
  await expectToFitPhones(page);
});
