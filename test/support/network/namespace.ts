// Linux namespaces of our own: a network with no route out, and processes that all end together.
import { type ChildProcessWithoutNullStreams, execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { type Program, absenceOf, pathOf } from "../programs.ts";

/** Everything in a namespace is killed after this long, even if its owner hangs. */
const MAX_LIFETIME_SECONDS = 600;
/** The user namespace lets someone who is not root do this. When the first process ends, the kernel kills the others. */
const UNSHARE_ARGS = ["--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
/** Debian keeps ip and nft in sbin, which is not on an ordinary user's PATH. */
const withSbin = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv => ({ ...env, PATH: `${env.PATH}:/usr/sbin:/sbin` });

/** Why this machine cannot run these programs in a namespace, or null if it can. */
export function whyNoNamespace(programs: readonly Program[], given = process.env): string | null {
  if (process.platform !== "linux") return "Network namespaces need Linux";
  const env = withSbin(given);
  const absent = [...programs, ...(["unshare", "nsenter", "ip", "nft"] as const)].find((one) => !pathOf(one, env));
  if (absent) return absenceOf(absent);
  const probe = "mount -t tmpfs none /run && ip link add type veth && ip link add type bridge && nft add table t";
  const { status, stderr } = spawnSync("unshare", [...UNSHARE_ARGS, "sh", "-c", probe], { env, encoding: "utf8" });
  return status === 0 ? null : `This machine allows no network namespace (${stderr.trim()})`;
}

/** Resolves to a process's first line of output, or rejects with its errors if it ends first. */
export function firstLineOf(child: ChildProcessWithoutNullStreams): Promise<string> {
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  return new Promise((resolve, reject) => {
    child.stdout.once("data", (text) => resolve(String(text).split("\n")[0]!));
    child.on("error", reject).on("close", () => reject(new Error(`${child.spawnargs.join(" ")} ended: ${errors}`)));
  });
}

/** A way into a namespace. */
export class Shell {
  /** The command and arguments that run whatever follows them inside. */
  readonly prefix: readonly string[];

  constructor(prefix: readonly string[]) {
    this.prefix = prefix;
  }

  /** Runs a script to its end, and gives its output. It stops at the first command that fails. */
  async run(script: string): Promise<string> {
    const [command, ...args] = [...this.prefix, "sh", "-ec", script];
    return (await promisify(execFile)(command, args, { env: withSbin(process.env) })).stdout;
  }

  /** Drops the arriving packets that match any of these nftables expressions, in place of those given before. */
  async drop(...matches: string[]): Promise<void> {
    const rules = matches.map((match) => `iifname != lo ${match} drop;`).join(" ");
    await this.run(`nft 'flush ruleset; table inet faults {
      chain input { type filter hook input priority 0; ${rules} }
    }'`);
  }

  /** Starts a program, which ends with the namespace. */
  start(...program: string[]): ChildProcessWithoutNullStreams {
    const [command, ...args] = [...this.prefix, ...program];
    return spawn(command!, args, { env: withSbin(process.env) });
  }
}

export interface Namespace {
  readonly shell: Shell;
  /** Kills every process inside. */
  close(): Promise<void>;
}

export async function createNamespace(): Promise<Namespace> {
  // `cat` ends when its input closes, so the namespace cannot outlive this process. `ip netns` keeps its names in /run.
  const hold = `mount -t tmpfs none /run && echo ready && exec timeout ${MAX_LIFETIME_SECONDS} cat`;
  const holder = spawn("unshare", [...UNSHARE_ARGS, "sh", "-c", hold]);
  await firstLineOf(holder);
  const ended = once(holder, "close");
  const own = `/proc/${holder.pid}/ns`;
  return {
    shell: new Shell([
      "nsenter",
      "--preserve-credentials",
      `--user=${own}/user`,
      `--net=${own}/net`,
      `--mount=${own}/mnt`,
      `--pid=${own}/pid_for_children`,
      "env",
      `--chdir=${process.cwd()}`,
    ]),
    async close() {
      holder.stdin.destroy();
      await ended;
    },
  };
}
