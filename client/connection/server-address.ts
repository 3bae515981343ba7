import { fail } from "../../src/core/errors.ts";

/** The root of the HTTP API at a server's address. */
export function baseOf(address: string): string {
  try {
    // A page may give a path on its own origin, and "" for the origin itself.
    const { origin, pathname } = new URL(address.replace(/^ws(s?:)/, "http$1") || "/", globalThis.location?.href);
    if (origin.startsWith("http")) return `${origin}${pathname.replace(/\/+$/, "")}/v1/`;
  } catch {
    // An address that does not parse fails below, as one with another scheme does.
  }
  return fail("bad_url", `"${address}" is not an address such as https://example.com, or a path on a page.`);
}

/**
 * Calls `start` once with the root of the HTTP API, and returns a function that gives its result.
 * That happens at once, unless the address is relative and there is no page, as while a framework prerenders.
 * It then happens at first use.
 */
export function onceResolved<Value>(url: string | URL, start: (base: string) => Value): () => Value {
  const address = String(url).trim();
  let value: Value | undefined;
  const get = (): Value => (value ??= start(baseOf(address)));
  if (globalThis.location || /^\w+:/.test(address)) get();
  return get;
}
