import { EdgetickError } from "../errors.ts";
import { decodeReplay } from "../formats/replay-file.ts";
import { type Segment, shortHash } from "../formats/segment.ts";
import type { Rules } from "../game/rules.ts";
import type { Simulation } from "../simulation/simulation.ts";
import { hashState } from "../simulation/state-hash.ts";
import { stateDifference } from "../simulation/state.ts";
import { checkStateValues } from "./check-values.ts";
import { enter, recordsFor, rulesFor, startOf } from "./rerun.ts";

export type Verdict =
  | {
      readonly ok: true;
      readonly ticks: number;
      /** Present when the match ended on a rule's throw, which the replay has reproduced. */
      readonly error?: string;
      /** Present when the match outgrew its replay. The ticks after `fromTick`, up to `toTick`, could not be checked. */
      readonly gaps?: readonly { readonly fromTick: number; readonly toTick: number }[];
    }
  | {
      readonly ok: false;
      /** The first tick whose state differs from the recorded one. */
      readonly tick: number;
      /** The first field that differs at the next stored frame; null if a rule threw or none differs by then. */
      readonly field: string | null;
      readonly message: string;
    };

function thrownBy(work: () => void): string | null {
  try {
    work();
    return null;
  } catch (error) {
    if (error instanceof EdgetickError && error.code === "rule_error") return error.message;
    throw error;
  }
}

/**
 * Re-simulates a replay, and compares every tick's hash and every stored frame with the recorded ones.
 * It throws `"bad_replay"` for bytes that cannot be read, and `"wrong_rules"` when a version's rules are missing.
 *
 * @example
 * expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
 */
export function verifyReplay(rules: Rules | readonly Rules[], bytes: Uint8Array | ArrayBuffer): Verdict {
  const segments = decodeReplay(bytes);
  const opened: Simulation[] = [];
  let verdict: Verdict;
  try {
    verdict = verifySegments(rules, segments, opened);
  } finally {
    for (const { engine } of opened) engine?.free();
  }
  const gaps = segments.flatMap(({ startTick: toTick }, index) => {
    const fromTick = segments[index]!.start === "gap" ? (segments[index - 1]?.state.tick ?? 0) : toTick;
    return fromTick < toTick ? [{ fromTick, toTick }] : [];
  });
  return verdict.ok && gaps.length > 0 ? { ...verdict, gaps } : verdict;
}

function verifySegments(rules: Rules | readonly Rules[], segments: readonly Segment[], opened: Simulation[]): Verdict {
  let simulation!: Simulation;
  let ticks = 0;
  for (const [index, segment] of segments.entries()) {
    const { failure, startTick } = segment;
    let differsAt: number | null = null;
    let tick = startTick;
    /** What the failed record threw. It ran on the state before `finish`. */
    let repeated: string | null | undefined;
    const repeatFailure = (): string | null => thrownBy(() => simulation.advance(failure!.record!));
    const thrown = thrownBy(() => {
      // A segment that continues the previous one reuses the simulation, to keep the history that `ctx.rewind` reads.
      if (segment.start !== "previous" || index === 0)
        opened.push((simulation = startOf(rulesFor(rules, segment), segment, undefined)));
      enter(simulation, segment);
      for (const [record, hash] of recordsFor(simulation.rules, segment)) {
        if (record.finish && failure?.record && (repeated = repeatFailure()) === null) return;
        tick++;
        const before = simulation.state;
        simulation.advance(record);
        ticks++;
        if (shortHash(hashState(simulation.state, segment.hashVersion, before)) !== hash) differsAt ??= tick;
      }
    });
    if (thrown !== null) {
      if (thrown === failure?.message && differsAt === null) return { ok: true, ticks, error: thrown };
      return {
        ok: false,
        tick: differsAt ?? tick,
        field: null,
        message: `A rule threw, which it did not when recorded: ${thrown}`,
      };
    }

    const field =
      repeated === null
        ? null
        : stateDifference(simulation.rules, simulation.state, checkStateValues(simulation.rules, segment.state));
    if (differsAt !== null || field !== null) {
      const seen = field ? `${field} differs in the frame of tick ${tick}` : `the states agree again by tick ${tick}`;
      return {
        ok: false,
        tick: differsAt ?? tick,
        field,
        message: `The replay first differs at tick ${differsAt ?? tick}: ${seen}.`,
      };
    }

    if (!failure) continue;
    const { record } = failure;
    // A failure with no record came from `bot` or `interest`, which a replay does not run, or
    // from `setup`, which it does.
    if (!record && !failure.message.includes(": in setup() ")) continue;
    const error = record && (repeated === undefined ? repeatFailure() : repeated);
    if (error !== null) return { ok: true, ticks, error };
    return {
      ok: false,
      tick: record ? tick + 1 : tick,
      field: null,
      message: `The match ended on a throw that these rules do not repeat: ${failure.message}`,
    };
  }
  return { ok: true, ticks };
}
