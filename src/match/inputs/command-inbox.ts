import type { Packed } from "../../core/codec/field-type.ts";
import { heapBytes as heapBytesOf } from "../../core/codec/value-size.ts";
import { fail } from "../../core/errors.ts";
import type { StoredSeat } from "../../core/formats/stored-room.ts";
import { MAX_PENDING_COMMANDS, type NumberedCommand } from "../../core/protocol/messages.ts";

/** A page that was offline during this many reloads is no longer recognised as replaced. */
const REMEMBERED_STREAMS = 8;
/** The memory that a seat's waiting commands may take. It holds a client's whole queue at 4 KB a command. */
const MAX_WAITING_BYTES = 4 * 1024 * 1024;

/** The number of a command whose page was replaced before it ran. It still runs, and nobody is answered. */
const ORPHAN = 0;

/** `heapBytes` is null for a command that did not fit. Its payload is gone, and it is refused when its turn comes. */
export interface WaitingCommand extends NumberedCommand {
  readonly heapBytes: number | null;
  /** True once its payload has been checked. */
  readonly isValid?: true;
}

export type CommandRefusal = [number: number, code: string, reason: string];
export type StoredInbox = Pick<StoredSeat, "stream" | "oldStreams" | "lastCommand" | "refusals">;

/**
 * One seat's commands, from their arrival to their answer. Each runs exactly once, however often it is sent.
 * A stream is one run of a client, within which commands are numbered. A reloaded page has a new one.
 */
export class CommandInbox {
  #stream: string;
  #oldStreams: readonly string[];
  #queue: WaitingCommand[] = [];
  #waitingBytes = 0;
  #lastRun: number;
  #lastStored: number;
  /** Kept until the client confirms that it has heard them. */
  #refusals: CommandRefusal[];

  constructor({ stream, oldStreams, lastCommand, refusals }: StoredInbox) {
    this.#stream = stream;
    this.#oldStreams = oldStreams;
    this.#lastRun = this.#lastStored = lastCommand;
    this.#refusals = refusals.map((refusal) => [...refusal]);
  }

  get stream(): string {
    return this.#stream;
  }

  /** The command that runs next, if one is waiting. */
  get next(): WaitingCommand | undefined {
    return this.#queue[0];
  }

  /** Whether commands of a replaced page are waiting. They come first. */
  get hasOrphans(): boolean {
    return this.#queue[0]?.number === ORPHAN;
  }

  get lastRun(): number {
    return this.#lastRun;
  }

  /** The last command whose effect is in storage. Only commands up to it may be answered. */
  get lastStored(): number {
    return this.#lastStored;
  }

  wasReplaced(stream: string): boolean {
    return this.#oldStreams.includes(stream);
  }

  /** The stored refusals of the commands after that number. */
  refusalsAfter(number: number): CommandRefusal[] {
    return this.#refusals.filter(([refused]) => refused > number && refused <= this.#lastStored);
  }

  /** Starts numbering from 1 again, behind the commands that still wait. With `replacesOld`, the stream before it may not come back. */
  startStream(stream: string, replacesOld: boolean): void {
    if (replacesOld) this.#oldStreams = [...this.#oldStreams, this.#stream].slice(-REMEMBERED_STREAMS);
    this.#stream = stream;
    this.#lastRun = this.#lastStored = 0;
    this.#keepOnly(this.#queue.slice(0, MAX_PENDING_COMMANDS).map((command) => ({ ...command, number: ORPHAN })));
    this.#refusals = [];
  }

  /** Queues a packet's new commands. `answered` is the last answer that the client has heard. */
  receive(commands: readonly NumberedCommand[], answered: number): void {
    this.forgetRefusalsUpTo(answered);
    for (const command of commands) {
      // After a reconnection, a client sends again whatever has had no answer.
      if (command.number > (this.#queue.at(-1)?.number ?? this.#lastRun)) this.#enqueue(command);
    }
    const orphans = this.hasOrphans ? this.#queue.findLastIndex(({ number }) => number === ORPHAN) + 1 : 0;
    if (this.#queue.length - orphans + this.#refusals.length <= MAX_PENDING_COMMANDS) return;
    this.clear();
    fail("rate_limited", `Over ${MAX_PENDING_COMMANDS} commands are waiting for an answer.`);
  }

  forgetRefusalsUpTo(answered: number): void {
    this.#refusals = this.#refusals.filter(([number]) => number > answered);
  }

  /** Keeps the next command's checked payload. It may wait for minutes, and a check can take longer than a tick. */
  markNextValid(payload: Packed): void {
    this.#queue[0] = { ...this.#queue[0]!, payload, isValid: true };
  }

  /** Removes the next command from the queue. Call `settle` once it has run. */
  take(): void {
    this.#waitingBytes -= this.#queue.shift()?.heapBytes ?? 0;
  }

  settle(number: number, refusal: readonly [code: string, reason: string] | null): void {
    this.#lastRun = number;
    if (refusal && number !== ORPHAN) this.#refusals.push([number, ...refusal]);
  }

  /** Settles a command that changed nothing. It can be answered with no write, unless an earlier one is waiting for one. */
  settleUnchanged(number: number): void {
    if (this.#lastStored === this.#lastRun) this.#lastStored = number;
    this.#lastRun = number;
  }

  clear(): void {
    this.#keepOnly([]);
  }

  dropOrphans(): void {
    this.#keepOnly(this.#queue.filter(({ number }) => number !== ORPHAN));
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const [stream, lastRun] = [this.#stream, this.#lastRun];
    return () => {
      // A standby may have adopted older numbers meanwhile.
      if (this.#stream === stream) this.#lastStored = Math.max(this.#lastStored, Math.min(lastRun, this.#lastRun));
    };
  }

  /** Forgets the commands that ran since the last write, because their ticks were taken back. */
  rollBack(): void {
    this.#lastRun = this.#lastStored;
    this.#refusals = this.refusalsAfter(0);
  }

  /** Takes over the numbers of the page on which this seat's commands have been running. */
  adopt({ stream, lastCommand, refusals }: Omit<StoredInbox, "oldStreams">): void {
    this.#stream = stream;
    this.#lastRun = this.#lastStored = lastCommand;
    this.#refusals = refusals.map(([number, code, reason]) => [number, code, reason]);
    this.clear();
  }

  toStored(): StoredInbox {
    return { stream: this.#stream, oldStreams: this.#oldStreams, lastCommand: this.#lastRun, refusals: this.#refusals };
  }

  #keepOnly(queue: WaitingCommand[]): void {
    this.#queue = queue;
    this.#waitingBytes = queue.reduce((total, { heapBytes }) => total + (heapBytes ?? 0), 0);
  }

  #enqueue(command: NumberedCommand): void {
    const heapBytes = heapBytesOf(command.payload);
    const fits = this.#waitingBytes === 0 || this.#waitingBytes + heapBytes <= MAX_WAITING_BYTES;
    this.#queue.push(fits ? { ...command, heapBytes } : { ...command, payload: null, heapBytes: null });
    if (fits) this.#waitingBytes += heapBytes;
  }
}
