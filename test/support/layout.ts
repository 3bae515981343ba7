// Measures a page as a person meets it: what covers what, what is cut off, and what is too small for a thumb.
import type { BrowserContextOptions, Page } from "playwright-core";
import { expect } from "vitest";

const PHONE_SIZES = [
  { width: 667, height: 310 },
  { width: 360, height: 640 },
  { width: 320, height: 568 },
];
export const PHONE: BrowserContextOptions = { viewport: PHONE_SIZES.at(-1)!, hasTouch: true, isMobile: true };

/** The things that a page lays over its game, of which no two may touch. */
const PARTS = [
  ".bar > *",
  "edgetick-devtools",
  ".hud > :not(.banner, .feed), .feed li, .banner p, .help, .touch > *, .pause, #news p",
  ".plate, .piles, .news, .fan",
  ".phone > *",
].join();

/** Lists what is wrong with the layout, in words. With a dialog open, the game behind it does not count. */
export function layoutFaults(page: Pick<Page, "evaluate">): Promise<string[]> {
  return page.evaluate((parts) => {
    const THUMB_PX = 44;
    const faults: string[] = [];
    const hasDialog = document.querySelector(".dialog") !== null;
    const nameOf = (node: Element) => `${node.className || node.localName} "${node.textContent.slice(0, 20)}"`;
    const shown = (selector: string) =>
      [...document.querySelectorAll(selector)].filter(
        (node) =>
          node.checkVisibility({ opacityProperty: true, visibilityProperty: true }) &&
          node.getBoundingClientRect().height > 0 &&
          !(hasDialog && node.closest("main")),
      );
    const boxes = shown(parts).map((node) => ({ node, box: node.getBoundingClientRect() }));
    for (const [index, { node, box }] of boxes.entries()) {
      if (box.left < 0 || box.right > innerWidth + 1 || box.bottom > innerHeight + 1)
        faults.push(`${nameOf(node)} is cut off`);
      for (const other of boxes.slice(index + 1)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        if (across > 1 && down > 1) faults.push(`${nameOf(node)} overlaps ${nameOf(other.node)}`);
      }
    }

    const least = matchMedia("(pointer: coarse)").matches ? THUMB_PX : 24;
    for (const control of shown(
      ":is(.bar, .dialog > .row, .touch, .own, .suits, .phone) :is(button, a, select), .mute",
    )) {
      const { left, top, width, height } = control.getBoundingClientRect();
      if (Math.min(width, height) < least - 0.5) faults.push(`${nameOf(control)} is ${width} by ${height}`);
      // Cards lie on one another, so it is their top left corner that must be free. The probes miss rounded corners.
      const [x, y] = control.matches(".card")
        ? [left + least / 2, top + least / 2]
        : [left + width / 2, top + height / 2];
      const reach = least / 2 - 5;
      const probes = [
        [x - reach, y],
        [x + reach, y],
        [x, y - reach],
        [x, y + reach],
      ] as const;
      if (!probes.every(([across, down]) => control.contains(document.elementFromPoint(across, down))))
        faults.push(`${nameOf(control)} is covered or out of sight`);
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.push("The page scrolls sideways");
    return faults;
  }, PARTS);
}

/** Checks a page at each size of phone, and leaves it at the size of `PHONE`. */
export async function expectToFitPhones(page: Page): Promise<void> {
  for (const size of PHONE_SIZES) {
    await page.setViewportSize(size);
    // A card is larger for a moment as it arrives.
    await expect.poll(() => layoutFaults(page), { timeout: 5000, message: `At ${size.width} px` }).toEqual([]);
  }
}
