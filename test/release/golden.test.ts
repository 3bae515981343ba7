// The first release recorded these matches. A difference is a change to what pages in the wild get, or to what is stored.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import * as current from "edgetick";
import { describe, expect, test } from "vitest";
import * as released from "../fixtures/release-1/client.js";
import { SCENARIOS, goldenFile, playScenario } from "./scenario.ts";

describe.each(SCENARIOS)("$variant, seed $seed", (scenario) => {
  const golden = gunzipSync(readFileSync(goldenFile(scenario)))
    .toString()
    .split("\n");

  test.each([
    ["today's", current],
    ["the released", released],
  ])("with %s client, every byte that is sent or stored is the release's", async (_, library) => {
    const { lines, replay, players } = await playScenario(scenario, library);
    lines.push(`0 replay file ${Buffer.from(replay).toString("base64")}`);
    const first = golden.findIndex((line, index) => line !== lines[index]);
    expect(lines[first], `line ${first}`).toBe(golden[first]);
    expect(lines).toHaveLength(golden.length);
    expect(players.map(({ match }) => match.result.reason)).toEqual(["Said so.", "Said so."]);
  });
});
