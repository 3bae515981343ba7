// Finds workerd, runs it, starts it again after a crash, and stops it.
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fail } from "../../core/errors.ts";
import { findTool } from "../tools.ts";
import { startChild } from "./children.ts";

/** The oldest that this is tested with. Much older ones read no wrangler.json. */
const OLDEST_WORKERD = "2026-12-08";
/** How long requests get to finish. workerd would also wait for every WebSocket, which can take hours. */
const DRAIN_MS = 2_000;
/** More crashes than this in a minute will not be cured by another start. */
const MAX_CRASHES_A_MINUTE = 5;

/** The workerd that came with the project's wrangler, which is the one that the game was tried on. */
export function findWorkerd(root: string): string {
  const workerd = createRequire(findTool(root, "wrangler"))("workerd") as {
    default: string;
    compatibilityDate: string;
  };
  if (workerd.compatibilityDate < OLDEST_WORKERD)
    fail("no_tool", `edgetick serve needs workerd ${OLDEST_WORKERD} or later. Run \`npm install -D wrangler@latest\`.`);
  return workerd.default;
}

export interface Launch {
  readonly workerd: string;
  readonly config: object;
  /** Where to write `config`. It holds secrets, so the file lasts only until workerd has read it. */
  readonly configPath: string;
  readonly state: string;
  /** Such as `127.0.0.1:8787`. */
  readonly address: string;
}

/** Resolves when workerd has ended, with how. It throws if workerd ended by itself before it listened. */
async function runOnce(launch: Launch, signal: AbortSignal, onListening: () => void): Promise<number | string> {
  const { workerd, config, configPath, state, address } = launch;
  signal.throwIfAborted();
  writeFileSync(configPath, JSON.stringify(config), { mode: 0o600 });
  const flags = ["--experimental", "--data-dir", state, "--socket-addr", `http=${address}`, "--control-fd", "3"];
  // workerd's own variables could turn on a cluster, or delay its stop.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("WORKERD_")));
  const { process: child, ended } = startChild(workerd, ["serve", ...flags, configPath], { env });
  function stop(): void {
    child.kill("SIGTERM");
    setTimeout(() => child.kill("SIGKILL"), DRAIN_MS).unref();
  }
  signal.addEventListener("abort", stop);
  try {
    const isListening = await Promise.race([once(child.stdio[3]!, "data").then(() => true), ended.then(() => false)]);
    rmSync(configPath, { force: true });
    if (isListening) onListening();
    else if (!signal.aborted) fail("cannot_start", "workerd could not start the Worker. Its reason is above.");
    return await ended;
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

/** Keeps workerd running until `signal` aborts. */
export async function keepRunning(launch: Launch, signal: AbortSignal, onListening: () => void): Promise<void> {
  let crashesAtMs: number[] = [];
  for (;;) {
    const how = await runOnce(launch, signal, onListening);
    if (signal.aborted) return;
    const nowMs = performance.now();
    crashesAtMs = [...crashesAtMs.filter((atMs) => nowMs - atMs < 60_000), nowMs];
    if (crashesAtMs.length > MAX_CRASHES_A_MINUTE)
      fail("cannot_start", `workerd ended ${crashesAtMs.length} times in a minute, last with ${how}.`);
    console.error(`workerd ended with ${how}. Starting it again.`);
  }
}
