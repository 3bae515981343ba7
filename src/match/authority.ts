import { fail } from "../core/errors.ts";
import type { Rules } from "../core/game/rules.ts";
import type { Pass } from "../core/protocol/messages.ts";
import { type Assembly, type AssemblyHost, assemble } from "./assemble.ts";
import { Deadlines } from "./deadlines.ts";
import { MemoryPool } from "./memory/memory-pool.ts";
import type { OperatorRequests } from "./operator-requests.ts";
import type { Pacing, PacingContext } from "./pacing/pacing.ts";
import { Journal } from "./persistence/journal.ts";
import { type OpenedMatch, newSimulation, openStored } from "./persistence/opening.ts";
import { newStoredRoom, prepareWrite } from "./persistence/room-storage.ts";
import { segmentStarting } from "./persistence/segment-writes.ts";
import { BLOCKING, ROUTINE } from "./persistence/write-scheduler.ts";
import { planSchedule } from "./plan-schedule.ts";
import type * as ports from "./ports.ts";
import { statusOf, storedPlayersOf, summaryOf } from "./registry/describe.ts";
import type { MatchSummary, MatchUpdate, PlayerStatus, RecordOutcomes } from "./registry/entries.ts";
import { resume } from "./resume.ts";
import type { RematchOffer } from "./room/rematch.ts";

export interface AuthoritySettings extends ports.MatchSettings {
  /** Lets pages carry the match. Only the edge gives it, so that no page bundles it. */
  readonly createAnchor?: AssemblyHost["createAnchor"];
  /** Replaces the pacing of play that the game's mode has. A mesh's ticks run when their parts have come. */
  readonly createPacing?: (context: PacingContext) => Pacing;
}

/**
 * One match, with no I/O and no knowledge of a platform. Its caller is a MatchRunner, which repeats three steps:
 *
 * 1. Tell it of one event: a request such as `admit`, a socket's `open`, `receive` or `closed`, or the outcome of an
 *    effect, such as `stored`.
 * 2. Call `poll`. When a timer fires, this is the first step.
 * 3. Carry out the effects that `poll` returned.
 */
export class Authority {
  readonly #match: Assembly;
  readonly #replayKeepMs: number;
  readonly #logs: string[] = [];
  #nowMs: number;
  /** True when an event other than an input packet needs handling before the next tick. */
  #needsPoll = true;
  #roomChanged = false;
  /** True when a write has just released the sends that were held for it. */
  #wasReleased = false;

  /** Throws `"bad_options"`. */
  static create(
    rules: Rules,
    settings: AuthoritySettings,
    { secret, screen, ...init }: ports.MatchInit,
    nowMs: number,
  ): Authority {
    const simulation = newSimulation(rules, init);
    const first = segmentStarting(simulation, "setup");
    const journal = new Journal({ ...first, segment: { ...first.segment, givenSecret: secret } }, simulation);
    const room = newStoredRoom(init, nowMs);
    const authority = new Authority({ simulation, room, journal, migrated: false }, false, settings, nowMs);
    authority.#match.writes.request(BLOCKING);
    authority.#match.events.made();
    authority.#match.admission.holdSeats(nowMs);
    if (screen !== undefined) authority.addScreen(screen, nowMs);
    authority.#match.executor.setUp(secret, nowMs);
    return authority;
  }

