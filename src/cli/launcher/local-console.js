import { randomBytes } from "node:crypto";
import { parseArgs } from "node:util";

const LOOPBACK = /^(localhost|::1|127(\.\d{1,3}){3})$/;
/** With these, wrangler serves from Cloudflare or through it. */
const PUBLIC_FLAGS = ["remote", "r", "tunnel"];

const CLOSED = { notice: "Other machines can reach this server, so the console at /admin needs its own secret." };

export const LOCAL_SECRET_NAME = "EDGETICK_LOCAL_ADMIN_SECRET";

/**
 * Turns the operator's console on for one run of a local server, if that serves only this machine. Its secret is new
 * for each run and is in no file, so a deploy of the same project does not have it.
 * @param {string} origin
 * @param {string[]} hosts The addresses that the user told the server to listen on.
 * @returns {{ secret?: string, notice: string }} The value for the Worker's variable, and the line to print.
 */
export function consoleOn(origin, hosts) {
  if (!hosts.every((host) => LOOPBACK.test(host))) return CLOSED;
  const secret = randomBytes(24).toString("base64url");
  return { secret, notice: `The console is at ${origin}/admin#secret=${secret}` };
}

/**
 * `consoleOn`, for `wrangler dev`.
 * @param {number} port
 * @param {string[]} given The user's arguments for wrangler.
 * @returns {{ flags: string[], notice: string }} More arguments for wrangler, and the line to print.
 */
export function localConsole(port, given) {
  const options = /** @type {const} */ ({ ip: { type: "string" }, "local-protocol": { type: "string" } });
  const { values } = parseArgs({ args: given, options, strict: false });
  if (PUBLIC_FLAGS.some((name) => name in values)) return { flags: [], ...CLOSED };
  const origin = `${String(values["local-protocol"] ?? "http")}://localhost:${port}`;
  const { secret, notice } = consoleOn(origin, [String(values.ip ?? "localhost")]);
  return { flags: secret ? [`--var=${LOCAL_SECRET_NAME}:${secret}`] : [], notice };
}
