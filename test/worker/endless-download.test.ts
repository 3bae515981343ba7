import { playReplay } from "edgetick";
import { createClient } from "edgetick/client";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { world } from "./erasure-games.ts";
import { hosted } from "./hosted.ts";

const server = hosted({
  source: 'export * from "./erasure-worker.ts"; export { default } from "./erasure-worker.ts";',
});

async function download(delayMs: number) {
  const { code } = await createClient(server.url, { token: "ada" }).create(world);
  return server.object("Match", `world/${code}`).call("downloadAcrossCut", delayMs);
}

test("a download keeps the rows of an endless match until it is done, and they are deleted afterwards", async () => {
  const { bytes, ...rows } = await download(0);
  const replay = Buffer.from(bytes, "base64");
  expect(rows).toEqual({ wasKept: true, isDeleted: true });
  expect([verifyReplay(world, replay).ok, playReplay(world, replay).cut]).toEqual([true, "endless"]);
});

test("a download that has stalled for ten minutes keeps no rows, and fails", async () => {
  expect(await download(601_000)).toEqual({
    bytes: expect.stringContaining("deleted while it was downloading"),
    wasKept: false,
    isDeleted: true,
  });
});