  /** `rows` are those of the last segment and its keyframe. Throws `"cannot_open"`, and then the rows must be kept. */
  static restore(
    rules: Rules,
    settings: AuthoritySettings,
    rows: ReadonlyMap<string, Uint8Array>,
    nowMs: number,
    sockets: Iterable<ports.SurvivingSocket> = [],
  ): Authority {
    const opened = openStored(rules, rows, nowMs);
    const authority = new Authority(opened, true, settings, nowMs);
    resume(authority.#match, opened.migrated, [...sockets], nowMs);
    return authority;
  }

  private constructor(opened: OpenedMatch, isStored: boolean, settings: AuthoritySettings, nowMs: number) {
    const { entropy, replayKeepMs, memory, hasRegistry, isOnPage = false } = settings;
    this.#nowMs = nowMs;
    this.#replayKeepMs = replayKeepMs;
    this.#match = assemble(opened, {
      entropy,
      hasFreeWrites: settings.hasFreeWrites,
      policy: settings.policy,
      memory: memory ?? new MemoryPool(),
      registry: hasRegistry ? { isStored } : null,
      isOnPage,
      createPacing: settings.createPacing,
      createAnchor: settings.createAnchor,
      nowMs: () => this.#nowMs,
      log: (line) => void this.#logs.push(line),
      needsPoll: () => void (this.#needsPoll = true),
      roomChanged: () => void (this.#roomChanged = true),
    });
  }

  get init(): ports.MatchInit {
    return this.#match.room.lifecycle.init;
  }

  /** Whether the answers of `admit`, `watch` and `rematch` are in storage, and so may be given. */
  get durable(): boolean {
    return this.#match.writes.isDurable;
  }

  /** For the simulator, the benchmarks and a local match, which look inside. */
  get inside(): Assembly {
    return this.#match;
  }

  /** For an operator's request. */
  operate(nowMs: number): OperatorRequests {
    this.wake(nowMs);
    return this.#match.operator;
  }

  get isProbing(): boolean {
    return this.#match.operator.timerMs < Infinity;
  }

  refreshListing(): ports.Listing {
    return this.#match.listing.refresh(this.#nowMs);
  }

  /** Seats all of them or none. Throws `"full"`, `"locked"`, `"kicked"`, `"ended"` or `"bad_team"`. */
  admit(
    entrants: readonly ports.Entrant[],
    nowMs: number,
    route: ports.AdmissionRoute = { by: "lobby" },
  ): Omit<Pass, "code">[] {
    this.wake(nowMs);
    const passes = this.#match.admission.admit(entrants, route, nowMs);
    this.#match.events.admitted(entrants);
    return passes;
  }

  /** This player has asked for their seat, and `admit` will follow within seconds. The seat does not expire meanwhile. */
  expect(player: string, nowMs: number): void {
    const { room, passes } = this.#match;
    const seat = room.seatOf(player);
    this.wake(nowMs);
    if (seat?.isClaimed && !room.lifecycle.ended) passes.renewIfExpiring(seat, nowMs);
  }

  watch(player: string, nowMs: number, edition?: string): Omit<Pass, "code"> {
    this.wake(nowMs);
    return this.#match.admission.watch(player, nowMs, edition);
  }

  addScreen(player: string, nowMs: number): void {
    this.wake(nowMs);
    this.#match.admission.addScreen(player, nowMs);
  }

  successorFor(player: string): string | null {
    return this.#match.admission.successorFor(player);
  }

  rematch(player: string, proposedCode: string, nowMs: number): RematchOffer {
    this.#checkEnded();
    this.wake(nowMs);
    return this.#match.admission.rematch(player, proposedCode, nowMs);
  }

  /** A replay shows everything that was hidden, so it waits for the end and goes only to those whom the policy names. */
  checkReplayAccess(player: string): void {
    this.#checkEnded();
    this.#match.admission.checkMayHaveReplay(player);
    this.checkHasReplay();
  }

  checkHasReplay(): void {
    if (this.#match.room.lifecycle.ended && this.#match.journal.isErased)
      fail("replay_erased", "This replay was erased, because the data of one of its players was deleted.");
  }

  get summary(): MatchSummary {
    return summaryOf(this.#match.room);
  }

  /** Everyone whose id this match stores. */
  get storedPlayers(): string[] {
    return [...storedPlayersOf(this.#match.room)];
  }

  statusOf(player: string): PlayerStatus {
    return statusOf(this.#match.room, player, this.#match.simulation.options, this.#replayKeepMs);
  }

  /** These players have a place here that their index has not heard of. The match records them, and evicts the banned. */
  noteUnrecorded(players: readonly string[]): void {
    this.#needsPoll = true;
    this.#match.registry?.noteUnrecorded(players, this.#nowMs);
  }

  get isRecording(): boolean {
    return this.#match.registry?.isRecording ?? false;
  }

  recorded(players: readonly string[], outcomes: RecordOutcomes, nowMs: number): void {
    this.wake(nowMs);
    this.#match.registry?.recorded(players, outcomes, nowMs);
  }

  listed(update: MatchUpdate, hasArrived: boolean, nowMs: number): void {
    this.wake(nowMs);
    this.#match.registry?.listed(update, hasArrived, nowMs);
  }

  /** Returns true once the tick that ran it is stored. Until then, ask again with the same `id`. */
  signal(id: string, name: string, payload: unknown, nowMs: number): boolean {
    this.wake(nowMs);
    return this.#match.backend.signal(id, name, payload);
  }

  isSignalPending(id: string): boolean {
    return this.#match.backend.isSignalPending(id);
  }

  /** Whether the backend has taken every call about this player. */
  hasDeliveredFor(player: string): boolean {
    return this.#match.backend.isSettled(player);
  }

  called(call: ports.BackendCall, outcome: ports.CallOutcome, nowMs: number): void {
    this.wake(nowMs);
    this.#match.backend.settle(call, outcome, nowMs);
  }

  open(id: ports.ConnectionId, nowMs: number): void {
    this.wake(nowMs);
    this.#match.connections.open(id, nowMs);
  }

  receive(id: ports.ConnectionId, data: Uint8Array | string, nowMs: number): void {
    this.#nowMs = nowMs;
    const connection = this.#match.connections.get(id);
    if (connection) this.#match.reader.read(connection, data, nowMs);
  }

  /** The transport saw that this socket was alive at that time. It needs no poll. */
  heard(id: ports.ConnectionId, atMs: number): void {
    this.#match.connections.get(id)?.pinged(atMs);
  }

  closed(id: ports.ConnectionId, nowMs: number): void {
    this.wake(nowMs);
    this.#match.connections.remove(id, nowMs);
  }

  /** Makes the next poll check every deadline. */
  wake(nowMs: number): void {
    this.#nowMs = nowMs;
    this.#needsPoll = true;
  }

  stored(nowMs: number): void {
    this.wake(nowMs);
    const { writes } = this.#match;
    this.#wasReleased = writes.holdsSends;
    writes.stored();
  }

  listingLost(nowMs: number): void {
    this.wake(nowMs);
    this.#match.listing.noteLost();
  }

  reported(nowMs: number): void {
    this.wake(nowMs);
    this.#match.room.lifecycle.reportDelivered();
    this.#match.writes.request(ROUTINE);
  }

  /** Does all that is due, in the order of a tick. Returns null if only inputs have come, which wait for their tick. */
  poll(nowMs: number, permit: ports.TickPermit): ports.Effects | null {
    const { room, connections, handshake, timeouts, broadcaster, listing, backend, anchor } = this.#match;
    this.#nowMs = nowMs;
    this.#pacing.startClock(permit, nowMs);
    const isOnlyTicking = !this.#needsPoll && this.#pacing.clock !== null;
    if (isOnlyTicking && nowMs < this.#pacing.clock!.nextTickMs && !connections.hasCloses) return null;

    // 1. Run a shared screen's commands, drop the connections and seats that have timed out, and begin the calls that are due.
    this.#match.intake.settleScreen(nowMs);
    let deadlines = timeouts.enforce(nowMs, isOnlyTicking);
    anchor?.update(deadlines, isOnlyTicking);
    const calls = backend.takeDue(new Deadlines(nowMs));
    // 2. Run the ticks that are due on the clock. What has been held is sent first, since they may hold it again.
    if (this.#wasReleased && this.#pacing.clock) this.#broadcast(nowMs);
    this.#wasReleased = false;
    if (this.#guard(() => this.#pacing.tickBeforeSending(permit, nowMs), false)) broadcaster.markSendDue();
    // 3. Send what clients may see, and then hand the match to players' pages if they can run it.
    if (anchor?.isHandingOver) broadcaster.markSendDue();
    this.#broadcast(nowMs);
    if (anchor?.isHandingOver) anchor.handOver(deadlines);
    // 4. Run a turn, or a change in the waiting room. Clients see it in the poll after it is stored.
    const tookTurn = this.#guard(() => this.#pacing.tickAfterSending(nowMs), true);
    if (tookTurn || room.lifecycle.ended) {
      deadlines = timeouts.enforce(nowMs, false);
      anchor?.update(deadlines, false);
    }
    const mayHaveChanged = this.#needsPoll || this.#roomChanged || tookTurn || room.lifecycle.ended !== null;
    this.#needsPoll = this.#roomChanged = false;
    // An object is not told that it is leaving memory, so a match that is not ticking keeps no engine.
    const { engine } = this.#match.simulation;
    if (engine?.isSaved && !this.#pacing.clock && (!this.#match.carry || room.lifecycle.ended)) engine.free();
    // 5. Report the result, write, tell the Lobby, and plan the next poll.
    return {
      report: this.#takeReport(deadlines),
      calls: calls.concat(backend.takeDue(deadlines)),
      write: this.#takeWrite(nowMs),
      listing: listing.takeDue(deadlines, mayHaveChanged, this.durable),
      registry: this.#match.registry?.takeDue(deadlines, this.#pacing.clock !== null),
      schedule: planSchedule(this.#match, this.#pacing, deadlines, this.#replayKeepMs),
      sends: anchor ? [...broadcaster.takeSends(), ...anchor.takeSends()] : broadcaster.takeSends(),
      attachments: [...handshake.takeAttachments(), ...broadcaster.takeAttachments()],
      closes: connections.takeCloses(this.#areDeparturesStored),
      logs: this.#logs.splice(0),
      events: this.#match.events.takeDue(),
    };
  }

  /** A leaver keeps the seat until their last commands have run, and only then is the departure written. */
  get #areDeparturesStored(): boolean {
    const { room, writes } = this.#match;
    return (
      writes.isDurable && (room.lifecycle.ended !== null || !room.seats.some(({ presence }) => presence === "leaving"))
    );
  }

  get #pacing(): Pacing {
    const { simulation, playPacing, waitingRoomPacing, anchor } = this.#match;
    return anchor?.pacing ?? (simulation.state.started ? playPacing : waitingRoomPacing);
  }

  #checkEnded(): void {
    const { room, writes } = this.#match;
    if (!room.lifecycle.ended || writes.holdsSends) fail("not_ended", "This match has not ended yet.");
  }

  /** Runs work that calls the author's code. A throw ends this match, and then `onThrow` is returned. */
  #guard(work: () => boolean, onThrow: boolean): boolean {
    try {
      return work();
    } catch (error) {
      this.#match.executor.endOnError(error, this.#nowMs);
      return onThrow;
    }
  }

  #broadcast(nowMs: number): void {
    const { broadcaster, executor, playPacing, writes } = this.#match;
    if (writes.holdsSends) return;
    try {
      broadcaster.broadcast(this.#pacing, playPacing.minInputEvery, nowMs);
    } catch (error) {
      // A visibility function threw, when some clients had been sent this tick and others not.
      executor.endOnError(error, nowMs);
      broadcaster.welcomeAgain();
    }
  }

  #takeReport(deadlines: Deadlines): ports.MatchReport | undefined {
    const { room, writes } = this.#match;
    const report = writes.holdsSends ? undefined : room.lifecycle.takeDueReport(deadlines);
    // The count of retries is stored, or the back-off would start again at every restore.
    if (report && room.lifecycle.reportAttempts! > 1) writes.request(ROUTINE);
    return report;
  }

  #takeWrite(nowMs: number): ports.Write | undefined {
    const { writes, executor } = this.#match;
    if (writes.dueAtMs(nowMs, this.#pacing.clock?.tickMs ?? null) > nowMs) return undefined;
    try {
      return writes.begin(prepareWrite(this.#match, nowMs), nowMs);
    } catch (error) {
      // The state has outgrown storage, so the match ends on the last state that fitted.
      executor.rollBack();
      executor.endOnError(error, nowMs);
      return writes.begin(prepareWrite(this.#match, nowMs), nowMs);
    }
  }
}
