// Whether a long lockstep match on Rapier, with rollback, gives the same hashes in Node, workerd and Chromium.
import assert from "node:assert/strict";
import { inChromium, inWorkerd, record, rerun } from "../test/rapier/platforms.ts";
import { hasChromium } from "../test/support/browser.ts";
import { NOT_RUN } from "./support/settings.ts";

const TICKS = 10_000;
/** A replay lacks the ticks since the last write. */
const UNWRITTEN_TICKS = 30;

export async function run(): Promise<void> {
  if (!hasChromium) return console.log(`${NOT_RUN} Chromium is not on PATH.`);
  const rows = [];
  for (const dimensions of [2, 3]) {
    const { replay, problems } = await record(dimensions, TICKS + UNWRITTEN_TICKS);
    assert.deepEqual(problems, []);
    const recordings = [{ dimensions, replay }];
    const [[workerd], [chromium]] = [await inWorkerd(recordings), await inChromium(recordings)];
    const node = rerun(dimensions, replay);
    assert.ok(node.ticks >= TICKS && node.unlikeRecorded === 0, JSON.stringify(node));
    assert.deepEqual([workerd, chromium], [node, node]);
    const digests = Object.entries({ Node: node, workerd: workerd!, Chromium: chromium! }).map(([name, { digest }]) => [
      name,
      `\`${(digest >>> 0).toString(16).padStart(8, "0")}\``,
    ]);
    const counts = { Ticks: node.ticks, Contacts: node.contacts, Desyncs: problems.length };
    rows.push({ Space: `${dimensions}D`, ...counts, ...Object.fromEntries(digests) });
  }
  console.table(rows);
}
