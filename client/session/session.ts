import type { Packed } from "../../src/core/codec/field-type.ts";
import { EdgetickError, fail } from "../../src/core/errors.ts";
import type { Result } from "../../src/core/game/context.ts";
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
  type Phase,
  type Welcome,
} from "../../src/core/protocol/messages.ts";
import type { Sealer, Sealing, Unrevealed } from "../../src/core/simulation/sealed/kit.ts";
import type { Player, Status } from "../api/match.ts";
import { CommandQueue } from "../connection/command-queue.ts";
import { leaveWhileOffline } from "../connection/leave-while-offline.ts";
import { ReconnectingLink } from "../connection/reconnecting-link.ts";
import type { Environment } from "../connection/ports.ts";
import { Uplink } from "../connection/uplink.ts";
import { SnapshotReplica } from "../replication/snapshot-replica.ts";
import { dispatchTo } from "./event-dispatch.ts";
import { Listeners } from "./listeners.ts";
import { Netcode } from "./netcode.ts";

/** A lockstep client that has fallen behind catches up for this long in each frame, so that drawing goes on. */
const CATCH_UP_BUDGET_MS = 8;

/** One player's side of one match: it joins the link to the netcode, and keeps what the server has said. */
export class Session {
  readonly game: Game;
  readonly environment: Environment;
  readonly listeners: Listeners;
  readonly uplink: Uplink;
  readonly link: ReconnectingLink;
  readonly pass: Pass;
  readonly seat: number;
  readonly switches = { predict: true, interpolate: true };
  readonly counts = { bytesDown: 0, bytesUp: 0, snapshots: 0, corrections: 0, mispredicted: null as string | null };
  /** Made by the first welcome, before the author has the match. */
  netcode!: Netcode;
  id = "";
  options: unknown;
  roster: readonly Player[] = [];
  locked = false;
  status: Status = "connecting";
  error: EdgetickError | null = null;
  result: Result | null = null;
  /** The seconds of play at a tick, and when that was heard. */
  clock = { seconds: 0, tick: 0, atMs: 0 };
  phase: Phase = "waiting";
  readonly #rules: Rules | undefined;
  readonly #hello: Hello;
  readonly #commands: CommandQueue;
  /** Answers to commands, each held until `confirmed` has reached the tick that it came with. Only lockstep lags. */
  #answers: [tick: number, notice: Notice][] = [];
  #sealer: Sealer | undefined;
  #epoch: number | undefined;
  #timer = { atMs: Infinity, cancel: (): void => {} };

  constructor(game: Game, rules: Rules | undefined, pass: Pass, environment: Environment) {
    if (game.mode === "lockstep" && !rules)
      fail("bad_definition", `${game.name} is a lockstep game: pass its rules, not the game.`);
    this.game = game;
    this.#rules = rules;
    this.environment = environment;
    this.pass = pass;
    this.seat = pass.seat ?? -1;
    this.listeners = new Listeners(environment.now(), (error) => environment.reportError(error));
    this.#commands = new CommandQueue(game.layout);
    this.uplink = new Uplink(game, this.#commands);
    const { name, version, layout } = game;
    const stream = randomHex(() => environment.entropy(), 2);
    this.#hello = {
      protocol: PROTOCOL_VERSION,
      game: name,
      version,
      fingerprint: layout.fingerprint,
      token: pass.token,
      stream,
      capabilities: CAPABILITIES.length > 0 ? CAPABILITIES : undefined,
    };
    this.link = new ReconnectingLink(environment, {
      opened: (nowMs) => {
        this.uplink.connected(nowMs);
        const resume =
          this.#epoch === undefined ? undefined : ([this.#epoch, this.netcode.replica.receivedTick] as const);
        this.#send(encodeHello({ ...this.#hello, resume }));
      },
      message: (bytes, nowMs) => this.#receive(bytes, nowMs),
      lost: () => {
        if (this.status === "ended") this.link.close();
        else if (this.netcode) this.#setStatus("reconnecting");
        this.wakeAt(environment.now());
      },
      failed: (error) => this.close(error),
    });
  }

  get isOver(): boolean {
    return this.status === "ended" || this.status === "closed";
  }

  /** Does everything that is due. Timers, messages and drawing all call it, so a hidden tab still keeps up. */
  poll(): void {
    const { environment, link, netcode } = this;
    const nowMs = environment.now();
    let nextMs = Infinity;
    if (netcode && (link.isUp || this.status === "ended")) {
      const packet = netcode.advance(nowMs, () => environment.now() - nowMs > CATCH_UP_BUDGET_MS);
      if (packet && !this.isOver) this.#send(packet);
      nextMs = netcode.nextMs(nowMs);
      const { tick } = netcode.replica.timeline.newest;
      while (this.#answers[0] && this.#answers[0][0] <= tick) this.#commands.settle(this.#answers.shift()![1]);
      // A lockstep match has ended for this client when its own simulation has got there.
      const caughtUp = tick === netcode.replica.receivedTick;
      if (this.phase !== "ended" || caughtUp) this.#setStatus(this.phase);
      if (this.isOver) netcode.predictor.cancelPending();
    }
    this.wakeAt(Math.min(nextMs, link.poll(nowMs, !netcode?.ticking)));
    this.listeners.drain();
  }

  wakeAt(atMs: number): void {
    if (atMs >= this.#timer.atMs) return;
    this.#timer.cancel();
    const fire = (): void => {
      this.#timer.atMs = Infinity;
      this.poll();
    };
    this.#timer = {
      atMs,
      cancel: this.environment.setTimer(fire, Math.max(1, Math.ceil(atMs - this.environment.now()))),
    };
  }

  command(index: number, payload: Packed): Promise<void> {
    if (this.isOver) fail(this.status, `The match has ${this.status}.`);
    if (this.seat < 0) fail("forbidden", "A spectator cannot send commands.");
    const { kit } = this.game.layout.commands[index]!;
    const answer = this.#commands.add(
      index,
      kit ? this.#sealer!.commit(index, payload, () => this.environment.entropy()) : payload,
    );
    if (kit) this.#keepSalts();
    this.wakeAt(this.environment.now());
    return answer;
  }

