import type { Rules } from "../core/game/rules.ts";
import { CLOSE_CODES } from "../core/protocol/close-codes.ts";
import { Authority, type AuthoritySettings } from "../match/authority.ts";
import type { CallOutcome, ConnectionId, Effects, MatchInit, MatchSettings, SurvivingSocket } from "../match/ports.ts";
import type { RunnerPorts } from "./ports.ts";

/** The WebSocket standard's code for a server error. Clients reconnect after it. */
const INTERNAL_ERROR = 1011;
/**
 * A message runs the ticks that are due, unless their timer is this late. Ticks are then slower than their rate, so
 * each message would run another, and messages would queue up without end. The timer runs them in its turn.
 */
const OVERLOADED_AFTER_MS = 10;

type Event<Answer> = (authority: Authority, nowMs: number) => Answer;

export type Condition = (authority: Authority) => boolean;

const NO_EVENT: Event<void> = () => {};

function settingsFor(settings: MatchSettings, { services }: RunnerPorts): MatchSettings {
  return { ...settings, hasRegistry: services.registry !== undefined };
}

/**
 * Runs one match: it tells the Authority of each event, polls it, and carries out its effects over the ports.
 * This is the only code that does so, in production, in the simulator and in the benchmarks.
 *
 * A new runner does nothing until its first event. Call `wake` if there is no other.
 */
export class MatchRunner {
  readonly authority: Authority;
  readonly #ports: RunnerPorts;
  #isStopped = false;
  /** It never goes back, even if the clock does. */
  #nowMs = 0;
  #timer: { readonly atMs: number; cancel(): void } | null = null;
  readonly #waiters = new Map<() => void, Condition>();

  /** Throws `"bad_options"`. */
  static create(rules: Rules, settings: AuthoritySettings, init: MatchInit, ports: RunnerPorts): MatchRunner {
    return new MatchRunner(Authority.create(rules, settingsFor(settings, ports), init, ports.clock.now()), ports);
  }

  /** `rows` are those of the last segment and its keyframe. Throws `"cannot_open"`, and then the rows must be kept. */
  static restore(
    rules: Rules,
    settings: AuthoritySettings,
    rows: ReadonlyMap<string, Uint8Array>,
    ports: RunnerPorts,
    sockets?: Iterable<SurvivingSocket>,
  ): MatchRunner {
    return new MatchRunner(
      Authority.restore(rules, settingsFor(settings, ports), rows, ports.clock.now(), sockets),
      ports,
    );
  }

  private constructor(authority: Authority, ports: RunnerPorts) {
    this.authority = authority;
    this.#ports = ports;
  }

  /** True once the match has deleted itself, or has failed and must be restored from storage. */
  get isStopped(): boolean {
    return this.#isStopped;
  }

