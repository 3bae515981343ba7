import { readFileSync } from "node:fs";
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { checkDeterminism, simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { edgetick } from "../support/command.ts";
import { folderWith } from "../support/folders.ts";
import { tower } from "./games.ts";

function expectStanding(world) {
  const places = [...world.boxes].map(({ position }) => position);
  expect(places).toHaveLength(10);
  places.forEach(({ x, y, z = 0 }, level) => expect(Math.hypot(x, y - level - 0.5, z)).toBeLessThan(0.2));
}

async function verifyWithCommand({ dimensions }, replay) {
  const folder = folderWith({
    "games.ts": readFileSync(new URL("games.ts", import.meta.url)),
    "rules.ts": `import { space } from "edgetick/rapier/${dimensions}d";
      import { tower } from "./games.ts";
      export const rules = tower(space);`,
    "tower.replay": replay,
  });
  const { stdout, stderr } = await edgetick(folder, "replay", "verify", "--rules", "rules.ts", "tower.replay");
  return stdout + stderr;
}

describe.each([flat, solid])("in $dimensions dimensions", (space) => {
  test.each(["realtime", "lockstep"])(
    "a tower of ten boxes stands for a minute through restarts, in %s, and a late joiner sees it",
    async (mode) => {
      const rules = tower(space, { mode });
      const sim = simulate(rules, { seed: 1 });
      const ada = await sim.join({ rttMs: 100 });
      // The first restarts come while the tower is still settling.
      for (const ms of [300, 1200, 8500, 25_000, 25_000]) {
        await sim.run(ms);
        expectStanding(ada.match.view());
        await sim.restart();
      }
      const late = await sim.join({ rttMs: 100 });
      await sim.run(3000);
      for (const world of [sim.world, ada.match.view(), late.match.view()]) expectStanding(world);
      expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
      expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
      if (mode === "realtime") expect(await verifyWithCommand(space, sim.replay())).toMatch(/^OK: all 1,?\d{3} ticks/);
    },
  );
});
