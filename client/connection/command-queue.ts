import { BitWriter } from "../../src/core/codec/bits.ts";
import type { Packed } from "../../src/core/codec/field-type.ts";
import { writeValue } from "../../src/core/codec/value.ts";
import { EdgetickError, fail } from "../../src/core/errors.ts";
import {
  MAX_MESSAGE_BYTES,
  MAX_PENDING_COMMANDS,
  type Notice,
  type NumberedCommand,
} from "../../src/core/protocol/messages.ts";
import type { Layout } from "../../src/core/schema/layout.ts";
import { COMMAND_OVERHEAD_BYTES } from "./limits.ts";

/** Leaves room in a message for everything but commands. */
const MAX_BATCH_BYTES = MAX_MESSAGE_BYTES - 28 * 1024;

interface PendingCommand extends NumberedCommand {
  readonly bytes: number;
  readonly resolve: () => void;
  readonly reject: (error: EdgetickError) => void;
}

/** Commands that have had no answer. Each is sent again on every new connection, and the server runs it once. */
export class CommandQueue {
  /** The number of the newest command that has been answered. */
  answered = 0;
  readonly #layout: Layout;
  #pending: PendingCommand[] = [];
  /** How many of the pending commands have been sent on this connection. */
  #sent = 0;
  #count = 0;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  get hasUnsent(): boolean {
    return this.#sent < this.#pending.length;
  }

  add(index: number, payload: Packed): Promise<void> {
    const { name, wire } = this.#layout.commands[index]!;
    const out = new BitWriter();
    writeValue(out, wire, payload);
    const bytes = out.finish().length + COMMAND_OVERHEAD_BYTES;
    if (bytes > MAX_BATCH_BYTES)
      fail("too_large", `${name} takes ${bytes} bytes, over its limit of ${MAX_BATCH_BYTES}.`);
    if (this.#pending.length >= MAX_PENDING_COMMANDS)
      fail("queue_full", `${MAX_PENDING_COMMANDS} commands are waiting for an answer.`);
    return new Promise((resolve, reject) =>
      this.#pending.push({ number: ++this.#count, index, payload, bytes, resolve, reject }),
    );
  }

  /** Returns as many unsent commands as fit in one message, and marks them as sent. */
  takeBatch(): NumberedCommand[] {
    const first = this.#sent;
    let bytes = 0;
    while (this.hasUnsent && (bytes += this.#pending[this.#sent]!.bytes) <= MAX_BATCH_BYTES) this.#sent++;
    return this.#pending.slice(first, this.#sent);
  }

  sendAgain(): void {
    this.#sent = 0;
  }

  /** Resolves or rejects the commands that a notice answers. */
  settle({ answered = 0, refusals = [] }: Notice): void {
    this.answered = Math.max(this.answered, answered);
    while (this.#pending.length > 0 && this.#pending[0]!.number <= answered) {
      const { number, resolve, reject } = this.#pending.shift()!;
      const refusal = refusals.find(([refused]) => refused === number);
      this.#sent = Math.max(0, this.#sent - 1);
      if (refusal) reject(new EdgetickError(refusal[1], refusal[2]));
      else resolve();
    }
  }

  rejectAll(error: EdgetickError): void {
    for (const { reject } of this.#pending.splice(0)) reject(error);
    this.#sent = 0;
  }
}
