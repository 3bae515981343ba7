import type { Packed } from "../../src/core/codec/field-type.ts";
import { EdgetickError, fail } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import { randomHex } from "../../src/core/math/random.ts";
import { CAPABILITIES } from "../../src/core/protocol/capabilities.ts";
import { decodeMessage, encodeHello } from "../../src/core/protocol/client-codec.ts";
import type { RulesWithReplica } from "../../src/core/protocol/lockstep/lockstep-replica.ts";
import {
  type Hello,
  LEAVE,
  type Notice,
  PROTOCOL_VERSION,
  type Pass,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import { STATE, pack, unpack } from "../../src/core/schema/pack.ts";
import type { SealedClient, Sealing } from "../../src/core/simulation/sealed/kit.ts";
import { type WorldReader, createWorldReader } from "../../src/core/world/readonly-world.ts";
import type { Timeline } from "../../src/core/world/timeline.ts";
import { CommandQueue } from "../connection/command-queue.ts";
import { DeferredPresses } from "../connection/deferred-presses.ts";
import { ensureLeave } from "../connection/leave-seat.ts";
import type { Environment } from "../connection/ports.ts";
import { type Link, type LinkListener, ReconnectingLink } from "../connection/reconnecting-link.ts";
import { Uplink } from "../connection/uplink.ts";
import { type ModeStrategy, strategyOf } from "../replication/mode-strategy.ts";
import { SnapshotReplica } from "../replication/snapshot-replica.ts";
import { createEventDispatch } from "./event-dispatch.ts";
import { Listeners } from "./listeners.ts";
import type { MatchSource, Stats, Status, Topology } from "./match-source.ts";
import { Netcode } from "./netcode.ts";
import { RoomState } from "./room-state.ts";

/** Gives a Session another link than one socket to the edge. */
export type LinkFactory = (listener: LinkListener, session: Session) => Link;

/** One player's side of one match. It joins the link to the netcode, and owns the status and the only timer. */
export class Session implements MatchSource {
  readonly game: Game;
  readonly environment: Environment;
  readonly listeners: Listeners;
  readonly link: Link;
  readonly pass: Pass;
  readonly room: RoomState;
  /** Made by the first welcome, before the author has the match. */
  netcode!: Netcode;
  status: Status = "connecting";
  error: EdgetickError | null = null;
  /** Whoever moves the match assigns it, and emits "topology" with the new value. */
  declare topology?: Topology;
  readonly #rules: Rules | undefined;
  readonly #strategy: ModeStrategy;
  readonly #hello: Hello;
  readonly #commands: CommandQueue;
  readonly #uplink: Uplink;
  readonly #sealed: SealedClient | undefined;
  readonly #presses: DeferredPresses;
  readonly #stopWatchingPage: (() => void) | undefined;
  readonly #readView: WorldReader;
  readonly #traffic = { bytesDown: 0, bytesUp: 0, snapshots: 0 };
  /** The server's last report of the time of play, with the tick and the local time at which it came. */
  #reportedTime: readonly [seconds: number, tick: number, atMs: number] = [0, 0, 0];
  /** Answers to commands, each held until `confirmed` has reached the tick that it came with. Only lockstep lags. */
  #answers: [tick: number, notice: Notice][] = [];
  #timerAtMs = Infinity;
  /** Until then, messages are only decoded. After a reconciliation, this is as far off as that took. */
  #catchUpUntilMs = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(
    game: Game,
    rules: Rules | undefined,
    pass: Pass,
    environment: Environment & { createLink?: LinkFactory },
  ) {
    this.#strategy = strategyOf(game);
    if (this.#strategy.simulates && !rules)
      fail("bad_definition", `${game.name} is a lockstep game: pass its rules, not the game.`);
    this.game = game;
    this.#rules = rules;
    this.environment = environment;
    this.pass = pass;
    this.room = new RoomState(pass);
    this.listeners = new Listeners(environment, (tick) => this.netcode.isDrawn(tick));
    this.#commands = new CommandQueue(game.layout);
    this.#uplink = new Uplink(game, this.#commands);
    this.#sealed = game.sealing && new (game.sealing as Sealing).Client(game, environment);
    this.#presses = new DeferredPresses(environment, (index, viewTick) => this.queuePress(index, viewTick));
    this.#readView = createWorldReader(game.layout.tables);
    this.#hello = {
      protocol: PROTOCOL_VERSION,
      game: game.name,
      version: game.version,
      fingerprint: game.layout.fingerprint,
      token: pass.token,
      stream: randomHex(() => environment.entropy(), 2),
      capabilities: CAPABILITIES,
    };
    const listener: LinkListener = {
      opened: (nowMs) => {
        this.#uplink.connected(nowMs);
        const resume = this.#hasJoined ? ([this.room.epoch, this.netcode.replica.receivedTick] as const) : undefined;
        this.#send(encodeHello({ ...this.#hello, resume }));
      },
      message: (bytes, nowMs) => this.#receive(bytes, nowMs),
      ponged: (rttMs) => this.netcode?.ponged(rttMs),
      lost: () => {
        if (this.status === "ended") this.link.close();
        else if (this.#hasJoined) this.#setStatus("reconnecting");
        this.wake();
      },
      failed: (error) => this.#close(error),
    };
    this.link = environment.createLink?.(listener, this) ?? new ReconnectingLink(environment, listener);
    this.#stopWatchingPage = environment.onResume?.(() => this.checkLink());
  }

  get timeline(): Timeline {
    return this.netcode.replica.timeline;
  }

  get time(): number {
    const [seconds, tick, atMs] = this.#reportedTime;
    const { phase } = this.room;
    if (this.#strategy.eventDriven) return seconds + (phase === "playing" ? (this.environment.now() - atMs) / 1000 : 0);
    return phase === "waiting" ? 0 : seconds + (this.timeline.newest.tick - tick) / this.game.tickRate;
  }

  get stats(): Stats {
    const { link, netcode } = this;
    const { predictor, interpolator } = netcode;
    const awaitedSinceMs = Math.min(link.awaitedSinceMs, netcode.overdueAtMs(link.heardAtMs));
    return {
      ...this.#traffic,
      corrections: predictor.corrections,
      mispredicted: predictor.mispredicted,
      rttMs: Math.max(netcode.rttMs, this.environment.now() - awaitedSinceMs),
      interpolationDelayMs: interpolator.clock.delayMs,
      starved: interpolator.starved,
    };
  }

  /** Does everything that is due. Timers, messages and drawing all call it, so a hidden tab still keeps up. */
  poll(): void {
    const { environment, link, netcode, room } = this;
    const nowMs = environment.now();
    let advanceAtMs = Infinity;
    this.#presses.releaseIfDue();
    if (netcode && (link.isUp || this.status === "ended")) {
      const packet = netcode.advance(nowMs);
      if (packet && !this.#isOver) this.#send(packet);
      advanceAtMs = netcode.nextAdvanceAtMs(nowMs);
      const { tick } = this.timeline.newest;
      while (this.#answers[0] && this.#answers[0][0] <= tick) this.#commands.settle(this.#answers.shift()![1]);
      // A lockstep match ends for this client only when its own simulation has reached the last tick.
      if (room.phase !== "ended" || tick === netcode.replica.receivedTick) this.#setStatus(room.phase);
      if (this.#isOver) netcode.predictor.cancelPending();
    }
    this.#pollAt(Math.min(advanceAtMs, link.poll(nowMs, !netcode?.ticking)));
    this.listeners.drain();
  }

  wake(): void {
    this.#pollAt(this.environment.now());
  }

  /** Makes sure that the socket has outlived the page's sleep, and replaces it if not. */
  checkLink(): void {
    if (!this.#hasJoined || this.#isOver) return;
    this.link.check(this.environment.now(), this.netcode.rttMs);
    this.wake();
  }

  view(): unknown {
    this.poll();
    return this.#readView(this.netcode.draw(this.environment.now()), this.netcode.predictor.keyOf);
  }

  setInput(changes: unknown): void {
    this.#presses.releaseIfDue();
    this.#uplink.setInput(changes);
  }

  press(index: number): void {
    this.#presses.add(index, this.netcode.interpolator.tickOnScreen(this.environment.now()));
  }

  /** Takes a press whose task has ended. One outside play is dropped, since it would be stale when play starts. */
  queuePress(index: number, viewTick: number): void {
    if (this.status === "playing") this.#uplink.press(index, viewTick);
  }

  command(index: number, payload: Packed): Promise<void> {
    if (this.#isOver) fail(this.status, `The match has ${this.status}.`);
    // The server decides what a shared screen may do.
    if (this.room.seat < 0 && !this.room.isHost) fail("forbidden", "A spectator cannot send commands.");
    const answer = this.#commands.add(index, this.#sealed?.commit(index, payload) ?? payload);
    this.wake();
    return answer;
  }

  quit(givesUpSeat: boolean): void {
    if (this.status === "closed") return;
    if (this.link.isUp) {
      // Unsent commands go first, ignoring the rate limit, so that they run before the leave.
      while (this.#commands.hasUnsent) this.#send(this.#uplink.flush(null, false, 0, Infinity)!);
      if (givesUpSeat) this.#send(Uint8Array.of(LEAVE));
    }

    // A ticking match soon frees a silent seat. One that waits for its players does not, and keeps the others waiting.
    const isSeatKept = this.#strategy.eventDriven || this.room.phase === "waiting";
    if (givesUpSeat && isSeatKept && this.room.seat >= 0 && !this.#isOver) {
      const left = ensureLeave(this.environment, this.link, encodeHello({ ...this.#hello, leaving: true }));
      this.environment.onClosing?.(left);
    }
    this.#close(null);
  }

  get #hasJoined(): boolean {
    return this.status !== "connecting";
  }

  get #isOver(): boolean {
    return this.status === "ended" || this.status === "closed";
  }

  #pollAt(atMs: number): void {
    if (atMs >= this.#timerAtMs) return;
    this.#cancelTimer?.();
    const fire = (): void => {
      this.#timerAtMs = Infinity;
      this.poll();
    };
    this.#timerAtMs = atMs;
    this.#cancelTimer = this.environment.setTimer(fire, Math.max(1, Math.ceil(atMs - this.environment.now())));
  }

  /** `error` is null when the player chose to go. An ended match stays "ended" when the server closes its socket. */
  #close(error: EdgetickError | null): void {
    this.link.close();
    this.#cancelTimer?.();
    this.#timerAtMs = Infinity;
    if (error && this.#isOver) return;
    this.error = error;
    this.#setStatus("closed");
    this.listeners.drain();
  }

  #send(bytes: Uint8Array): void {
    this.#traffic.bytesUp += bytes.length;
    this.link.send(bytes);
  }

  #setStatus(status: Status): void {
    if (status === this.status || this.status === "closed") return;
    this.status = status;
    if (this.#isOver) {
      this.#commands.rejectAll(this.error ?? new EdgetickError(status, `The match has ${status}.`));
      this.#stopWatchingPage?.();
      this.netcode?.replica.dispose();
    }
    this.listeners.emit("status", status);
  }

  #receive(bytes: Uint8Array, nowMs: number): void {
    try {
      const { header, body } = decodeMessage(this.game.layout, bytes);
      const { notice } = header;
      if (notice?.welcome) this.#welcome(notice.welcome);
      this.#traffic.bytesDown += bytes.length;
      if (body) this.#traffic.snapshots++;
      this.#uplink.receive(header, bytes.length);
      this.netcode.receive(header, body, nowMs);
      if (notice) this.#notice(notice, nowMs);
    } catch (error) {
      // Later messages are deltas against this one, so only a new connection can recover.
      this.environment.reportError(error);
      return this.link.drop(error);
    }
    // Reconciling for each snapshot of a backlog can take longer than they took to come, and the page never catches up.
    // The next tick's timer does it once. A change of phase cannot wait for that, since the socket may close first.
    if (nowMs < this.#catchUpUntilMs && this.netcode.predictor.isActive && this.status === this.room.phase) return;
    this.poll();
    this.#catchUpUntilMs = 2 * this.environment.now() - nowMs;
  }

  #welcome(welcome: Welcome): void {
    const { game, room, environment } = this;
    const isNewEpoch = welcome.epoch !== room.epoch;
    // The options come as JSON, in which bytes are arrays.
    const { options } = this.game.layout;
    room.welcome({ ...welcome, options: unpack(options, pack(options, welcome.options, STATE)) });
    this.#answers = [];
    this.netcode ??= new Netcode(
      game,
      this.#strategy,
      // The lockstep replica comes with the rules, so that other games do not bundle the simulation.
      this.#strategy.simulates
        ? new (this.#rules as RulesWithReplica).LockstepReplica(this.#rules!, room.seat, environment)
        : new SnapshotReplica(game, room),
      this.#uplink,
      createEventDispatch(game, this.listeners, environment),
    );
    this.netcode.predictor.reset(isNewEpoch, welcome.input);
    this.#sealed?.welcome(room);
  }

  #notice(notice: Notice, nowMs: number): void {
    const { time } = notice;
    const tick = this.netcode.replica.receivedTick;
    if (time !== undefined) this.#reportedTime = [time, tick, nowMs];
    if (this.room.receive(notice)) this.listeners.emit("roster", this.room.roster);
    if (notice.answered) this.#answers.push([tick, notice]);
    this.#sealed?.receive(notice, this.listeners, this.#commands);
  }
}
