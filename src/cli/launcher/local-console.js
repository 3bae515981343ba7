import { randomBytes } from "node:crypto";
import { parseArgs } from "node:util";

const LOOPBACK = /^(localhost|::1|127(\.\d{1,3}){3})$/;
/** With these, wrangler serves from Cloudflare or through it. */
const PUBLIC_FLAGS = ["remote", "r", "tunnel"];

/**
 * Turns the operator's console on for one run of `wrangler dev`, if that serves only this machine. Its secret is new
 * for each run and is in no file, so a deploy of the same project does not have it.
 * @param {number} port
 * @param {string[]} given The user's arguments for wrangler.
 * @returns {{ flags: string[], notice: string }} More arguments for wrangler, and the line to print.
 */
export function localConsole(port, given) {
  const options = /** @type {const} */ ({ ip: { type: "string" }, "local-protocol": { type: "string" } });
  const { values } = parseArgs({ args: given, options, strict: false });
  if (!LOOPBACK.test(String(values.ip ?? "localhost")) || PUBLIC_FLAGS.some((name) => name in values))
    return {
      flags: [],
      notice: "Other machines can reach this server, so the console at /admin needs its own secret.",
    };
  const secret = randomBytes(24).toString("base64url");
  return {
    flags: [`--var=EDGETICK_LOCAL_ADMIN_SECRET:${secret}`],
    notice: `The console is at ${String(values["local-protocol"] ?? "http")}://localhost:${port}/admin#secret=${secret}`,
  };
}
