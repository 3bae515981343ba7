// `node scripts/launch.js node test/release/record.ts` writes the golden recordings that do not exist yet.
import { existsSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { SCENARIOS, goldenFile, playScenario } from "./scenario.ts";

for (const scenario of SCENARIOS.filter((one) => !existsSync(goldenFile(one)))) {
  const { lines, replay } = await playScenario(scenario);
  lines.push(`0 replay file ${Buffer.from(replay).toString("base64")}`);
  writeFileSync(goldenFile(scenario), gzipSync(lines.join("\n"), { level: 9 }));
}
