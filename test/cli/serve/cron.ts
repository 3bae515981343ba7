import { globSync } from "node:fs";
import { basename, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";

const nanoseconds = (ms) => BigInt(ms) * 1_000_000n;

/** A number as V8 serializes it for Durable Object storage. */
const serialized = (number) => new Uint8Array([0xff, 0x0f, 0x4e, ...new Uint8Array(Float64Array.of(number).buffer)]);

/**
 * Moves the next run of the cron triggers, in the data folder of a stopped server. workerd's clock cannot be set, and
 * a trigger fires only on a whole minute. workerd keeps the time in three places, and each must hold `fromMs`.
 */
export function moveCronRun(dataFolder, fromMs, toMs) {
  const paths = globSync(join(dataFolder, "state/cron/Schedule/*.sqlite"));
  expect(paths).toHaveLength(2);
  for (const path of paths) {
    const database = new DatabaseSync(path);
    const move = (table, column, encode) => {
      const update = database.prepare(`UPDATE ${table} SET ${column} = ? WHERE ${column} = ?`);
      expect(update.run(encode(toMs), encode(fromMs)).changes, table).toBe(1);
    };
    if (basename(path) === "metadata.sqlite") move("_cf_ALARM", "scheduled_time", nanoseconds);
    else {
      move("_cf_METADATA", "value", nanoseconds);
      move("_cf_KV", "value", serialized);
    }
    database.close();
  }
}
