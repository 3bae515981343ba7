import { join } from "node:path";
import { parseArgs } from "node:util";

export const DEFAULT_PORT = 8787;

/**
 * Where a local server keeps its matches and databases, relative to the project. Each port has its own folder.
 * @param {number} port
 */
export function storageFolder(port) {
  return join(".wrangler", port === DEFAULT_PORT ? "state" : `state-${port}`);
}

/**
 * The arguments for `wrangler dev` on a port: those given, and loopback defaults for what they leave out.
 * @param {number} port
 * @param {string[]} given
 * @returns {string[]}
 */
export function devFlags(port, given) {
  const { values } = parseArgs({ args: given, strict: false });
  const defaults = {
    ip: "127.0.0.1",
    port: String(port),
    // A free inspector port and storage of its own let a second server run beside the first.
    "inspector-port": "0",
    "persist-to": storageFolder(port),
  };
  return [
    ...Object.entries(defaults).flatMap(([name, value]) => (name in values ? [] : [`--${name}`, value])),
    ...given,
  ];
}
