// createServer's `iceServers`: its checks, and asking the author's function.
import { fail, messageOf } from "../core/errors.ts";
import type { IceServer } from "../core/protocol/peer/ice-server.ts";
import { checkKeys, need } from "../matchmaking/settings.ts";
import { withTimeout } from "../matchmaking/timeout.ts";
import type { ServerOptions } from "./options.ts";
import { REAL_CLOCK } from "./real-clock.ts";

/** A browser refuses a connection with more URLs than this. */
const MAX_URLS = 32;
/** The longest username that STUN allows. */
const MAX_CREDENTIAL_BYTES = 509;
/** Long enough for a slow provider. A page stops waiting sooner, and keeps a late answer for its next link. */
const TIMEOUT_MS = 5000;
const KEYS = ["urls", "username", "credential"];
/** RFC 7064 and RFC 7065. One URL that a browser cannot parse would stop every link. */
const ICE_URL = /^(stun|turn)s?:(?:[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(\?transport=(?:udp|tcp))?$/i;

/** Rejects with `"busy"` if the author's function fails, and logs why. */
export type IceServerSource = (env: unknown) => Promise<readonly IceServer[]>;

const urlsOf = ({ urls }: IceServer): readonly string[] => [urls].flat();

function isIceUrl(url: unknown): boolean {
  const [, scheme, port = "1", query] = (typeof url === "string" && ICE_URL.exec(url)) || [];
  return !!scheme && Number(port) >= 1 && Number(port) <= 65_535 && !(query && scheme.toLowerCase() === "stun");
}

/** No problem repeats a value, since any of them may be a secret. */
function problemOfServer(server: IceServer | null): string | null {
  if (typeof server !== "object" || server === null) return ' must be an object, such as { urls: "stun:example.com" }';
  const urls = urlsOf(server);
  if (urls.length === 0 || !urls.every(isIceUrl))
    return '.urls must be a URL or a list of them, such as "stun:example.com:3478" or "turn:example.com?transport=tcp"';
  const isRelay = urls.some((url) => /^turn/i.test(url));
  for (const key of ["username", "credential"] as const) {
    const value = server[key] ?? "";
    if (typeof value !== "string" || new TextEncoder().encode(value).length > MAX_CREDENTIAL_BYTES)
      return `.${key} must be a string of at most ${MAX_CREDENTIAL_BYTES} bytes`;
    if (isRelay && !value) return ` is a TURN server, and needs a ${key}`;
  }
  return null;
}

function problemOfList(servers: unknown): string | null {
  if (!Array.isArray(servers)) return " must be a list";
  for (const [index, server] of servers.entries()) {
    const problem = problemOfServer(server as IceServer);
    if (problem) return `[${index}]${problem}`;
  }
  return servers.flatMap(urlsOf).length > MAX_URLS ? ` has over ${MAX_URLS} URLs, which browsers refuse` : null;
}

/** A provider's answer may have other keys, which are not for players. */
const copyOf = ({ urls, username, credential }: IceServer): IceServer => ({
  urls,
  username: username ?? undefined,
  credential: credential ?? undefined,
});

async function ask(source: (env: unknown) => unknown, env: unknown): Promise<readonly IceServer[]> {
  try {
    const servers = await withTimeout(REAL_CLOCK, TIMEOUT_MS, source(env));
    const problem = problemOfList(servers);
    if (problem) throw new Error(`Its result${problem}.`);
    return (servers as IceServer[]).map(copyOf);
  } catch (error) {
    console.error(`createServer's iceServers failed, so a page links without them. ${messageOf(error)}`);
    return fail("busy", "The server could not get its ICE servers. Its log says why.");
  }
}

/** Throws "bad_config", naming the entry. */
export function iceServerSourceOf(given: ServerOptions["iceServers"] = []): IceServerSource {
  if (typeof given === "function") return (env) => ask(given, env);
  need(Array.isArray(given), "iceServers", "must be a list, or a function of env that gives one");
  given.forEach((server, index) => Object(server) === server && checkKeys(`iceServers[${index}]`, server, KEYS));
  const problem = problemOfList(given);
  if (problem) fail("bad_config", `createServer: iceServers${problem}.`);
  const servers = given.map(copyOf);
  return async () => servers;
}
