// The real clock, timers, randomness and WebSocket. Pages, Web Workers and Node all have these globals.
import { onResume } from "./page-resume.ts";
import type { Environment, Store } from "./ports.ts";
import { CLOSE_WAIT_MS } from "./reconnect-policy.ts";

export function setTimer(callback: () => void, delayMs: number): () => void {
  const timer = setTimeout(callback, delayMs);
  return () => clearTimeout(timer);
}

export function reportError(error: unknown): void {
  (globalThis.reportError ?? console.error)(error);
}

/** `onClosing` gets a promise that resolves once the server has seen a close, and so all that was sent before it. */
export function environmentOf(url: string, store: Store, onClosing: (closed: Promise<void>) => void): Environment {
  return {
    kept: store,
    onClosing,
    onResume,
    setTimer,
    now: () => performance.now(),
    entropy: () => crypto.getRandomValues(new Uint32Array(1))[0]!,
    reportError,
    connect(listener) {
      const socket = new WebSocket(url);
      socket.binaryType = "arraybuffer";
      socket.onopen = () => listener.open();
      socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) =>
        listener.message(typeof data === "string" ? data : new Uint8Array(data));
      const closed = new Promise<void>((resolve) => {
        const finish = (code: number, reason: string): void => {
          socket.onclose = socket.onerror = null;
          resolve();
          listener.close(code, reason);
        };
        socket.onclose = ({ code, reason }) => finish(code, reason);
        // Some versions of Node report a refused connection with no close event after it.
        socket.onerror = () => queueMicrotask(() => finish(1006, ""));
      });
      return {
        send(data) {
          if (socket.readyState === 1) socket.send(data as string | Uint8Array<ArrayBuffer>);
        },
        close(code) {
          socket.close(code);
          onClosing(new Promise((resolve) => void closed.then(setTimer(resolve, CLOSE_WAIT_MS)).then(resolve)));
        },
      };
    },
  };
}
