// A real match whose clients only keep their seats, so that the server's time and memory can be measured alone.
import type { Rules } from "edgetick";
import type { Packed } from "../../src/core/codec/field-type.ts";
import { decodeMessage, encodeHello, encodePacket } from "../../src/core/protocol/client-codec.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import type { MatchInit } from "../../src/match/ports.ts";
import { MatchRunner } from "../../src/runtime/match-runner.ts";
import type { RunnerPorts } from "../../src/runtime/ports.ts";
import { TIMER_SCHEDULER } from "../../src/runtime/timer-scheduler.ts";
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
  readonly #runner: MatchRunner;
  readonly #seats: number;
  readonly #sent: [id: string, bytes: Uint8Array][] = [];
  #nowMs = 0;
  #timer: { readonly atMs: number; readonly fire: () => void } | null = null;
  #onStored: (() => void) | null = null;

  constructor(rules: Rules, seats: number) {
    const random = seeded(1);
    const entropy = (): number => Math.floor(random() * 2 ** 32);
    this.#rules = rules;
    this.#seats = seats;
    this.#runner = MatchRunner.create(rules, { replayKeepMs: 0, entropy }, MATCH_INIT, this.#ports());
  }

  get tick(): number {
    return this.#runner.authority.inside.simulation.state.tick;
  }

  /** Seats everyone, and runs until the match is ticking. */
  start(): this {
    const { name, version, fingerprint } = this.#rules.game;
    const entrants = Array.from({ length: this.#seats }, (_, seat) => ({ player: `${seat}`, name: `Player ${seat}` }));
    for (const { seat, token } of this.#runner.request((authority) => authority.admit(entrants, 0))) {
      const hello = { protocol: PROTOCOL_VERSION, game: name, version, fingerprint, token, stream: "a" };
      this.#runner.open(`${seat}`);
      this.#runner.receive(`${seat}`, encodeHello(hello));
    }
    this.#settle();
    this.run(3);
    return this;
  }

  /** The stopwatch gets all of each tick's work: rules, capture, hash, filter, encoding, headers and the stored row. */
  run(ticks: number, stopwatch?: Stopwatch): void {
    for (const end = this.tick + ticks; this.tick < end;) {
      const { atMs, fire } = this.#timer!;
      this.#nowMs = atMs;
      if (stopwatch) stopwatch.time(fire);
      else fire();
      this.#settle();
    }
  }

  #ports(): RunnerPorts {
    const fail = (...what: unknown[]): never => {
      throw new Error(`The match went wrong: ${what.join(", ")}`);
    };
    return {
      clock: {
        now: () => this.#nowMs,
        setTimer: (fire, atMs) => {
          this.#timer = { atMs, fire };
          return () => void (this.#timer = null);
        },
      },
      scheduler: TIMER_SCHEDULER,
      storage: { write: (_, onStored) => void (this.#onStored = onStored), erase: fail },
      sockets: {
        send: (id, bytes) => void this.#sent.push([id, bytes as Uint8Array]),
        close: fail,
        closeAll: () => {},
      },
      services: { publishListing: fail, deliverReport: fail, log: fail, crashed: fail },
    };
  }

  /** Answers what was sent and confirms what was written, until nothing more comes of it. */
  #settle(): void {
    while (this.#sent.length > 0 || this.#onStored) {
      for (const [id, bytes] of this.#sent.splice(0)) this.#answer(id, bytes);
      const onStored = this.#onStored;
      this.#onStored = null;
      onStored?.();
    }
  }

  #answer(id: string, bytes: Uint8Array): void {
    const { layout } = this.#rules.game;
    this.onMessage(Number(id), bytes);
    const { receipt } = decodeMessage(layout, bytes).header;
    if (receipt === undefined) return;
    const tick = this.tick + 1;
    const inputs = this.nextInput ? [{ tick, values: this.nextInput(), presses: 0, viewLag: 2 }] : [];
    const packet = { serial: tick & 255, tick, viewLag: 2, receipt, inputs, commands: [], answered: 0, check: null };
    this.#runner.receive(id, encodePacket(layout, packet));
  }
}
