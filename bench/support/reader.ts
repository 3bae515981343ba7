// The decoding half of a client, with no clock, prediction or socket around it.
import type { Rules } from "edgetick";
import { decodeMessage } from "../../src/core/protocol/client-codec.ts";
import { decodeDelta } from "../../src/core/protocol/decode-delta.ts";
import { type Baseline, emptyBaseline } from "../../src/core/protocol/delta.ts";
import type { Layout } from "../../src/core/schema/layout.ts";
import { type WorldReader, createWorldReader } from "../../src/core/world/readonly-world.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import type { Values } from "../workloads.ts";

type Things = Iterable<Values> & { get(id: number): Values };

export class SnapshotReader {
  readonly #layout: Layout;
  readonly #timeline: Timeline;
  readonly #readConfirmed: WorldReader;
  readonly #readView: WorldReader;
  #baseline: Baseline;

  constructor({ game }: Rules) {
    this.#layout = game.layout;
    this.#timeline = new Timeline(game.layout.tables);
    this.#readConfirmed = createWorldReader(game.layout.tables);
    this.#readView = createWorldReader(game.layout.tables);
    this.#baseline = emptyBaseline(game.layout.tables.length);
  }

  decode(bytes: Uint8Array): void {
    const { body } = decodeMessage(this.#layout, bytes);
    if (!body) return;
    this.#baseline = decodeDelta(this.#layout.tables, this.#baseline, body);
    this.#timeline.push(this.#baseline, 1);
  }

  /** What `match.confirmed` gives. */
  get world(): unknown {
    return this.#readConfirmed(this.#baseline.frame);
  }

  /** What `match.confirmed.things` gives. */
  get things(): Things {
    return this.#readConfirmed(this.#baseline.frame).things as Things;
  }

  /** What `match.view().things` gives, halfway between the last two frames. */
  get thingsInView(): Things {
    return this.#readView(this.#timeline.at(this.#baseline.tick - 0.5), (id) => id).things as Things;
  }
}
