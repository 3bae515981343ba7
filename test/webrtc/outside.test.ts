// What happens where there is no test network.
import { expect, onTestFinished, test } from "vitest";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { whyNoNamespace } from "../support/network/namespace.ts";

test.runIf(hasChromium)("no page, frame or popup outside a test network has WebRTC", async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  for (const page of [await browser.newPage(), await (await browser.newContext()).newPage()]) {
    await page.goto("data:text/html,<iframe srcdoc='A frame'></iframe>");
    const types = await page.evaluate(`
      [window, frames[0], document.body.appendChild(document.createElement("iframe")).contentWindow, open()]
        .flatMap((one) => [typeof one.RTCPeerConnection, typeof one.webkitRTCPeerConnection])`);
    expect(types).toEqual(Array(8).fill("undefined"));
  }
});

test("a machine that cannot make a test network is told what it lacks", () => {
  const expected = process.platform === "linux" ? "apt-get install vde-wirefilter" : "need Linux";
  expect(whyNoNamespace(["wirefilter"], { PATH: "" })).toContain(expected);
});
