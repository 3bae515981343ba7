const MINUTE_MS = 60_000;
/** Bounds the memory of a flood from many addresses. The least recently seen is forgotten first. */
const MAX_KEYS = 20_000;

/** A token bucket for each key. It holds a whole minute's allowance, so a crowd may arrive at once. */
export class RateLimiter {
  readonly #costMs: number;
  /** When each key's bucket will be full again. */
  readonly #fullAtMs = new Map<string, number>();

  constructor(perMinute: number) {
    this.#costMs = MINUTE_MS / perMinute;
  }

  /** How many seconds the key must wait for its next request. It spends nothing. */
  waitSeconds(key: string, nowMs: number): number {
    // The slack is for rounding, which would otherwise refuse the last request of the allowance.
    const excessMs = this.fullAtMs(key, nowMs) - nowMs + this.#costMs - MINUTE_MS - this.#costMs / 100;
    return Math.max(0, Math.ceil(excessMs / 1000));
  }

  /** Spends one request and returns 0, or returns how many seconds the key must wait. */
  take(key: string, nowMs: number): number {
    const waitSeconds = this.waitSeconds(key, nowMs);
    this.#set(key, this.fullAtMs(key, nowMs) + (waitSeconds > 0 ? 0 : this.#costMs));
    return waitSeconds;
  }

  /** When the key's bucket will be full again. */
  fullAtMs(key: string, nowMs: number): number {
    const atMs = this.#fullAtMs.get(key) ?? 0;
    // A debt larger than the whole bucket means that the clock was set back. Clear it, so nobody is locked out.
    return atMs - nowMs > MINUTE_MS + this.#costMs ? nowMs : Math.max(nowMs, atMs);
  }

  /** Takes on another limiter's `fullAtMs` for this key, if that one has counted more. */
  merge(key: string, fullAtMs: number, nowMs: number): void {
    if (fullAtMs > this.fullAtMs(key, nowMs)) this.#set(key, Math.min(fullAtMs, nowMs + MINUTE_MS));
  }

  #set(key: string, fullAtMs: number): void {
    this.#fullAtMs.delete(key);
    this.#fullAtMs.set(key, fullAtMs);
    if (this.#fullAtMs.size > MAX_KEYS) this.#fullAtMs.delete(this.#fullAtMs.keys().next().value!);
  }
}

/**
 * The key under which an address is rate limited. One household has a whole IPv6 /64, so that counts as one address.
 */
export function networkOf(address: string): string {
  if (!address.includes(":") || address.includes(".")) return address;
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  const groups = [...head, ...new Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0"), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => Number.parseInt(group, 16))
    .join(":");
}
