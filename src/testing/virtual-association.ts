import { CongestionWindow, PACKET_BYTES } from "./congestion-window.ts";
import type { VirtualClock } from "./virtual-clock.ts";
import type { VirtualLink } from "./virtual-link.ts";
import { LossProcess, type Path, Pipe } from "./virtual-path.ts";

/** Longer than the distance between datagrams at 20 Hz and above, so that a late one is overtaken. */
const MAX_REORDER_MS = 100;
/** SCTP's header for each message counts against the window. */
const CHUNK_HEADER_BYTES = 16;

type Shared = "peerRttMs" | "jitterMs" | "loss" | "lossBurstMs" | "reordering" | "duplicates";

interface Packet {
  readonly bytes: number;
  readonly deliver: () => void;
}

export interface AssociationOwner {
  /** Whether nothing can pass for now. */
  isBlocked(): boolean;
  /** Whether nothing will ever pass again. */
  isDead(): boolean;
}

/** One direction of a direct link, as SCTP carries it: a stream and datagrams that share one congestion window. */
export class VirtualAssociation {
  readonly #clock: VirtualClock;
  readonly #from: VirtualLink;
  readonly #to: VirtualLink;
  readonly #owner: AssociationOwner;
  readonly #path: Path;
  readonly #stream: Pipe;
  readonly #datagrams: Pipe;
  readonly #window = new CongestionWindow();
  readonly #unsentStream: Packet[] = [];
  readonly #unsentDatagrams: Packet[] = [];
  #bufferedBytes = 0;
  #isStreamsTurn = true;
  #isWaiting = false;

  constructor(clock: VirtualClock, from: VirtualLink, to: VirtualLink, owner: AssociationOwner) {
    this.#clock = clock;
    this.#from = from;
    this.#to = to;
    this.#owner = owner;
    const losses = new LossProcess(from.random);
    this.#path = {
      rttMs: () => this.#larger("peerRttMs"),
      arrivalMs: (bytes) => {
        const jitterMs = this.#larger("jitterMs");
        const departureMs = Math.max(from.departureMs("up", bytes), to.departureMs("down", bytes));
        return departureMs + this.#larger("peerRttMs") / 2 + (jitterMs && jitterMs * from.random());
      },
      loses: () => owner.isBlocked() || losses.loses(clock.nowMs, this.#larger("loss"), this.#larger("lossBurstMs")),
      hidesLoss: () => losses.hidesLoss(this.#larger("loss")),
      stalledUntilMs: () => Math.max(from.stalledUntilMs("up"), to.stalledUntilMs("down")),
    };
    this.#stream = new Pipe(clock, this.#path);
    this.#datagrams = new Pipe(clock, this.#path);
  }

  get bufferedBytes(): number {
    return this.#bufferedBytes;
  }

  send(bytes: number, deliver: () => void): void {
    let left = bytes;
    for (; left > PACKET_BYTES; left -= PACKET_BYTES) this.#unsentStream.push({ bytes: PACKET_BYTES, deliver() {} });
    this.#unsentStream.push({ bytes: left, deliver });
    this.#buffer(bytes);
  }

  sendDatagram(bytes: number, deliver: () => void): void {
    this.#unsentDatagrams.push({ bytes, deliver });
    this.#buffer(bytes);
  }

  #larger(name: Shared): number {
    return Math.max(this.#from[name], this.#to[name]);
  }

  #happens(name: Shared): boolean {
    return this.#larger(name) > 0 && this.#from.random() < this.#larger(name);
  }

  #buffer(bytes: number): void {
    this.#bufferedBytes += bytes;
    if (!this.#isWaiting) this.#drain();
  }

  /** Sends what the window allows. The stream and the datagrams take turns, as two data channels do. */
  #drain(): void {
    const { nowMs } = this.#clock;
    this.#isWaiting = false;
    while (!this.#from.hasVanished) {
      const isStream = this.#unsentStream.length > 0 && (this.#isStreamsTurn || this.#unsentDatagrams.length === 0);
      const queue = isStream ? this.#unsentStream : this.#unsentDatagrams;
      const packet = queue[0];
      if (!packet) return;
      const retryAtMs = this.#window.admit(packet.bytes + CHUNK_HEADER_BYTES, nowMs);
      if (retryAtMs > 0) {
        this.#isWaiting = true;
        if (!this.#owner.isDead()) this.#clock.at(retryAtMs, () => this.#drain());
        return;
      }
      queue.shift();
      this.#bufferedBytes -= packet.bytes;
      this.#isStreamsTurn = !isStream;
      const isLost = isStream
        ? this.#stream.send(packet.bytes, packet.deliver, () => (this.#owner.isDead() ? "block" : "resend"))
        : this.#transmitDatagram(packet);
      this.#window.sent(packet.bytes + CHUNK_HEADER_BYTES, nowMs, this.#path.rttMs(), isLost);
    }
  }

  /** Returns whether it was lost. */
  #transmitDatagram({ bytes, deliver }: Packet): boolean {
    const atMs = this.#path.arrivalMs(bytes);
    if (this.#path.loses()) return true;
    for (let copies = this.#happens("duplicates") ? 2 : 1; copies > 0; copies--) {
      if (!this.#happens("reordering")) this.#datagrams.carry(atMs, deliver);
      // It goes round the queue, through a pipe of its own, which a stall still holds.
      else new Pipe(this.#clock, this.#path).carry(atMs + MAX_REORDER_MS * this.#from.random(), deliver);
    }
    return false;
  }
}
