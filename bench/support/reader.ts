// The decoding half of a client, with no clock, prediction or socket around it.
import type { Rules } from "edgetick";
import { decodeMessage } from "../../src/core/protocol/client-codec.ts";
import { decodeDelta } from "../../src/core/protocol/decode-delta.ts";
import { type Baseline, emptyBaseline } from "../../src/core/protocol/delta.ts";
import type { Layout } from "../../src/core/schema/layout.ts";
import { readWorld } from "../../src/core/world/readonly-world.ts";
import type { Values } from "../workloads.ts";

export class SnapshotReader {
  readonly #layout: Layout;
  #baseline: Baseline;

  constructor({ game }: Rules) {
    this.#layout = game.layout;
    this.#baseline = emptyBaseline(game.layout.tables.length);
  }

  decode(bytes: Uint8Array): void {
    const { body } = decodeMessage(this.#layout, bytes);
    if (body) this.#baseline = decodeDelta(this.#layout.tables, this.#baseline, body);
  }

  /** What `match.confirmed` gives. */
  get world(): unknown {
    return readWorld(this.#layout.tables, this.#baseline.frame);
  }

  /** What `match.confirmed.things` gives. */
  get things(): Iterable<Values> & { get(id: number): Values } {
    return readWorld(this.#layout.tables, this.#baseline.frame).things as never;
  }
}
