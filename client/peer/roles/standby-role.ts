import { messageOf } from "../../../src/core/errors.ts";
import { MAX_CHECKPOINT_BYTES, type PeerId, type Route } from "../../../src/core/protocol/peer/anchor-messages.ts";
import { type Dispatch, decodeDispatch, encodeDispatch } from "../../../src/match/carry/dispatch.ts";
import type { Channel, Lane } from "../links/channel.ts";
import type { MatchCopy } from "./match-copy.ts";
import type { Role, RoleContext } from "./role.ts";
import { NEEDS_STATE, encodeAnswer } from "./standby-messages.ts";

/** An authority this silent has gone. It is five heartbeats, and longer than all but a few stalls of a page or a network. */
const SILENCE_MS = 1000;
/** The same when the anchor has lost the authority too. It is also how long an authority that has left gets for its last message. */
const CONFIRMED_SILENCE_MS = 300;
/** In a recall the authority answers first if it can, since it has the latest tick. */
const RECALL_WAIT_MS = 600;
const WATCH_EVERY_MS = 100;
/** A timer this late shows that this page was frozen, and so has not been listening. */
const FROZEN_MS = 400;
/** The records that the anchor lacks are this many at most. An honest authority has stopped long before. */
const MAX_LOG_TICKS = 250_000;

/** Runs the authority's records as they come, so that it can take over where the authority stopped. */
export class StandbyRole implements Role {
  readonly simulation = null;
  readonly #context: RoleContext;
  readonly #copy: MatchCopy;
  readonly #authority: PeerId;
  readonly #beganAtMs: number;
  #route: Route;
  #channel: Channel | null = null;
  /** Once it has claimed the match or given it to the anchor, it answers no more, so the authority can confirm nothing new. */
  #state: { readonly is: "following" | "given to anchor" | "closed" } | { readonly is: "claiming"; silent: boolean } = {
    is: "following",
  };
  /** False while its state and its seats' command numbers may not belong together. */
  #isSound = true;
  #hasAskedForState = false;
  #listeningSinceMs: number;
  #noticed: { recallMs?: number; leaveMs?: number } = {};
  #watchedAtMs: number;
  #cancelTimer = (): void => {};

  constructor(context: RoleContext, copy: MatchCopy, route: Route, authority: PeerId) {
    this.#context = context;
    this.#copy = copy;
    this.#route = route;
    this.#authority = authority;
    this.#beganAtMs = this.#listeningSinceMs = this.#watchedAtMs = context.clock.now();
  }

  /** Ends the role, and gives up its copy if that has every tick that the anchor has. */
  takeCopy(anchorTick: number): MatchCopy | null {
    if (!this.#isSound || this.#copy.carry.tick < anchorTick || this.#copy.runner.isStopped) return null;
    this.#end();
    return this.#copy;
  }

  routed(route: Route): void {
    const nowMs = this.#context.clock.now();
    this.#route = route;
    this.#copy.change((carry) => carry.showRoom(route.room!, nowMs));
    if (route.recalled) this.#noticed.recallMs ??= nowMs;
    if (!route.peers.some(({ id }) => id === this.#authority)) this.#noticed.leaveMs ??= nowMs;
    this.#watch();
  }

  /** A claim goes with this page's copy, so that the match does not rest on this page alone while it takes over. */
  reconnected(): void {
    const { anchor, term } = this.#context;
    const { carry } = this.#copy;
    const state = this.#state;
    const claim = state.is === "claiming" ? { silent: state.silent } : undefined;
    if (!claim && state.is !== "given to anchor") return;
    const checkpoint = carry.checkpoint({ state: true, room: true });
    const bytes = encodeDispatch({ term, number: 1, isFinal: !claim, anchorTick: carry.anchorTick, claim, checkpoint });
    if (this.#isSound && bytes.length <= MAX_CHECKPOINT_BYTES) anchor.sendCheckpoint(bytes);
    else if (claim) anchor.send({ type: "claim", term, ...claim });
  }

  stored(): void {}

  accept(from: PeerId, lane: Lane, channel: Channel): void {
    if (lane !== "standby" || from !== this.#authority) return channel.close();
    this.#channel?.close();
    this.#channel = channel;
    channel.listen({ message: (bytes) => this.#read(channel, bytes), datagram() {}, closed() {} });
  }

  resign(): void {}

  close(): void {
    if (this.#state.is === "closed") return;
    this.#end();
    this.#copy.runner.stop();
  }

  #end(): void {
    this.#state = { is: "closed" };
    this.#channel?.close();
    this.#cancelTimer();
  }

  #read(channel: Channel, bytes: Uint8Array): void {
    let dispatch: Dispatch;
    try {
      dispatch = decodeDispatch(this.#context.rules, bytes);
    } catch (error) {
      return channel.refuse(messageOf(error));
    }
    const { number, isFinal, anchorTick, checkpoint } = dispatch;
    const { carry } = this.#copy;
    if (carry.tick - carry.anchorTick > MAX_LOG_TICKS) return channel.refuse("records that never reach the anchor");
    const outcome = this.#copy.change((_, nowMs) => carry.follow(checkpoint, nowMs)) ?? "behind";
    carry.anchorHas(anchorTick);
    this.#isSound = outcome !== "behind";
    if (checkpoint.state) this.#hasAskedForState = false;
    if (outcome !== "same" && !this.#hasAskedForState) {
      this.#hasAskedForState = true;
      channel.send(encodeAnswer(NEEDS_STATE));
    }
    if (number && this.#isSound && this.#state.is === "following") channel.send(encodeAnswer(number));
    if (isFinal) this.#claim(false);
    // A hidden page's timers are too slow for a recall.
    if (this.#route.recalled) this.#watch();
  }

  #claim(silent: boolean): void {
    if (this.#state.is !== "following") return;
    this.#state = { is: "claiming", silent };
    this.reconnected();
  }

  #watch(): void {
    const { clock, links, anchor, term } = this.#context;
    const nowMs = clock.now();
    if (nowMs - this.#watchedAtMs > WATCH_EVERY_MS + FROZEN_MS) this.#listeningSinceMs = nowMs;
    this.#watchedAtMs = nowMs;
    this.#cancelTimer();
    this.#cancelTimer = clock.setTimer(() => this.#watch(), nowMs + WATCH_EVERY_MS);
    const silentMs = nowMs - Math.max(links.heardAtMs(this.#authority), this.#listeningSinceMs);
    const { recallMs = Infinity, leaveMs = Infinity } = this.#noticed;
    if (recallMs < Infinity) {
      // Answering too soon costs only a few ticks, so the silence counts even if this page was frozen.
      const sinceMs = Math.min(recallMs, links.heardAtMs(this.#authority));
      const isDue = this.#state.is === "claiming" || nowMs >= sinceMs + RECALL_WAIT_MS;
      if (!isDue || this.#state.is === "given to anchor") return;
      this.#state = { is: "given to anchor" };
      return this.reconnected();
    }
    const isConnected = this.#route.peers.some(({ id, connected }) => id === this.#authority && connected);
    if (silentMs < (isConnected ? SILENCE_MS : CONFIRMED_SILENCE_MS) && nowMs < leaveMs + CONFIRMED_SILENCE_MS) return;
    if (!isConnected || links.heardAtMs(this.#authority) >= this.#beganAtMs) return this.#claim(true);
    // The link was dead before this role began. If this page claimed the match, the other would claim it back.
    this.#listeningSinceMs = nowMs;
    anchor.send({ type: "lost", term });
  }
}