  /** Closes at the player's wish. */
  quit(givesUpSeat: boolean): void {
    if (this.status === "closed") return;
    if (this.link.isUp) {
      // Commands that were issued before leaving still go, ahead of it and without waiting their turn.
      while (this.#commands.hasUnsent) this.#send(this.uplink.flush(null, false, 0, Infinity, () => null)!);
      if (givesUpSeat) this.#send(Uint8Array.of(LEAVE));
    } else if (givesUpSeat && this.game.mode === "turns" && this.seat >= 0 && !this.isOver) {
      // In the other modes the seat soon expires, but here the others would wait for good.
      const said = leaveWhileOffline(this.environment, encodeHello(this.#hello));
      this.environment.onClosing?.(said);
    }
    this.close(null);
  }

  /** `error` is null when the player chose to go. A match that has ended stays so when the server lets go. */
  close(error: EdgetickError | null): void {
    this.link.close();
    this.#timer.cancel();
    this.#timer.atMs = Infinity;
    if (error && this.isOver) return;
    this.error = error;
    this.#setStatus("closed");
    this.listeners.drain();
  }

  #send(bytes: Uint8Array): void {
    this.counts.bytesUp += bytes.length;
    this.link.send(bytes);
  }

  #setStatus(status: Status): void {
    if (status === this.status || this.status === "closed") return;
    this.status = status;
    if (this.isOver) this.#commands.rejectAll(this.error ?? new EdgetickError(status, `The match has ${status}.`));
    this.listeners.emit("status", status);
  }

  #receive(bytes: Uint8Array, nowMs: number): void {
    try {
      const { header, body } = decodeMessage(this.game.layout, bytes);
      const { notice } = header;
      if (notice?.welcome) this.#welcome(notice.welcome);
      this.counts.bytesDown += bytes.length;
      this.counts.snapshots += body ? 1 : 0;
      this.uplink.received(bytes.length, header.receipt);
      this.netcode.receive(header, body, nowMs);
      if (notice) this.#notice(notice, nowMs);
    } catch (error) {
      // What follows builds on this message, so only a fresh start can mend it.
      this.environment.reportError(error);
      return this.link.drop();
    }
    this.poll();
  }

  #welcome({ id, epoch, options }: Welcome): void {
    const { game, seat } = this;
    [this.id, this.options, this.roster, this.locked, this.#answers] = [id, options, [], false, []];
    const replica = (): Netcode["replica"] =>
      game.mode === "lockstep"
        ? new (this.#rules as RulesWithReplica).LockstepReplica(this.#rules!, seat)
        : new SnapshotReplica(game, this);
    this.netcode ??= new Netcode(game, replica(), this.uplink, this.switches, dispatchTo(this));
    this.netcode.predictor.reset(epoch !== this.#epoch);
    this.uplink.welcomed();
    this.#epoch = epoch;
    if (!game.sealing) return;
    const [keptFor, kept] = JSON.parse(this.environment.kept?.get() ?? "[]") as [string?, Unrevealed?];
    this.#sealer = new (game.sealing as Sealing).Sealer(
      game,
      id,
      seat,
      this.#sealer?.unrevealed ?? (keptFor === id ? kept : {}),
    );
  }

  #notice(notice: Notice, nowMs: number): void {
    const { roster = [], left = [], rounds, finishedRounds = [] } = notice;
    this.phase = notice.phase ?? this.phase;
    this.locked = notice.locked ?? this.locked;
    this.result = notice.result ?? this.result;
    this.uplink.inputEvery = notice.inputEvery ?? this.uplink.inputEvery;
    if (notice.time !== undefined)
      this.clock = { seconds: notice.time, tick: this.netcode.replica.receivedTick, atMs: nowMs };
    if (notice.roster || notice.locked !== undefined) {
      const kept = this.roster.filter(
        ({ seat }) => !left.includes(seat) && !roster.some((entry) => entry.seat === seat),
      );
      this.roster = [...kept, ...roster].sort((a, b) => a.seat - b.seat);
      this.listeners.emit("roster", this.roster);
    }
    if (notice.answered) this.#answers.push([this.netcode.replica.receivedTick, notice]);
    for (const round of finishedRounds) {
      this.listeners.emitOrHold(`reveal ${round.command}`, nowMs, this.#sealer!.verify(round));
    }
    if (!rounds) return;
    // A refused reveal shows in the round's outcome, so its own answer is of no interest.
    for (const [index, envelope] of this.#sealer!.update(rounds)) this.#commands.add(index, envelope).catch(() => {});
    this.#keepSalts();
  }

  #keepSalts(): void {
    this.environment.kept?.set(JSON.stringify([this.id, this.#sealer!.unrevealed]));
  }
}
