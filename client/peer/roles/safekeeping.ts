import {
  MAX_CARRIED_BYTES,
  MAX_CHECKPOINT_BYTES,
  type PeerId,
} from "../../../src/core/protocol/peer/anchor-messages.ts";
import { encodeDispatch } from "../../../src/match/carry/dispatch.ts";
import type { MatchCopy } from "./match-copy.ts";
import type { RoleContext } from "./role.ts";
import { StandbyFeed } from "./standby-feed.ts";

/** The most play that is lost when the authority and its standby go together. Each checkpoint costs the anchor two rows. */
export const CHECKPOINT_EVERY_MS = 15_000;
/** A match whose writes are this large is checkpointed more often, so that one that keeps growing still fits. */
const LARGE_WRITE_BYTES = MAX_CARRIED_BYTES / 2;
const LARGE_CHECKPOINT_EVERY_MS = 2000;
/** A standby that takes longer than this to answer is passed over, and the anchor stores the write. */
const STANDBY_WAIT_MS = 500;
/** A checkpoint that has had no answer in this time is taken to be lost. */
const ANCHOR_WAIT_MS = 5000;

/** A write that is not yet safe. Any answer with at least its number makes it so. */
interface PendingWrite {
  readonly number: number;
  /** Whether anything waits for it: the answer to a command, a newcomer's welcome, or a committed tick. */
  readonly matters: boolean;
  readonly standbyUntilMs: number;
  readonly onStored: () => void;
}

/**
 * Keeps the authority's play safe from the loss of its page. A write counts as stored once the standby has it, or else the
 * anchor. The anchor gives a standby that is behind it its own state, so either is enough.
 */
export class Safekeeping {
  readonly #context: RoleContext;
  readonly #copy: MatchCopy;
  readonly #onTooLarge: () => void;
  #feed: StandbyFeed | null = null;
  #relieved: PeerId | undefined;
  #lastNumber = 0;
  #write: PendingWrite | null = null;
  /** The commands and streams that the last write held. */
  #writtenJson: string;
  /** What the anchor was last sent of locks and kicks, which it must hear of at once. */
  #toldJson: string;
  #anchorDueMs: number;
  /** The checkpoint that the anchor has yet to answer. */
  #unanswered: { readonly number: number; readonly untilMs: number } | null = null;
  #sentAtMs: number;

  constructor(context: RoleContext, copy: MatchCopy, isAhead: boolean, onTooLarge: () => void) {
    this.#context = context;
    this.#copy = copy;
    this.#onTooLarge = onTooLarge;
    this.#writtenJson = this.#commandsJson;
    this.#toldJson = this.#roomJson;
    this.#sentAtMs = context.clock.now();
    // A promoted standby may have had more of the last authority's play since its claim.
    this.#anchorDueMs = this.#sentAtMs + (isAhead ? 0 : CHECKPOINT_EVERY_MS);
  }

