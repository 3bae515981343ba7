import { EdgetickError } from "../core/errors.ts";
import type { Caller, Remote } from "./services.ts";

/** The waits before each retry. A restart takes well under a second, and every call is safe to repeat. */
const RETRY_DELAYS_MS = [50, 200, 600];

/**
 * Calls an object, and tries again if it restarts. Each try takes a fresh stub from `stubOf`, since a stub stays broken
 * once its object has restarted. `backOff` waits for about that long, with jitter.
 */
export function retryingCaller<Service>(
  stubOf: () => Remote<Service>,
  backOff: (delayMs: number) => Promise<void>,
): Caller<Service> {
  return async (call) => {
    for (let attempt = 0; ; attempt++) {
      try {
        return await call(stubOf());
      } catch (error) {
        const { retryable, durableObjectReset, overloaded } = (error ?? {}) as Record<string, unknown>;
        const delayMs = RETRY_DELAYS_MS[attempt];
        if (!retryable && !durableObjectReset && !overloaded) throw error;
        if (overloaded || delayMs === undefined) {
          throw new EdgetickError("busy", "The server is busy. Try again shortly.", { cause: error });
        }
        await backOff(delayMs);
      }
    }
  };
}
