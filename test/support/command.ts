import { type SpawnOptions, spawn } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../../scripts/entry-points.js";

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end with no terminal, leaving this process free to serve it meanwhile. */
export function runProgram(program: string, args: string[], options: SpawnOptions = {}): Promise<Outcome> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
  const output = { stdout: "", stderr: "" };
  child.stdout!.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr!.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) => resolve({ status, ...output }));
  });
}

/** Runs the edgetick command from its sources. */
export function edgetick(cwd: string, ...args: string[]): Promise<Outcome> {
  return runProgram(process.execPath, [join(ROOT, "src/cli/main.ts"), ...args], { cwd });
}