  /** A standby that `isRelieved` gets no more, and the anchor is told so. */
  setStandby(standby: PeerId | null, isRelieved: boolean): void {
    const peer = isRelieved ? null : standby;
    const relieved = (isRelieved && standby) || undefined;
    if (relieved && relieved !== this.#relieved) this.#anchorDueMs = 0;
    this.#relieved = relieved;
    if (peer === (this.#feed?.peer ?? null)) return;
    // What only the last standby had must not depend on this page alone.
    if (this.#feed) this.#anchorDueMs = 0;
    this.#feed?.close();
    this.#feed =
      peer === null ? null : new StandbyFeed(this.#context, this.#copy.carry, peer, (n) => this.#answered(n));
    this.#feed?.flush(++this.#lastNumber);
  }

  write(bytes: number, onStored: () => void): void {
    const nowMs = this.#context.clock.now();
    const commandsJson = this.#commandsJson;
    const matters = !this.#copy.runner.authority.durable || commandsJson !== this.#writtenJson;
    const waitMs = this.#feed?.isLive && !this.#copy.carry.hasEnded ? STANDBY_WAIT_MS : 0;
    this.#writtenJson = commandsJson;
    this.#write = { number: ++this.#lastNumber, matters, standbyUntilMs: nowMs + waitMs, onStored };
    if (bytes > LARGE_WRITE_BYTES)
      this.#anchorDueMs = Math.min(this.#anchorDueMs, this.#sentAtMs + LARGE_CHECKPOINT_EVERY_MS);
    this.#feed?.flush(this.#write.number);
  }

  feedStandby(): void {
    this.#feed?.flush();
  }

  /** Sends the anchor what is due, and returns when it next has something to do by itself. */
  poll(): number {
    const nowMs = this.#context.clock.now();
    const write = this.#write;
    if (write && !write.matters) this.#answered(write.number);
    if (this.#unanswered && nowMs < this.#unanswered.untilMs) return this.#unanswered.untilMs;
    const writeMs = this.#write?.standbyUntilMs ?? Infinity;
    const dueMs = this.#unanswered || this.#roomJson !== this.#toldJson ? 0 : Math.min(this.#anchorDueMs, writeMs);
    if (nowMs < dueMs) return dueMs;
    this.sendToAnchor(false);
    return nowMs + ANCHOR_WAIT_MS;
  }

  /** Gives the standby all that it lacks, and tells it to take over. Returns false if there is none that could. */
  passToStandby(): boolean {
    if (this.#feed?.isLive) this.#feed.flush(0, true);
    return this.#feed?.isLive ?? false;
  }

  sendToAnchor(isFinal: boolean): void {
    const { rules, term, clock, anchor, log } = this.#context;
    const { carry } = this.#copy;
    // An endless match's replay may begin at any checkpoint, and its first ticks may rewind.
    const checkpoint = carry.checkpoint({ state: true, room: true, earlier: rules.hooks.endless === true });
    const number = ++this.#lastNumber;
    const bytes = encodeDispatch({
      term,
      number,
      isFinal,
      anchorTick: carry.anchorTick,
      relieved: this.#relieved,
      checkpoint,
    });
    this.#sentAtMs = clock.now();
    this.#anchorDueMs = this.#sentAtMs + CHECKPOINT_EVERY_MS;
    this.#unanswered = { number, untilMs: this.#sentAtMs + ANCHOR_WAIT_MS };
    this.#toldJson = this.#roomJson;
    if (bytes.length > MAX_CARRIED_BYTES && !isFinal) return this.#onTooLarge();
    if (bytes.length <= MAX_CHECKPOINT_BYTES) return anchor.sendCheckpoint(bytes);
    log(
      `${rules.game.name}: the state grew to ${bytes.length} bytes, and a page can send the anchor ${MAX_CHECKPOINT_BYTES}. ` +
        'The match goes back to its last checkpoint. Keep less state, or use topology "edge".',
    );
    anchor.send({ type: "lost", term });
  }

  anchorStored(number: number, tick: number): void {
    this.#copy.carry.anchorHas(tick);
    if (number >= (this.#unanswered?.number ?? Infinity)) this.#unanswered = null;
    this.#answered(number, true);
  }

  reconnected(): void {
    this.#unanswered &&= { ...this.#unanswered, untilMs: 0 };
  }

  close(): void {
    this.#feed?.close();
    this.#feed = this.#write = null;
  }

  get #commandsJson(): string {
    return JSON.stringify(
      this.#copy.carry.progress.participants.map(({ stream, lastCommand }) => [stream, lastCommand]),
    );
  }

  get #roomJson(): string {
    const { locked, kicked } = this.#copy.carry.progress;
    return JSON.stringify([locked, kicked]);
  }

  /** A result is shown only once the anchor has it, so that a replay and a rematch are there to be asked for. */
  #answered(number: number, byAnchor = false): void {
    const write = this.#write;
    if (!write || number < write.number || (this.#copy.carry.hasEnded && write.matters && !byAnchor)) return;
    this.#write = null;
    const { clock } = this.#context;
    // The runner may be in the middle of a poll. The anchor's answer never is, and a new term may follow it at once.
    if (byAnchor) write.onStored();
    else clock.setTimer(write.onStored, clock.now());
  }
}
