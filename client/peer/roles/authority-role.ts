import { messageOf } from "../../../src/core/errors.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { CLOSE_CODES } from "../../../src/core/protocol/close-codes.ts";
import type { PeerId, Route } from "../../../src/core/protocol/peer/anchor-messages.ts";
import { decodeHello } from "../../../src/core/protocol/server-codec.ts";
import type { Simulation } from "../../../src/core/simulation/simulation.ts";
import type { Checkpoint } from "../../../src/match/carry/checkpoint.ts";
import type { Channel, Lane } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";
import { servePlayer } from "../play/serve.ts";
import type { MatchCopy } from "./match-copy.ts";
import { endToward } from "./own-end.ts";
import { PaceWatch } from "./pace-watch.ts";
import type { Role, RoleContext } from "./role.ts";
import { Safekeeping } from "./safekeeping.ts";

/** The closes that say that a player's page sent what no honest one does. */
const MISCONDUCT: readonly number[] = [CLOSE_CODES.bad_message, CLOSE_CODES.too_large, CLOSE_CODES.rate_limited];
/** A ticking authority looks at its pace and its checkpoints this often. */
const POLL_AFTER_TICK_MS = 250;

/** Runs the rules on this page, and serves every player. */
export class AuthorityRole implements Role {
  readonly #context: RoleContext;
  readonly #copy: MatchCopy;
  readonly #safekeeping: Safekeeping;
  readonly #pace: PaceWatch;
  #route: Route;
  /** Once it has stopped: who was given the match. */
  #state: "running" | "passed to standby" | "given to anchor" | "crashed" | "closed" = "running";
  #connections = 0;
  #polledTick = -1;
  #timer: { readonly atMs: number; cancel(): void } | null = null;

