// Runs in workerd, in front of the project's Worker. It does what Cloudflare's edge does: it tells the Worker the
// client's address, in headers that the client cannot set.
import { type Range, formatAddress, parseEndpoint, parseRange } from "./addresses.ts";

/** Headers that only the platform or a proxy may set. */
const RESERVED = /^(cf-|x-forwarded-|(x-real-ip|x-client-ip|true-client-ip|forwarded)$)/;
const ADDRESS_HEADERS = ["cf-connecting-ip", "x-forwarded-for", "x-real-ip"];

interface Handler {
  fetch(request: Request, ...more: unknown[]): unknown;
}
/** A Worker's default export: an object of handlers, or a class that extends WorkerEntrypoint. */
type Entrypoint = Handler | (new (...args: unknown[]) => Handler);

/**
 * Each proxy appends the address that it heard from, and a client can write anything before that. So the list is read
 * from its end, for as long as the last address is a trusted proxy's.
 */
function clientOf(peer: bigint, forwardedFor: string, isTrusted: Range): bigint {
  let client = peer;
  for (const hop of forwardedFor.split(",").reverse()) {
    const address = isTrusted(client) ? parseEndpoint(hop.trim()) : undefined;
    if (address === undefined) break;
    client = address;
  }
  return client;
}

/** Gives each request its client's address, and the scheme that the client used. */
function createRewriter(proxies: readonly string[]): (request: Request) => Request {
  const ranges = proxies.map((proxy) => parseRange(proxy)!);
  const isTrusted: Range = (address) => ranges.some((range) => range(address));
  let hasAdvised = false;

  return (request) => {
    const headers = new Headers([...request.headers].filter(([name]) => !RESERVED.test(name)));
    // workerd sets this from the socket. A request that the Worker sends to itself has none.
    const peer = parseEndpoint((request as { cf?: { clientIp?: string } }).cf?.clientIp ?? "");
    if (peer === undefined) return new Request(request, { headers });

    const forwardedFor = request.headers.get("x-forwarded-for");
    if (forwardedFor && !isTrusted(peer) && !hasAdvised) {
      hasAdvised = true;
      console.warn(
        `X-Forwarded-For from ${formatAddress(peer)} is ignored. If that is your own proxy, name it in --trust-proxy: ` +
          "until then, all its clients share one rate limit.",
      );
    }
    const client = formatAddress(clientOf(peer, forwardedFor ?? "", isTrusted));
    for (const name of ADDRESS_HEADERS) headers.set(name, client);
    const isSecure = isTrusted(peer) && /^https\b/i.test(request.headers.get("x-forwarded-proto") ?? "");
    const url = isSecure ? request.url.replace(/^http:/, "https:") : request.url;
    return new Request(url, new Request(request, { headers }));
  };
}

/** The same Worker, with every request rewritten first. Its other handlers, such as `scheduled`, are inherited. */
export function behindGateway(worker: Entrypoint, proxies: readonly string[]): Entrypoint {
  const rewrite = createRewriter(proxies);
  if (typeof worker === "function") {
    return class extends worker {
      override fetch(request: Request): unknown {
        return super.fetch(rewrite(request));
      }
    };
  }
  const fetch: Handler["fetch"] = (request, ...more) => worker.fetch(rewrite(request), ...more);
  return Object.create(worker, { fetch: { value: fetch, enumerable: true } }) as Handler;
}
