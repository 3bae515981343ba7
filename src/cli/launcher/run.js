import { spawn } from "node:child_process";
import { constants } from "node:os";

/** @type {NodeJS.Signals[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Soon enough that a port is free again by the time anyone restarts the server. */
const PARENT_CHECK_MS = 200;

/**
 * Runs a command on this terminal and resolves to its exit status. If this process is told to stop, or loses its
 * parent, it stops the command, waits for it, and exits.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} [options]
 * @returns {Promise<number>}
 */
export function run(command, args, options) {
  const child = spawn(command, args, { stdio: "inherit", ...options });
  /** @type {NodeJS.Signals | undefined} */
  let stoppedBy;

  /** @param {NodeJS.Signals} signal */
  function stop(signal) {
    stoppedBy = signal;
    // On SIGHUP, wrangler's wrapper dies at once and leaves workerd running.
    child.kill(signal === "SIGHUP" ? "SIGTERM" : signal);
  }
  for (const signal of STOP_SIGNALS) process.on(signal, stop);

  // npm runs a script through a shell, which may die of a signal without passing it on.
  const parent = process.ppid;
  const parentCheck = setInterval(() => {
    if (process.ppid !== parent && !stoppedBy) stop("SIGTERM");
  }, PARENT_CHECK_MS);

  return new Promise((resolve) => {
    child.on("error", (error) => console.error(`Could not run ${command}: ${error.message}`));
    child.on("close", (status, killedBy) => {
      clearInterval(parentCheck);
      for (const signal of STOP_SIGNALS) process.off(signal, stop);
      if (stoppedBy) process.exit(128 + constants.signals[stoppedBy]);
      resolve(killedBy ? 128 + constants.signals[killedBy] : Math.abs(status ?? 1));
    });
  });
}