  constructor(context: RoleContext, copy: MatchCopy, route: Route) {
    this.#context = context;
    this.#copy = copy;
    this.#route = route;
    this.#pace = new PaceWatch(context.rules.game);
    this.#safekeeping = new Safekeeping(context, copy, copy.carry.tick > route.tick, () => this.#giveToAnchor());
    copy.carry.anchorHas(route.tick);
    copy.owner = {
      write: (bytes, onStored) => {
        this.#safekeeping.write(bytes, onStored);
        this.#pollAt(context.clock.now());
      },
      polled: () => {
        if (this.#state !== "running" || copy.carry.tick === this.#polledTick) return;
        this.#polledTick = copy.carry.tick;
        this.#safekeeping.feedStandby();
        // The runner is in the middle of a poll, so whatever may stop it waits for a timer.
        this.#pollAt(context.clock.now() + POLL_AFTER_TICK_MS);
      },
      crashed: () => {
        this.#state = "crashed";
        this.reconnected();
      },
    };
    copy.change((carry, nowMs) => {
      carry.showRoom(route.room!, nowMs);
      carry.lead(nowMs);
    });
  }

  get simulation(): Simulation {
    return this.#copy.runner.authority.inside.simulation;
  }

  routed(route: Route): void {
    this.#route = route;
    if (route.recalled) return this.#giveToAnchor();
    if (this.#state !== "running" || route.placement.kind !== "player") return;
    this.#copy.change((carry, nowMs) => carry.showRoom(route.room!, nowMs));
    this.#safekeeping.setStandby(route.placement.standby, route.placement.relieving === true);
    this.#pollAt(this.#context.clock.now());
  }

  reconnected(): void {
    if (this.#state === "crashed") this.#context.anchor.send({ type: "lost", term: this.#context.term });
    else if (this.#state === "given to anchor") this.#safekeeping.sendToAnchor(true);
    else this.#safekeeping.reconnected();
  }

  stored(number: number, tick: number): void {
    this.#safekeeping.anchorStored(number, tick);
    this.#pollAt(this.#context.clock.now());
  }

  accept(from: PeerId, lane: Lane, channel: Channel): void {
    if (lane !== "play" || this.#state !== "running") return channel.close();
    const { rules, clock, anchor } = this.#context;
    this.#serve(from, (listener) => {
      const end = servePlayer(channel, rules, clock, listener);
      const close = (code: number, reason: string): void => {
        if (MISCONDUCT.includes(code)) anchor.send({ type: "refused", peer: from, problem: reason });
        end.close(code, reason);
      };
      return { send: (data) => end.send(data), close };
    });
  }

  connect(own: PlayListener): PlayEnd {
    const { self, clock } = this.#context;
    const listener = this.#serve(self, () => endToward(own, clock));
    return { send: (data) => listener.message(data), close: (code, reason) => listener.close(code, reason) };
  }

  checkpoint(): Checkpoint {
    return this.#copy.carry.checkpoint({ state: true, room: true });
  }

  resign(): void {
    if (this.#state !== "running") return;
    this.#stop();
    if (this.#copy.carry.hasEnded || !this.#safekeeping.passToStandby()) return this.#giveToAnchor();
    this.#state = "passed to standby";
    // The standby may vanish too, and this page will not be here to be asked.
    this.#safekeeping.sendToAnchor(false);
  }

  close(): void {
    this.#stop();
    this.#state = "closed";
    this.#safekeeping.close();
  }

  /** The link shows whose page this is, so its hello gets that participant's alias, whatever token it names. */
  #serve(peer: PeerId, openEnd: (listener: PlayListener) => PlayEnd): PlayListener {
    const { runner, ends } = this.#copy;
    const id = String(++this.#connections);
    let hasGreeted = false;
    const listener: PlayListener = {
      message: (data) => {
        if (!ends.has(id)) return;
        if (hasGreeted || typeof data === "string") return runner.receive(id, data);
        hasGreeted = true;
        try {
          const token = this.#route.peers.find((one) => one.id === peer)?.alias ?? "";
          data = encodeHello({ ...decodeHello(data), token });
        } catch (error) {
          ends.get(id)!.close(CLOSE_CODES.bad_message, messageOf(error));
          return listener.close(CLOSE_CODES.bad_message, "");
        }
        runner.receive(id, data);
      },
      close: () => {
        if (ends.delete(id)) runner.closed(id);
      },
    };
    // A channel that has been waiting delivers its hello as soon as it is listened to, before the end exists.
    let early: (() => void)[] | null = [];
    const whenOpen = (call: () => void): void => {
      if (early) early.push(call);
      else call();
    };
    const end = openEnd({
      message: (data) => whenOpen(() => listener.message(data)),
      close: (code, reason) => whenOpen(() => listener.close(code, reason)),
    });
    ends.set(id, end);
    runner.open(id);
    const held = early;
    early = null;
    for (const call of held) call();
    return listener;
  }

  #giveToAnchor(): void {
    if (this.#state !== "running" && this.#state !== "passed to standby") return;
    this.#stop();
    this.#state = "given to anchor";
    this.#safekeeping.sendToAnchor(true);
  }

  /** Sends everyone the last tick, and closes their connections. */
  #stop(): void {
    this.#copy.change((carry, nowMs) => carry.finish(nowMs));
    this.#copy.runner.stop();
    this.#timer?.cancel();
    this.#timer = null;
  }

  #pollAt(atMs: number): void {
    if (atMs >= (this.#timer?.atMs ?? Infinity)) return;
    this.#timer?.cancel();
    this.#timer = { atMs, cancel: this.#context.clock.setTimer(() => this.#poll(), atMs) };
  }

  #poll(): void {
    const { clock, tooSlow } = this.#context;
    const { carry } = this.#copy;
    this.#timer = null;
    if (this.#state !== "running") return;
    const nextMs = this.#safekeeping.poll();
    if (this.#state === "running") this.#pollAt(nextMs);
    if (!carry.hasEnded && this.#pace.isSlow(carry.tick, clock.now())) tooSlow();
  }
}
