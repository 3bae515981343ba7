import { type Browser, chromium } from "playwright-core";
import { CHROMIUM_ARGS } from "./chromium-args.ts";
import { findProgram } from "./programs.ts";

const executablePath = findProgram("chromium");

/** For `describe.runIf(hasChromium)`. Under CI it is never false: importing this file throws instead. */
export const hasChromium = executablePath !== undefined;

/** WebRTC binds the machine's real interfaces and multicasts on them. Tests that need it use network/network.ts. */
const REMOVE_WEBRTC = "delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection;";

/** Starts the Chromium on PATH, headless and with an empty profile. Its pages have no WebRTC. The caller closes it. */
export async function launchBrowser(moreArgs: readonly string[] = []): Promise<Browser> {
  if (!executablePath) throw new Error("Chromium is not on PATH. Guard this test with runIf(hasChromium).");
  const browser = await chromium.launch({ executablePath, args: [...CHROMIUM_ARGS, ...moreArgs] });
  // `newPage` makes its context through this method too.
  const newContext = browser.newContext.bind(browser);
  browser.newContext = async (options) => {
    const context = await newContext(options);
    await context.addInitScript(REMOVE_WEBRTC);
    return context;
  };
  return browser;
}
