// A Lobby's count of the matches that it has made for each address. The Worker and the Lobby swap counts on each call.
import { fail } from "../../core/errors.ts";
import type { Clock } from "../ports.ts";
import { RateLimiter } from "../rate-limiter.ts";

/** An undefined `network` is that of a request from an older Worker, and has no limit. */
export class CreateAllowance {
  readonly #limiter: RateLimiter;
  readonly #clock: Clock;

  constructor(perMinute: number, clock: Clock) {
    this.#limiter = new RateLimiter(perMinute);
    this.#clock = clock;
  }

  fullAtMs(network: string): number {
    return this.#limiter.fullAtMs(network, this.#clock.now());
  }

  merge(network: string, fullAtMs = 0): void {
    this.#limiter.merge(network, fullAtMs, this.#clock.now());
  }

  allows(network: string | undefined): boolean {
    return this.#waitSeconds(network) === 0;
  }

  /** Throws "rate_limited" if this address may not make a match now. */
  check(network: string | undefined): void {
    const waitSeconds = this.#waitSeconds(network);
    if (waitSeconds > 0) fail("rate_limited", `Too many new matches from this address. Try again in ${waitSeconds} s.`);
  }

  /** Counts one match against the first of its players' addresses that can pay. Throws "rate_limited" if none can. */
  spend(networks: readonly (string | undefined)[]): void {
    const index = networks.findIndex((network) => this.allows(network));
    const payer = networks[Math.max(0, index)];
    this.check(payer);
    if (payer !== undefined) this.#limiter.take(payer, this.#clock.now());
  }

  #waitSeconds(network: string | undefined): number {
    return network === undefined ? 0 : this.#limiter.waitSeconds(network, this.#clock.now());
  }
}
