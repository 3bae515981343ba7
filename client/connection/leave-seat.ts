import { LEAVE } from "../../src/core/protocol/messages.ts";
import type { Environment } from "./ports.ts";
import { ReconnectingLink } from "./reconnecting-link.ts";

/**
 * Gives up a seat while the session is disconnected: opens a new socket, and sends the hello and a leave.
 * Resolves when the match closes that socket, or when connecting has failed for as long as a join may take.
 */
export function leaveWhileOffline(environment: Environment, hello: Uint8Array): Promise<void> {
  let cancel: (() => void) | undefined;
  return new Promise<unknown>((failed) => {
    const poll = (): void => {
      const nowMs = environment.now();
      const nextMs = link.poll(nowMs, false);
      cancel?.();
      if (nextMs < Infinity) cancel = environment.setTimer(poll, Math.ceil(nextMs - nowMs));
    };
    const opened = (): void => [hello, Uint8Array.of(LEAVE)].forEach((bytes) => link.send(bytes));
    const link: ReconnectingLink = new ReconnectingLink(environment, { opened, message: () => {}, lost: poll, failed });
    poll();
  }).then(() => cancel?.());
}
