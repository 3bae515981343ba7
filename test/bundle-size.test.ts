import { expect, test } from "vitest";
import { realtimeBundle } from "./support/realtime-bundle.ts";

/** Just above today's size, so that growth is a decision. docs/performance.md says how it compares. */
const BUDGET_GZIP_BYTES = 22_200;

test("a realtime game's share of edgetick stays within its budget, and holds nothing that only a server needs", async () => {
  const { gzipBytes, inputs } = await realtimeBundle();
  expect(gzipBytes).toBeLessThanOrEqual(BUDGET_GZIP_BYTES);
  const unwanted =
    /node_modules|src\/(match|worker|testing)|lockstep|sealed|storage|replay|simulation|encode-delta|devtools|thread/;
  expect([...inputs.keys()].filter((path) => unwanted.test(path))).toEqual([]);
});
