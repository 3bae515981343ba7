import { messageOf } from "../../../src/core/errors.ts";
import { lengthOf } from "../../../src/core/formats/envelope.ts";
import type { Carry } from "../../../src/match/carry/carry.ts";
import type { Handover } from "../../../src/match/carry/handover.ts";
import { MatchRunner } from "../../../src/runtime/match-runner.ts";
import type { RunnerPorts } from "../../../src/runtime/ports.ts";
import { TIMER_SCHEDULER } from "../../../src/runtime/timer-scheduler.ts";
import type { PlayEnd } from "../play/ends.ts";
import type { RoleContext } from "./role.ts";

/** What the authority does for its copy. A standby's copy has no owner, and its writes go nowhere. */
export interface CopyOwner {
  /** A write of about that size has begun. Call `onStored` once losing this page could not lose it. */
  write(bytes: number, onStored: () => void): void;
  /** The runner has dealt with an event, and may have run ticks. */
  polled(): void;
  /** The engine threw, so the runner has stopped. */
  crashed(): void;
}

/** The match as a page holds it: the edge's own MatchRunner, over ports that keep nothing. It outlasts a promotion. */
export class MatchCopy {
  readonly runner: MatchRunner;
  readonly carry: Carry;
  /** The open connections, by the ids that the runner knows. */
  readonly ends = new Map<string, PlayEnd>();
  owner: CopyOwner | null = null;

  constructor({ rules, clock, entropy, log }: RoleContext, { rows }: Handover) {
    const close = (id: string, code: number, reason: string): void => {
      const end = this.ends.get(id);
      this.ends.delete(id);
      end?.close(code, reason);
    };
    const ports: RunnerPorts = {
      clock,
      scheduler: {
        ...TIMER_SCHEDULER,
        plan: (schedule, nowMs) => {
          this.owner?.polled();
          return TIMER_SCHEDULER.plan(schedule, nowMs);
        },
      },
      storage: {
        write: ({ put }, onStored) => {
          if (this.owner) this.owner.write(lengthOf([...put.values()]), onStored);
          else clock.setTimer(onStored, clock.now());
        },
        erase() {},
      },
      sockets: {
        send: (id, data) => this.ends.get(id)?.send(data),
        close,
        closeAll: (code, reason) => [...this.ends.keys()].forEach((id) => close(id, code, reason)),
      },
      services: {
        // The anchor lists the match and reports its result.
        publishListing() {},
        deliverReport() {},
        log,
        crashed: (error) => {
          log(`${rules.game.name}: this page's copy of the match failed: ${messageOf(error)}`);
          this.owner?.crashed();
        },
      },
    };
    this.runner = MatchRunner.restore(rules, { entropy, replayKeepMs: Infinity, isOnPage: true }, rows, ports);
    this.carry = this.runner.authority.inside.carry!;
  }

  /** Does something to the match, and then lets the runner act on it. It does nothing once the runner has stopped. */
  change<Answer>(work: (carry: Carry, nowMs: number) => Answer): Answer | undefined {
    if (this.runner.isStopped) return undefined;
    return this.runner.request((authority, nowMs) => {
      authority.wake(nowMs);
      return work(this.carry, nowMs);
    });
  }
}
