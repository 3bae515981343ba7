// One player's wait in a queue, from entering it to a match that has really started.
import { EdgetickError } from "../../src/core/errors.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import { MAX_FAILED_POLLS, POLL_RETRY_MS } from "../connection/reconnect-policy.ts";
import type { QueueStatus } from "./client.ts";
import type { Match } from "./match.ts";

const TRANSIENT_ERROR_CODES = ["unreachable", "busy", "rate_limited", "internal"];

export type QueueAnswer = { readonly region: string } & (
  | { readonly state: "cancelled" }
  | (QueueStatus & { readonly id: string; readonly pass?: Pass; readonly rematch?: boolean })
);

export interface QueueServer {
  enter(requeue: boolean): Promise<QueueAnswer>;
  /** GET waits a few seconds for a change of status, and DELETE cancels. */
  ask(method: "GET" | "DELETE", wait: { region: string; id: string }): Promise<QueueAnswer>;
  open(pass: Pass): Promise<Match>;
}

export function aborted(): EdgetickError {
  return new EdgetickError("aborted", "The join was aborted.");
}

export async function waitInQueue(
  server: QueueServer,
  signal: AbortSignal,
  onStatus: (status: QueueStatus) => void,
): Promise<Match> {
  const abort = new Promise<void>((resolve) => signal.addEventListener("abort", () => resolve()));
  for (let requeue = false; !signal.aborted; requeue = true) {
    let answer = await server.enter(requeue);
    // The server also answers "cancelled" when a place has expired, as after a laptop sleeps.
    // The player then enters again.
    for (let failures = 0; answer.state !== "cancelled";) {
      const { pass, rematch, region, id, ...status } = answer;
      onStatus(status);
      if (pass) {
        const match = await server.open(pass);
        // A rematch may wait for ever, or for this player to start it.
        while (!rematch && !signal.aborted && (match.status === "waiting" || match.status === "reconnecting")) {
          await Promise.race([new Promise((resolve) => void match.onStatus(resolve)), abort]);
        }
        if (match.result?.reason !== "no_show") return match;
        match.leave();
        break;
      }
      try {
        const wait = { region, id };
        const next = signal.aborted ? server.ask("DELETE", wait) : Promise.race([server.ask("GET", wait), abort]);
        answer = (await next) ?? answer;
        failures = 0;
      } catch (error) {
        if (!TRANSIENT_ERROR_CODES.includes((error as EdgetickError).code) || ++failures > MAX_FAILED_POLLS)
          throw error;
        await new Promise((resolve) => setTimeout(resolve, POLL_RETRY_MS));
      }
    }
  }
  throw aborted();
}
