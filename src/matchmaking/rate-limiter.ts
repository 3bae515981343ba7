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

  /** Spends one request and returns 0, or returns how many seconds the key must wait. */
  take(key: string, nowMs: number): number {
    const untilFullMs = (this.#fullAtMs.get(key) ?? 0) - nowMs;
    // A debt larger than the whole bucket means that the clock was set back. Clear it, so nobody is locked out.
    const debtMs = untilFullMs > MINUTE_MS + this.#costMs ? 0 : Math.max(0, untilFullMs);
    // The slack is for rounding, which would otherwise refuse the last request of the allowance.
    const excessMs = debtMs + this.#costMs - MINUTE_MS - this.#costMs / 100;
    this.#fullAtMs.delete(key);
    this.#fullAtMs.set(key, nowMs + debtMs + (excessMs > 0 ? 0 : this.#costMs));
    if (this.#fullAtMs.size > MAX_KEYS) this.#fullAtMs.delete(this.#fullAtMs.keys().next().value!);
    return Math.max(0, Math.ceil(excessMs / 1000));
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
