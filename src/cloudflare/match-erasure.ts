// Takes a forgotten player out of the match in one Durable Object.
import { lastSegmentOf } from "../core/formats/rows.ts";
import type { Rules } from "../core/game/rules.ts";
import { planErasure } from "../match/erasure/erase-rows.ts";
import type { MatchRunner } from "../runtime/match-runner.ts";
import type { Storage } from "../runtime/ports.ts";
import { lastSegmentRowsOf } from "./match-platform.ts";
import type { ReplayRows } from "./replay-rows.ts";

/** A backend that works takes the calls about the player in this time, and so is done with them when `forget` is. */
const LAST_CALLS_MS = 3000;
/** Longer than a recall and an erasure take together. */
const ON_EDGE_MS = 20_000;

export interface RunningMatch {
  readonly rules: Rules;
  readonly runner: MatchRunner;
  readonly storage: Storage;
}

/** Gives the names that the player had. If any row held them, the runner has stopped and the match must be restored. */
export async function eraseFromMatch(
  ctx: DurableObjectState,
  replayRows: ReplayRows,
  { rules, runner, storage }: RunningMatch,
  player: string,
  knownNames: readonly string[],
): Promise<readonly string[]> {
  // A page's next checkpoint would bring the name back, so the edge takes the match first.
  runner.request(({ inside }, nowMs) => inside.anchor?.recall(ON_EDGE_MS, nowMs));
  runner.wake();
  await runner.when(({ inside }) => !inside.anchor?.isCarried);
  const names = [...knownNames, ...runner.request((authority, nowMs) => authority.operate(nowMs).dismiss(player))];
  await Promise.race([runner.when((authority) => authority.hasDeliveredFor(player)), scheduler.wait(LAST_CALLS_MS)]);
  runner.request((authority, nowMs) => authority.operate(nowMs).flush());
  await runner.whenDurable();
  // Other requests that waited for that write answer first, or stopping the runner would fail them.
  await scheduler.wait(0);
  await runner.whenDurable();

  // Nothing is awaited from here until the write, so no tick comes between.
  const rows = { get: (key: string) => ctx.storage.kv.get<Uint8Array>(key) };
  const last = lastSegmentOf(lastSegmentRowsOf(ctx).keys());
  const erasure = planErasure(rules, rows, last, player, names);
  const { write } = erasure;
  if (!write) return erasure.names;
  if (erasure.cutsReplay) replayRows.revokeHolds();
  runner.stop();
  await new Promise<void>((resolve) => storage.write(write, resolve));
  return erasure.names;
}
