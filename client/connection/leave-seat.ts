import { FINAL_REASONS, FIRST_CLOSE_CODE } from "../../src/core/protocol/close-codes.ts";
import { LEAVE } from "../../src/core/protocol/messages.ts";
import type { Environment } from "./ports.ts";
import { LEAVE_ANSWER_MS } from "./reconnect-policy.ts";
import { type Link, ReconnectingLink } from "./reconnecting-link.ts";

/**
 * Makes sure that the match stores a leave. If `used` is up, the leave has just been sent on it, and the match's close
 * is the answer. If it is down, or has died unnoticed, this opens a new socket and sends the hello and a leave.
 * Resolves when the match has answered, or when connecting has failed for as long as a join may take.
 */
export function ensureLeave(environment: Environment, used: Link, hello: Uint8Array): Promise<void> {
  return new Promise((resolve) => {
    let cancel: (() => void) | undefined;
    const { socket } = used.state;
    const poll = (): void => {
      const nowMs = environment.now();
      const dueMs = link.poll(nowMs, false);
      cancel?.();
      if (dueMs < Infinity) cancel = environment.setTimer(poll, Math.ceil(dueMs - nowMs));
    };
    const finish = (): void => {
      link.close();
      socket?.close(1000);
      cancel?.();
      resolve();
    };
    const link: ReconnectingLink = new ReconnectingLink(environment, {
      opened: () => [hello, Uint8Array.of(LEAVE)].forEach((bytes) => link.send(bytes)),
      message: () => {},
      lost: poll,
      failed: finish,
    });
    if (!used.isUp) return poll();
    cancel = environment.setTimer(poll, LEAVE_ANSWER_MS);
    used.close((code) => (FINAL_REASONS[code - FIRST_CLOSE_CODE] === "left" ? finish() : poll()));
  });
}
