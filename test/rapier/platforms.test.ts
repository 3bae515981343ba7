// `npm run bench -- rapier-hashes` plays the same match for 10,000 ticks.
import { beforeAll, describe, expect, test } from "vitest";
import { hasChromium } from "../support/browser.ts";
import { inChromium, inWorkerd, record, rerun } from "./platforms.ts";

const TICKS = 150;

describe("in lockstep with rollback, a hundred bodies in 2D and in 3D give the same hashes", () => {
  const recordings = [];
  let inNode;

  beforeAll(async () => {
    for (const dimensions of [2, 3]) recordings.push({ dimensions, ...(await record(dimensions, TICKS)) });
    inNode = recordings.map(({ dimensions, replay }) => rerun(dimensions, replay));
  });

  test("on the client as on the server", () => {
    expect(recordings.flatMap(({ problems }) => problems)).toEqual([]);
  });

  test("in Node as when it was played", () => {
    for (const { ticks, unlikeRecorded, contacts } of inNode) {
      expect(ticks).toBeGreaterThan(TICKS - 30);
      expect(contacts).toBeGreaterThan(100);
      expect(unlikeRecorded).toBe(0);
    }
  });

  test("in workerd", async () => {
    expect(await inWorkerd(recordings)).toEqual(inNode);
  });

  test.runIf(hasChromium)("in Chromium", async () => {
    expect(await inChromium(recordings)).toEqual(inNode);
  });
});
