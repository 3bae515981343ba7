// Says when the server should stop: on a signal, or when the program that runs it has been killed.
import { readFileSync } from "node:fs";

/** Set for the command that an older Node runs again under a newer one. */
export const RELAUNCHED = "EDGETICK_SERVE_RELAUNCHED";
const PARENT_CHECK_MS = 200;

/** Names the parent. npm runs a command through `sh`, which outlives it, so on Linux that shell's parent counts too. */
function ancestry(): string {
  try {
    const stat = readFileSync(`/proc/${process.ppid}/stat`, "utf8");
    return `${process.ppid} ${/^\d+ \(sh\) \S (\d+)/.exec(stat)?.[1] ?? ""}`;
  } catch {
    return `${process.ppid} `;
  }
}

export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  // Whoever kills npm or the older Node means to stop the server. A shell that started it and exits does not mean that.
  if (process.env[RELAUNCHED] ?? process.env.npm_lifecycle_event) {
    const atStart = ancestry();
    setInterval(() => ancestry() !== atStart && stop(), PARENT_CHECK_MS).unref();
  }
  return stopping.signal;
}
