// The `serve` command's flags.
import { type Command, InvalidArgumentError } from "commander";
import { DEFAULT_PORT } from "../launcher/dev-flags.js";
import { parseRange } from "./gateway/addresses.ts";

export interface ServeOptions {
  readonly port: number;
  readonly host: string;
  readonly data?: string;
  readonly trustProxy?: readonly string[];
  readonly secrets?: string;
  readonly var?: Readonly<Record<string, string>>;
  readonly env?: string;
}

export const DEFAULT_DATA_FOLDER = "edgetick-data";

/** An unset shell variable gives an empty value, which would mean every address, or this folder. */
function notEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return text;
}

function addProxies(text: string, earlier: readonly string[] = []): string[] {
  const proxies = text.split(",").map((proxy) => proxy.trim());
  if (proxies.every((proxy) => parseRange(proxy))) return [...earlier, ...proxies];
  throw new InvalidArgumentError(
    "It must be your proxy's IP address, such as 127.0.0.1, or a range such as 10.0.0.0/8.",
  );
}

/** wrangler's own flag has a colon, and most other tools have an equals sign. */
function addVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=:]+)[=:](.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("It must be NAME=VALUE.");
  return { ...earlier, [name]: value };
}

export function declareServe(program: Command, parsePort: (text: string) => number): Command {
  return program
    .command("serve")
    .description("build the project in this folder, and run it on this machine with no Cloudflare account")
    .option("--port <number>", "the port to listen on", parsePort, DEFAULT_PORT)
    .option("--host <address>", "the address to listen on; 0.0.0.0 lets other machines in", notEmpty, "127.0.0.1")
    .option("--data <folder>", `where everything is stored (default: ${DEFAULT_DATA_FOLDER} in the project)`, notEmpty)
    .option("--trust-proxy <addresses>", "believe X-Forwarded-For from these addresses or ranges", addProxies)
    .option("--secrets <file>", "a file of NAME=VALUE lines, for the Worker's env", notEmpty)
    .option("--var <name=value>", "a variable for the Worker's env; repeat it for more", addVariable)
    .option("--env <name>", "an environment of the wrangler configuration", notEmpty);
}
