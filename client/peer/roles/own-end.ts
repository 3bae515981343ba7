import type { Clock } from "../../../src/runtime/ports.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";

/** An end that leads to a listener in the same page. It delivers in order, once its caller has returned. */
export function endToward(listener: PlayListener, clock: Clock): PlayEnd {
  const queue: (() => void)[] = [];
  const deliver = (): void => queue.splice(0).forEach((call) => call());
  const later = (call: () => void): void => {
    if (queue.push(call) === 1) clock.setTimer(deliver, clock.now());
  };
  return {
    send: (data) => later(() => listener.message(data)),
    close: (code, reason) => later(() => listener.close(code, reason)),
  };
}
