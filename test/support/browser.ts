import { type Browser, chromium } from "playwright-core";
import { findProgram } from "./programs.ts";

const executablePath = findProgram("chromium");

/** For `describe.runIf(hasChromium)`. Under CI it is never false: importing this file throws instead. */
export const hasChromium = executablePath !== undefined;

/** Starts the Chromium on PATH, headless and with an empty profile. The caller closes it. */
export async function launchBrowser(moreArgs: readonly string[] = []): Promise<Browser> {
  if (!executablePath) throw new Error("Chromium is not on PATH. Guard this test with runIf(hasChromium).");
  return chromium.launch({
    executablePath,
    // Left to itself, Chromium calls its makers' hosts at every start.
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      ...moreArgs,
    ],
  });
}
