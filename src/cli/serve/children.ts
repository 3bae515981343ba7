// Starts programs that cannot outlive this process, even if it is killed with SIGKILL.
import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { WINDOWS } from "../launcher/toolchain.js";

/**
 * Runs the program in place of this shell, beside a watchdog in its process group. The watchdog reads a pipe that only
 * the parent holds. When that closes, it kills the group.
 */
const WATCHDOG = `(read -r _ <&4; kill -s KILL 0) >/dev/null 2>&1 3>&- & exec "$@" 4>&-`;

export interface Child {
  /** Its descriptor 3 is a pipe to this process. */
  readonly process: ChildProcess;
  /** Resolves to its exit status, or to the signal that ended it. */
  readonly ended: Promise<number | string>;
}

export interface ChildOptions extends Pick<SpawnOptions, "cwd" | "env"> {
  /** Kills the program, and all that it started. */
  readonly signal?: AbortSignal;
  /** Whether the caller reads its output. Otherwise that is printed. */
  readonly isQuiet?: boolean;
}

export function startChild(program: string, args: string[], { signal, isQuiet, ...options }: ChildOptions): Child {
  signal?.throwIfAborted();
  const output = isQuiet ? "pipe" : "inherit";
  const stdio = ["ignore", output, output, "pipe", "pipe"] satisfies SpawnOptions["stdio"];
  // On Windows, Node's children end with it by themselves.
  const child = WINDOWS
    ? spawn(program, args, { ...options, stdio })
    : spawn("/bin/sh", ["-c", WATCHDOG, "sh", program, ...args], { ...options, stdio, detached: true });
  const kill = (): void => void child.kill("SIGKILL");
  signal?.addEventListener("abort", kill);
  child.on("exit", () => {
    signal?.removeEventListener("abort", kill);
    child.stdio[4]!.destroy();
  });
  (child.stdio[3] as NodeJS.ReadableStream).resume();
  const ended = new Promise<number | string>((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status, killedBy) => resolve(killedBy ?? status ?? 1));
  });
  return { process: child, ended };
}

/** Runs a program to its end, and gives all that it printed. It throws if `signal` stopped it. */
export async function runQuietly(
  program: string,
  args: string[],
  options: ChildOptions,
): Promise<{ isOk: boolean; output: string }> {
  const { process: child, ended } = startChild(program, args, { ...options, isQuiet: true });
  let output = "";
  for (const stream of [child.stdout!, child.stderr!])
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  const isOk = (await ended) === 0;
  options.signal?.throwIfAborted();
  return { isOk, output };
}
