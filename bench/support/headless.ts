// A real match whose clients only keep their seats, so that the server's time and memory can be measured alone.
import type { Rules } from "edgetick";
import type { Packed } from "../../src/core/codec/field-type.ts";
import { decodeMessage, encodeHello, encodePacket } from "../../src/core/protocol/client-codec.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import { Authority } from "../../src/match/authority.ts";
import type { Effects, MatchInit } from "../../src/match/ports.ts";
import { seeded } from "../workloads.ts";
import type { Stopwatch } from "./measure.ts";

export const MATCH_INIT: MatchInit = {
  id: "bench",
  code: "BENCH1",
  key: [1, 2, 3, 4, 5, 6, 7, 8],
  options: {},
  public: false,
  region: "local",
  queue: null,
};

export class HeadlessMatch {
  /** Sees each message to a seat. */
  onMessage: (seat: number, bytes: Uint8Array) => void = () => {};
  /** Gives the new input that a seat sends with each receipt, about four times a second. */
  nextInput: (() => Packed) | undefined;
  readonly #rules: Rules;
  readonly #authority: Authority;
  readonly #seats: number;
  #nowMs = 0;
  #alarmAtMs = Infinity;
  #timerAtMs = Infinity;

  constructor(rules: Rules, seats: number) {
    const random = seeded(1);
    const entropy = (): number => Math.floor(random() * 2 ** 32);
    this.#rules = rules;
    this.#seats = seats;
    this.#authority = Authority.create(rules, { alarmPerTick: false, replayKeepMs: 0, entropy }, MATCH_INIT, 0);
  }

  get tick(): number {
    return this.#authority.inside.simulation.state.tick;
  }

  /** Seats everyone, and runs until the match is ticking. */
  start(): this {
    const { name, version, layout } = this.#rules.game;
    const entrants = Array.from({ length: this.#seats }, (_, seat) => ({ player: `${seat}`, name: `Player ${seat}` }));
    for (const { seat, token } of this.#authority.admit(entrants, 0)) {
      const hello = {
        protocol: PROTOCOL_VERSION,
        game: name,
        version,
        fingerprint: layout.fingerprint,
        token,
        stream: "a",
      };
      this.#authority.open(`${seat}`, 0);
      this.#authority.receive(`${seat}`, encodeHello(hello), 0);
    }
    this.#carryOut(this.#authority.poll(0));
    this.run(3);
    return this;
  }

  /** The stopwatch gets all of each tick's work: rules, capture, hash, filter, encoding, headers and the stored row. */
  run(ticks: number, stopwatch?: Stopwatch): void {
    const authority = this.#authority;
    for (const end = this.tick + ticks; this.tick < end;) {
      this.#nowMs = Math.min(this.#alarmAtMs, this.#timerAtMs);
      if (this.#nowMs === this.#alarmAtMs) authority.alarm(this.#nowMs);
      const poll = (): Effects => authority.poll(this.#nowMs);
      this.#carryOut(stopwatch && this.#nowMs === this.#timerAtMs ? stopwatch.time(poll) : poll());
    }
  }

  #carryOut({ sends, closes, logs, write, alarmAtMs, timerAtMs }: Effects): void {
    if (closes.length + logs.length > 0) throw new Error(`The match went wrong: ${JSON.stringify([closes, logs])}`);
    if (alarmAtMs !== undefined) this.#alarmAtMs = alarmAtMs ?? Infinity;
    this.#timerAtMs = timerAtMs ?? Infinity;
    for (const [id, bytes] of sends) this.#answer(id, bytes);
    if (!write) return;
    this.#authority.stored(this.#nowMs);
    this.#carryOut(this.#authority.poll(this.#nowMs));
  }

  #answer(id: string, bytes: Uint8Array): void {
    const { layout } = this.#rules.game;
    this.onMessage(Number(id), bytes);
    const { receipt } = decodeMessage(layout, bytes).header;
    if (receipt === undefined) return;
    const tick = this.tick + 1;
    const inputs = this.nextInput ? [{ tick, values: this.nextInput(), presses: 0, viewLag: 2 }] : [];
    const packet = { serial: tick & 255, tick, viewLag: 2, receipt, inputs, commands: [], answered: 0, check: null };
    this.#authority.receive(id, encodePacket(layout, packet), this.#nowMs);
  }
}