  /** Runs a request such as `admit`, and passes on its answer or its refusal. Give the answer out after `whenDurable`. */
  request<Answer>(event: Event<Answer>, yieldsToTimer = false): Answer {
    const timerAtMs = this.#timer?.atMs ?? Infinity;
    const nowMs = this.#readClock();
    const pings = this.#ports.sockets.answeredPings?.(nowMs);
    if (pings) for (const [id, atMs] of pings) this.authority.heard(id, atMs);
    try {
      return event(this.authority, nowMs);
    } finally {
      if (!this.#isStopped) this.#poll(nowMs, timerAtMs, yieldsToTimer);
    }
  }

  /** Resolves once everything that a request may announce is stored. */
  async whenDurable(): Promise<void> {
    if (!this.authority.durable) await this.when(({ durable }) => durable);
    if (this.#isStopped) throw new Error(`Match ${this.authority.init.code} stopped before its write was stored.`);
  }

  /** Resolves once the condition holds, or the runner has stopped. */
  async when(condition: Condition): Promise<void> {
    if (!this.#isStopped && !condition(this.authority))
      await new Promise<void>((resolve) => this.#waiters.set(resolve, condition));
  }

  open(id: ConnectionId): void {
    this.#notify((authority, nowMs) => authority.open(id, nowMs));
  }

  receive(id: ConnectionId, data: Uint8Array | string): void {
    this.#notify((authority, nowMs) => authority.receive(id, data, nowMs), true);
  }

  closed(id: ConnectionId): void {
    this.#notify((authority, nowMs) => authority.closed(id, nowMs));
  }

  /** For a wake-up that the scheduler arranged. */
  wake(): void {
    this.#notify((authority, nowMs) => authority.wake(nowMs));
  }

  /** Gives up the match, so that it is restored from storage. Clients reconnect. */
  stop(): void {
    this.#stop(INTERNAL_ERROR, "The match is restarting.");
  }

  /** Cloudflare's clock never passes a pending timer. So if it shows that timer's time, the timer is cleared first. */
  #readClock(): number {
    const { clock } = this.#ports;
    let nowMs = clock.now();
    if (this.#timer && nowMs >= this.#timer.atMs && nowMs <= this.#timer.atMs + 1) {
      this.#setTimer(Infinity);
      nowMs = clock.now();
    }
    return (this.#nowMs = Math.max(this.#nowMs, nowMs));
  }

  /** For an event with no caller to refuse, so that any throw is the engine's. */
  #notify(event: Event<void>, yieldsToTimer = false): void {
    if (this.#isStopped) return;
    try {
      this.request(event, yieldsToTimer);
    } catch (error) {
      this.#crash(error);
    }
  }

  /** The Authority catches what rules throw, so a throw here is the engine's, and may have left a tick half done. */
  #poll(nowMs: number, timerAtMs: number, yieldsToTimer: boolean): void {
    try {
      const permit = this.#ports.scheduler.permit(nowMs);
      const waits = yieldsToTimer && permit === "run" && nowMs - timerAtMs > OVERLOADED_AFTER_MS;
      const effects = this.authority.poll(nowMs, waits ? "wait" : permit);
      if (effects) this.#carryOut(effects);
      else this.#setTimer(timerAtMs);
    } catch (error) {
      this.#crash(error);
    }
  }

  #crash(error: unknown): void {
    this.stop();
    this.#ports.services.crashed(error);
  }

  /** Sends come before the write, because a platform may hold back every message until a write is confirmed. */
  #carryOut({
    sends,
    attachments,
    closes,
    logs,
    events,
    listing,
    registry,
    report,
    calls,
    write,
    schedule,
  }: Effects): void {
    const { sockets, services, storage, scheduler } = this.#ports;
    for (const [id, data] of sends) sockets.send(id, data);
    for (const [id, attachment] of attachments) sockets.attach?.(id, attachment);
    for (const [id, reason, message] of closes) sockets.close(id, CLOSE_CODES[reason], message);
    for (const line of logs) services.log(line);
    for (const event of events) services.emit?.(event);
    if (listing)
      services.publishListing(listing, this.authority.init, () =>
        this.#notify((authority, nowMs) => authority.listingLost(nowMs)),
      );
    if (registry) this.#tellRegistry(registry);
    if (report)
      services.deliverReport(
        report,
        () => this.#notify((authority, nowMs) => authority.reported(nowMs)),
        this.authority.summary.createdAtMs,
      );
    for (const call of calls) {
      const settle = (outcome: CallOutcome): void =>
        this.#notify((authority, nowMs) => authority.called(call, outcome, nowMs));
      if (services.callBackend) services.callBackend(call, settle);
      else this.#ports.clock.setTimer(() => settle({ value: null }), this.#nowMs);
    }
    if (!schedule) {
      this.#stop(CLOSE_CODES.ended, "The match is over.");
      services.registry?.release(this.authority.init.code, this.authority.storedPlayers);
      return storage.erase();
    }
    if (write) storage.write(write, () => this.#notify((authority, nowMs) => authority.stored(nowMs)));
    this.#setTimer(scheduler.plan(schedule, this.#nowMs));
    if (this.#waiters.size > 0) this.#releaseWaiters();
  }

  #tellRegistry({ update, players }: NonNullable<Effects["registry"]>): void {
    const registry = this.#ports.services.registry!;
    if (update)
      registry.list(update, (hasArrived) => this.#notify((match, nowMs) => match.listed(update, hasArrived, nowMs)));
    if (players) {
      registry.record(this.authority.init.code, players, (outcomes) =>
        this.#notify((match, nowMs) => match.recorded(players, outcomes, nowMs)),
      );
    }
  }

  #setTimer(atMs: number): void {
    if (atMs === (this.#timer?.atMs ?? Infinity)) return;
    this.#timer?.cancel();
    this.#timer = null;
    if (atMs === Infinity) return;
    const fire = (): void => {
      // A timer may fire a little before the clock shows its time.
      this.#nowMs = Math.max(this.#nowMs, atMs);
      this.#setTimer(Infinity);
      this.#notify(NO_EVENT);
    };
    this.#timer = { atMs, cancel: this.#ports.clock.setTimer(fire, atMs) };
  }

  #stop(code: number, message: string): void {
    this.#isStopped = true;
    this.#setTimer(Infinity);
    this.#ports.sockets.closeAll(code, message);
    this.authority.inside.simulation.engine?.free();
    this.#releaseWaiters();
  }

  #releaseWaiters(): void {
    for (const [resolve, condition] of this.#waiters) {
      if (!this.#isStopped && !condition(this.authority)) continue;
      this.#waiters.delete(resolve);
      resolve();
    }
  }
}
