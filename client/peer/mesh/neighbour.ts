import { type Channel, MAX_DATAGRAM_BYTES } from "../links/channel.ts";
import { type Run, type Status, encodeDatagram, encodeRuns } from "./mesh-codec.ts";
import type { PartLog } from "./part-log.ts";

/** A part larger than this goes once on the reliable side. Repeating it would crowd the small ones out of datagrams. */
const MAX_SMALL_PART_BYTES = 400;
/** Leaves room in a datagram for its status. */
const RUN_BYTES_A_DATAGRAM = MAX_DATAGRAM_BYTES - 100;
/** The most that the length of a small part takes, and that the heading of a run does. */
const LENGTH_BYTES = 3;
const HEADING_BYTES = 8;
/** A link with this much waiting is sent nothing more, so a slow member does not grow this page's memory. */
const MAX_BUFFERED_BYTES = 256 * 1024;
/** How late another's part must be before this member forwards it. Its author repeats it sooner than this. */
const FORWARD_MS = 20;
/** A part that would go on the reliable side is given this much longer, since a second copy is costly. */
const RELIABLE_FORWARD_MS = 300;
/** The quickest datagram among this many shows a link's delay without jitter. It is one or two seconds of them. */
const GAP_SAMPLES = 64;

/** What a neighbour has of one author's parts. */
interface Holding {
  completeTick: number;
  /** The later ticks whose parts went on the reliable side of the current channel. */
  readonly sentReliably: Set<number>;
}

/** A datagram's runs, while they are being gathered. */
interface Load {
  readonly runs: (Run & { readonly parts: Uint8Array[] })[];
  bytesLeft: number;
}

/** Another member: what it has said that it holds, how its clock compares, and what to send it next. */
export class Neighbour {
  readonly peer: number;
  /** Its place among the players, or -1 for a spectator. */
  readonly place: number;
  readonly #holdings: readonly Holding[];
  #channel: Channel | null = null;
  #status: Status | null = null;
  #heardAtMs = 0;
  readonly #gapsMs: number[] = [];

  constructor(peer: number, place: number, players: number, startTick: number) {
    this.peer = peer;
    this.place = place;
    this.#holdings = Array.from({ length: players }, () => ({ completeTick: startTick, sentReliably: new Set() }));
  }

  get isHeard(): boolean {
    return this.#status !== null;
  }

  /** When its first tick was due, on this member's clock. Each way of the link is taken to be as quick as the other. */
  get originMs(): number | null {
    const { gapMs = null, originMs = null } = this.#status ?? {};
    return gapMs === null || originMs === null ? null : originMs + (this.#gapMs! - gapMs) / 2;
  }

  /** Takes a channel in place of the last, which is closed. */
  use(channel: Channel | null): void {
    this.#channel?.close();
    this.#channel = channel;
    for (const { sentReliably } of this.#holdings) sentReliably.clear();
  }

  sayGoodbye(): void {
    this.#channel?.send(encodeRuns([]));
  }

  /** Forgets a channel that has closed. */
  lost(channel: Channel): void {
    if (this.#channel === channel) this.#channel = null;
  }

  heard(status: Status, nowMs: number): void {
    if (this.#gapsMs.push(nowMs - status.sentAtMs) > GAP_SAMPLES) this.#gapsMs.shift();
    if (status.sentAtMs >= (this.#status?.sentAtMs ?? 0)) [this.#status, this.#heardAtMs] = [status, nowMs];
    this.#holdings.forEach((holding, author) => {
      holding.completeTick = Math.max(holding.completeTick, status.completeTicks[author]!);
      for (const tick of holding.sentReliably) if (tick <= holding.completeTick) holding.sentReliably.delete(tick);
    });
  }

  /** Sends one datagram with the parts that it lacks, this member's own first. A spectator, at place -1, sends none. */
  send(own: Omit<Status, "gapMs">, logs: readonly PartLog[], ownPlace: number): void {
    const channel = this.#channel;
    if (!channel || channel.bufferedBytes > MAX_BUFFERED_BYTES) return;
    const load: Load = { runs: [], bytesLeft: RUN_BYTES_A_DATAGRAM };
    for (let step = 0; step < logs.length && ownPlace >= 0; step++) {
      const author = (ownPlace + step) % logs.length;
      if (author !== this.place) this.#gather(load, author, logs[author]!, step === 0 ? Infinity : this.#overdueMs);
    }
    channel.sendDatagram(encodeDatagram({ ...own, gapMs: this.#gapMs }, load.runs));
  }

  get #gapMs(): number | null {
    return this.#gapsMs.length > 0 ? Math.min(...this.#gapsMs) : null;
  }

  /** Whatever this member had by this time should have reached the neighbour before it sent its newest status. */
  get #overdueMs(): number {
    const gapMs = this.#status?.gapMs ?? null;
    return gapMs === null ? -Infinity : this.#heardAtMs - Math.max(0, this.#gapMs! + gapMs) - FORWARD_MS;
  }

  /** Adds one author's missing parts that were held by `heldByMs`. Those that are large or do not fit go reliably. */
  #gather(load: Load, author: number, log: PartLog, heldByMs: number): void {
    const { completeTick, sentReliably } = this.#holdings[author]!;
    const channel = this.#channel!;
    let run: Load["runs"][number] | null = null;
    for (let tick = completeTick + 1; ; tick++) {
      const { bytes, atMs = Infinity } = log.at(tick) ?? {};
      if (!bytes || atMs > heldByMs) return;
      const cost: number = bytes.length + LENGTH_BYTES + (run ? 0 : HEADING_BYTES);
      if (sentReliably.has(tick)) run = null;
      else if (bytes.length <= MAX_SMALL_PART_BYTES && cost <= load.bytesLeft) {
        if (!run) load.runs.push((run = { author, firstTick: tick, parts: [] }));
        run.parts.push(bytes);
        load.bytesLeft -= cost;
      } else if (atMs <= heldByMs - RELIABLE_FORWARD_MS && channel.bufferedBytes <= MAX_BUFFERED_BYTES) {
        channel.send(encodeRuns([{ author, firstTick: tick, parts: [bytes] }]));
        sentReliably.add(tick);
        run = null;
      } else return;
    }
  }
}
