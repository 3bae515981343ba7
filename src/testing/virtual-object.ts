import { DurableMatch, type DurableMatchSettings, type ObjectPlatform } from "../cloudflare/lifecycle/durable-match.ts";
import { EdgetickError, fail } from "../core/errors.ts";
import { lastSegmentOf } from "../core/formats/rows.ts";
import { recoveryRows } from "../core/formats/stored-match.ts";
import type { StoredAnchor } from "../core/formats/stored-room.ts";
import type { ErasedHooks } from "../core/game/backend.ts";
import type { Result } from "../core/game/context.ts";
import type { Rules } from "../core/game/rules.ts";
import { CLOSE_CODES, PING } from "../core/protocol/close-codes.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import type { Authority } from "../match/authority.ts";
import type { MatchEvent } from "../match/events/match-event.ts";
import { type OpenedMatch, openStored } from "../match/persistence/opening.ts";
import type { MatchInit, Write } from "../match/ports.ts";
import { BackendGate } from "../runtime/backend-gate.ts";
import type { Usage } from "../runtime/cost.ts";
import type { Condition, MatchRunner } from "../runtime/match-runner.ts";
import { AwakeMeter } from "./awake-meter.ts";
import { carryEdits } from "./edits.ts";
import type { VirtualClock } from "./virtual-clock.ts";
import type { Neighbours } from "./virtual-neighbours.ts";
import { type Faults, VirtualPlatform } from "./virtual-platform.ts";
import { AcceptedSocket, type ServerSocket } from "./virtual-socket.ts";

const HIBERNATE_AFTER_MS = 10_000;
/** Besides its rows, a waking match reads its game's name and finds its last key. */
const WAKE_LOOKUPS = 2;
const ABNORMAL_CLOSURE = 1006;

/** A Durable Object on virtual time. It runs the production DurableMatch, and hibernates or crashes as the platform does. */
export class VirtualObject {
  /** The rules that the next wake-up gets. */
  rules: Rules;
  /** The author's backend, and its `env`. */
  backend: { readonly hooks: ErasedHooks; readonly env: unknown } | undefined;
  /** Gets what `onEvent` would. */
  onEvent: ((event: MatchEvent) => void) | undefined;
  /** Runs after each event that leaves the match in memory. */
  afterEvent: ((match: Authority) => void) | undefined;
  readonly #clock: VirtualClock;
  readonly #settings: DurableMatchSettings;
  readonly #log: (line: string) => void;
  readonly #neighbours: Neighbours;
  readonly #platform: VirtualPlatform;
  readonly #sockets = new Map<ServerSocket, AcceptedSocket>();
  readonly #counts = { alarms: 0, messagesIn: 0, rowsRead: 0, indexUpdates: 0 };
  readonly #awake = new AwakeMeter();
  readonly #waiters = new Map<() => void, Condition>();
  #live: DurableMatch | null = null;
  #cancelTimer: (() => void) | null = null;
  #socketCount = 0;
  #activeAtMs = 0;
  /** While the match is out of memory: the simulation that holds a test's edits, and a copy opened for the test to read. */
  #edited: Simulation | null = null;
  #shown: OpenedMatch | null = null;

