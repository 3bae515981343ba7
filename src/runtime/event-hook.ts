import type { MatchEvent } from "../match/events/match-event.ts";

/** A hook that hangs must not fill memory. A full match of 256 seats can join and leave within this. */
export const MAX_RUNNING_EVENT_HOOKS = 1000;
/** A broken hook fails on every event, so it gets one line in this time. */
const LOG_EVERY_MS = 60_000;
/** A call that has run for this long no longer counts as running, so events flow again after an outage. */
const FORGET_AFTER_MS = 60_000;

export interface EventHookPorts {
  now(): number;
  log(line: string, cause?: unknown): void;
}

/** Calls the author's `onEvent` for one match, at most once for each event. Nothing waits for it. */
export class EventHook {
  readonly #hook: (event: MatchEvent) => unknown;
  readonly #ports: EventHookPorts;
  /** Oldest first. */
  readonly #running = new Set<{ readonly sinceMs: number }>();
  #loggedAtMs = -Infinity;

  constructor(hook: (event: MatchEvent) => unknown, ports: EventHookPorts) {
    this.#hook = hook;
    this.#ports = ports;
  }

  /** The hook runs once the current event's sends and write are on their way. */
  emit(event: MatchEvent): void {
    const call = { sinceMs: this.#ports.now() };
    for (const old of this.#running) {
      if (call.sinceMs - old.sinceMs < FORGET_AFTER_MS) break;
      this.#running.delete(old);
    }
    const { game, code, type } = event;
    const label = `${game}: match ${code}: onEvent()`;
    if (this.#running.size >= MAX_RUNNING_EVENT_HOOKS)
      return this.#report(
        `${label} has ${MAX_RUNNING_EVENT_HOOKS} calls that have not returned, so events are dropped.`,
      );
    this.#running.add(call);
    void Promise.resolve(event)
      .then(this.#hook)
      .catch((error: unknown) => this.#report(`${label} threw on "${type}", and that event is dropped.`, error))
      .finally(() => this.#running.delete(call));
  }

  #report(line: string, cause?: unknown): void {
    const nowMs = this.#ports.now();
    if (nowMs - this.#loggedAtMs < LOG_EVERY_MS) return;
    this.#loggedAtMs = nowMs;
    this.#ports.log(`${line} This is logged at most once a minute.`, cause);
  }
}