  constructor(
    clock: VirtualClock,
    rules: Rules,
    settings: DurableMatchSettings,
    log: (line: string) => void,
    neighbours: Neighbours,
  ) {
    this.rules = rules;
    this.#clock = clock;
    this.#settings = settings;
    this.#log = log;
    this.#neighbours = neighbours;
    this.#platform = new VirtualPlatform(clock, {
      alarmFired: () => {
        this.#counts.alarms++;
        this.#deliver(null, (live) => live.alarm());
      },
      confirmed: (onStored) => this.#run(onStored),
      writeFailed: () => this.crash(),
      erased: () => this.crash(),
    });
  }

  /** Makes the match, and runs no event. The admission that follows is its first, and a crash can lose both. */
  create(init: MatchInit): void {
    this.#start({ init });
  }

  /** Makes the match and stores it, as the platform does before it answers the call that made it. */
  createStored(init: MatchInit): void {
    this.#start({ init }).runner.wake();
    this.#platform.settleWrite();
  }

  /** Null while the match is not in memory. */
  get match(): Authority | null {
    return this.#live?.runner.authority ?? null;
  }

  get rows(): Map<string, Uint8Array> {
    return this.#platform.rows;
  }

  get storedBytes(): number {
    return this.#platform.storedBytes;
  }

  get faults(): Faults {
    return this.#platform.faults;
  }

  get alarmAtMs(): number | null {
    return this.#platform.alarmAtMs;
  }

  get canHibernate(): boolean {
    return !this.#cancelTimer && !this.#platform.isWriting;
  }

  /** Whether only a call to the backend, or the wait for stranded players, keeps the match in memory. */
  get isOnlyWaiting(): boolean {
    const inside = this.match?.inside;
    return (
      !!inside &&
      Math.min(inside.backend.timerMs, inside.room.recovery.watchEndMs) < Infinity &&
      !inside.playPacing.clock &&
      !this.#platform.isWriting
    );
  }

  get gate(): BackendGate {
    const clock = {
      now: () => this.#clock.nowMs,
      setTimer: (run: () => void, atMs: number) => this.#clock.at(atMs, run),
    };
    return new BackendGate(this.rules, this.backend?.hooks, { env: this.backend?.env, clock, log: this.#log });
  }

  get usage(): Usage {
    const { nowMs } = this.#clock;
    const { rowsWritten, mostStoredBytes: storedBytes } = this.#platform;
    return {
      ...this.#counts,
      rowsWritten,
      storedBytes,
      awakeMs: this.#awake.totalMs(nowMs),
      elapsedMs: nowMs,
      matches: 1,
    };
  }

  get unconfirmedWrite(): Write | undefined {
    return this.#platform.unconfirmedWrite;
  }

  /** The rows of the last segment and its keyframe. */
  get lastSegmentRows(): Map<string, Uint8Array> {
    if (this.rows.size === 0)
      fail("not_found", "The match has deleted itself, or the backend's create has not run yet.");
    return recoveryRows(this.rows, lastSegmentOf(this.rows.keys()));
  }

  /** Reading this, `result` or the term does not wake the match. So a test cannot change a run by watching it. */
  get simulation(): Simulation {
    return (this.match?.inside ?? this.#openCopy()).simulation;
  }

  get result(): Result | null {
    return (this.match?.inside.room.lifecycle ?? this.#openCopy().room).ended?.result ?? null;
  }

  /** The anchor's term, and whether pages run the match under it. */
  get term(): number {
    return this.#anchor?.term ?? 0;
  }

  get isCarried(): boolean {
    return (this.#anchor?.placement.kind ?? "edge") !== "edge";
  }

  get #anchor(): Pick<StoredAnchor, "term" | "placement"> | null | undefined {
    return (this.match?.inside ?? this.#openCopy().room).anchor;
  }

  /** Brings the match into memory if need be, and runs no event. */
  load(): MatchRunner {
    return (this.#live ?? this.#wake()).runner;
  }

  /** Wakes the match if need be, and makes a request of it. */
  call<Out>(request: (match: Authority) => Out): Out {
    return this.#run((live) => live.runner.request(request));
  }

  /** As `call`, but it answers once the change is stored. As the Worker does, it asks again if the match was reset first. */
  async request<Out>(request: (match: Authority, nowMs: number) => Out): Promise<Out> {
    for (;;) {
      const answer = this.call((match) => request(match, this.#clock.nowMs));
      const match = this.match!;
      let isStored = false;
      await this.when(() => (isStored = match.durable));
      if (isStored) return answer;
    }
  }

  /** Resolves once the condition holds, or the match has left memory. */
  async when(condition: Condition): Promise<void> {
    const { match } = this;
    if (match && !condition(match)) await new Promise<void>((resolve) => this.#waiters.set(resolve, condition));
  }

  open(socket: ServerSocket): void {
    const accepted = new AcceptedSocket(String(++this.#socketCount), socket, () => this.#sockets.delete(socket));
    this.#deliver(accepted, (live) => {
      this.#sockets.set(socket, accepted);
      live.open(accepted);
    });
  }

  receive(socket: ServerSocket, data: Uint8Array | string): void {
    const accepted = this.#sockets.get(socket);
    if (!accepted) return;
    if (data === PING) return accepted.pinged(this.#clock.nowMs);
    this.#counts.messagesIn++;
    this.#deliver(accepted, (live) => live.receive(accepted.id, data));
  }

  closed(socket: ServerSocket): void {
    const accepted = this.#sockets.get(socket);
    if (accepted) this.#deliver(null, (live) => live.closed(accepted.id));
    this.#sockets.delete(socket);
  }

  /** Loses memory and sockets. A write that was not yet confirmed is lost too, unless it had `landed`. */
  crash(landed = false): void {
    this.#platform.interruptWrite(landed);
    this.#leaveMemory();
    this.#awake.ran(this.#clock.nowMs, true);
    for (const socket of this.#sockets.values()) socket.close(ABNORMAL_CLOSURE, "");
  }

  /** Loses memory, and keeps the sockets. */
  hibernate(): void {
    const simulation = this.match?.inside.simulation;
    if (!simulation) return;
    this.#leaveMemory();
    this.#edited = simulation;
  }

  #openCopy(): OpenedMatch {
    if (!this.#shown) {
      this.#shown = openStored(this.rules, this.lastSegmentRows, this.#clock.nowMs);
      carryEdits(this.#edited, this.#shown.simulation);
      this.#edited = this.#shown.simulation;
    }
    return this.#shown;
  }

  #run<Out>(event: (live: DurableMatch) => Out): Out {
    const live = this.#live ?? this.#wake();
    this.#activeAtMs = this.#clock.nowMs;
    try {
      const answer = event(live);
      if (this.#live === live) this.afterEvent?.(live.runner.authority);
      return answer;
    } finally {
      this.#releaseWaiters();
      this.#awake.ran(this.#clock.nowMs, this.canHibernate);
    }
  }

  /** Runs an event that has no caller to throw to. If the match cannot be opened, the socket is told why. */
  #deliver(socket: AcceptedSocket | null, event: (live: DurableMatch) => void): void {
    try {
      this.#run(event);
    } catch (error) {
      if (!(error instanceof EdgetickError && (error.code === "cannot_open" || error.code === "not_found")))
        throw error;
      if (error.code === "cannot_open") this.#log(error.message);
      socket?.close(CLOSE_CODES[error.code], error.message);
    }
  }

  #wake(): DurableMatch {
    const live = this.#start({ rows: this.lastSegmentRows, sockets: [...this.#sockets.values()] });
    carryEdits(this.#edited, live.runner.authority.inside.simulation);
    return live;
  }

  #start(from: ConstructorParameters<typeof DurableMatch>[3]): DurableMatch {
    if ("rows" in from) this.#counts.rowsRead += from.rows.size + WAKE_LOOKUPS;
    const live = (this.#live = new DurableMatch(this.rules, this.#settings, this.#ports(), from));
    const clock = this.#clock;
    const hibernateIfIdle = (): void => {
      if (this.#live !== live) return;
      const idleAtMs = (this.canHibernate ? this.#activeAtMs : clock.nowMs) + HIBERNATE_AFTER_MS;
      if (idleAtMs <= clock.nowMs) this.hibernate();
      else clock.at(idleAtMs, hibernateIfIdle);
    };
    clock.at(clock.nowMs + HIBERNATE_AFTER_MS, hibernateIfIdle);
    return live;
  }

  #leaveMemory(): void {
    this.#cancelTimer?.();
    this.match?.inside.simulation.engine?.free();
    this.#live = this.#edited = this.#shown = null;
    this.#releaseWaiters();
  }

  #releaseWaiters(): void {
    const { match } = this;
    for (const [resolve, condition] of this.#waiters) {
      if (match && !condition(match)) continue;
      this.#waiters.delete(resolve);
      resolve();
    }
  }

  #ports(): ObjectPlatform {
    const [clock, neighbours] = [this.#clock, this.#neighbours];
    return {
      clock: { now: () => clock.nowMs, setTimer: (callback, atMs) => this.#setTimer(callback, atMs) },
      storage: this.#platform,
      setAlarm: (atMs) => this.#platform.setAlarm(atMs),
      services: {
        publishListing: (listing, init, onLost) => neighbours.publishListing(listing, init, this.#inThisBoot(onLost)),
        deliverReport: (report, onDelivered, createdAtMs) =>
          neighbours.deliverReport(report, this.#inThisBoot(onDelivered), createdAtMs),
        callBackend: (call, onSettled) => {
          const settle = this.#inThisBoot(onSettled);
          clock.at(clock.nowMs, () => void this.gate.call(call).then(settle));
        },
        registry: {
          list: (update, onSettled) => {
            this.#counts.indexUpdates++;
            neighbours.registry.list(update, this.#inThisBoot(onSettled));
          },
          record: (code, players, onSettled) => neighbours.registry.record(code, players, this.#inThisBoot(onSettled)),
          release: (code, players) => neighbours.registry.release(code, players),
        },
        emit: (event) => this.onEvent?.(event),
        log: this.#log,
        // Production restores the match. A test should see the error instead.
        crashed: (error) => {
          throw error;
        },
      },
    };
  }

  /** Makes a callback run as an event of its own, unless the match has left memory by then. */
  #inThisBoot<Answer extends unknown[]>(callback: (...answer: Answer) => void): (...answer: Answer) => void {
    const [clock, live] = [this.#clock, this.#live];
    return (...answer) => void clock.at(clock.nowMs, () => this.#live === live && this.#run(() => callback(...answer)));
  }

  /** A runner has one timer at a time. While it is pending, the object cannot hibernate. */
  #setTimer(callback: () => void, atMs: number): () => void {
    const cancel = this.#clock.at(atMs, () => {
      this.#cancelTimer = null;
      this.#run(callback);
    });
    return (this.#cancelTimer = () => {
      this.#cancelTimer = null;
      cancel();
    });
  }
}
