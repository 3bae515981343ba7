import { sameData } from "../../core/formats/definition.ts";
import { PIECES } from "../../core/protocol/capabilities.ts";
import { type Header, MAX_PIECED_BYTES, type Notice, PIECE_BYTES, type Welcome } from "../../core/protocol/messages.ts";
import { encodeMessage, encodePiece } from "../../core/protocol/server-codec.ts";
import type { Layout } from "../../core/schema/layout.ts";
import type { Connection, PacketArrival } from "../connections/connection.ts";
import type { TickTiming } from "../pacing/tick-clock.ts";
import type { Attachment, Effects } from "../ports.ts";
import type { Backlog } from "./backlog.ts";
import { ASSUMED_STATUS, type MatchStatus } from "./match-status.ts";
import type { ReplicationStream, SendContext } from "./replicator.ts";

type Sends = Effects["sends"][number][];

/** What is the same for every connection in one round of sends. */
export interface Broadcast extends SendContext {
  readonly tick: number;
  readonly layout: Layout;
  readonly status: MatchStatus;
  /** Null while the match is not ticking. */
  readonly clock: TickTiming | null;
  playSeconds(): number;
  welcome(seat: Backlog["seat"]): Welcome;
  entropy(): number;
}

/** What one connection has been told, so that each message carries only what is new to it. */
export class Subscription {
  readonly connection: Connection;
  readonly backlog: Backlog;
  readonly stream: ReplicationStream;
  #attachment: Attachment;
  /** The tick of the last message that asked for a receipt. */
  #askedTick = -1;
  #status = ASSUMED_STATUS;
  #answered = 0;
  #pressesDone = 0;
  #clockShifts: number | null = null;
  #reportedPacket: PacketArrival | null = null;
  /** Whether the client has been told that the clock shifted, and has had no timing report since. */
  #needsReport = false;
  /** Whether the time of play last went in a message of several pieces. On a slow link it is seconds old when it arrives. */
  #isTimeStale = false;

  constructor(connection: Connection, backlog: Backlog, stream: ReplicationStream, attachment: Attachment) {
    this.connection = connection;
    this.backlog = backlog;
    this.stream = stream;
    this.#attachment = attachment;
  }

  get needsWelcome(): boolean {
    const { state } = this.connection;
    return state === "joining" || state === "resumed";
  }

  /** Adds the next message to `sends`, unless the client is up to date. */
  sendNext(broadcast: Broadcast, sends: Sends): void {
    const { nowMs, clock } = broadcast;
    const { flow, inputs } = this.connection;
    const header: Header = { notice: this.#nextNotice(broadcast) };
    const body = this.stream.nextBody(header, broadcast);
    if (!body && !header.notice) return;

    if (this.#pressesDone !== inputs.pressesDone) this.#pressesDone = header.pressesDone = inputs.pressesDone;
    header.shifted = clock !== null && this.#clockShifts !== clock.shifts;
    if (header.shifted) [this.#clockShifts, this.#needsReport] = [clock!.shifts, true];
    const hasMuchUnconfirmed = !clock && this.backlog.needsReceiptSince(this.#askedTick);
    if (hasMuchUnconfirmed || flow.wantsReceipt(nowMs, clock !== null, body?.length ?? 0))
      header.receipt = broadcast.entropy() & 0xffff;
    this.#addTimingReport(header, broadcast);
    let bytes = encodeMessage(broadcast.layout, header, body);
    // Events alone can fill the window, and with no receipt out, nothing would open it again.
    if (header.receipt === undefined && bytes.length > PIECE_BYTES) {
      header.receipt = broadcast.entropy() & 0xffff;
      bytes = encodeMessage(broadcast.layout, header, body);
    }
    if (header.notice?.welcome) broadcast.wholeStates.charge(this.backlog, bytes.length, nowMs);
    const isPieced =
      bytes.length > PIECE_BYTES && bytes.length <= MAX_PIECED_BYTES && this.#attachment.capabilities?.includes(PIECES);
    if (header.notice?.time !== undefined) this.#isTimeStale = !!isPieced && !clock;
    if (isPieced) this.#sendPieces(bytes, broadcast, sends);
    else sends.push([this.connection.id, bytes]);
    flow.sent(isPieced ? 0 : bytes.length, header.receipt, broadcast.tick, nowMs);
    if (header.receipt !== undefined) this.#askedTick = broadcast.tick;
  }

  /** Measures the round trip with an empty notice. It goes as a piece, because a client answers a piece at once. */
  sendProbe(layout: Layout, entropy: () => number, nowMs: number, sends: Sends): void {
    const { id, flow } = this.connection;
    if (this.needsWelcome || !this.#attachment.capabilities?.includes(PIECES) || !flow.roundTrip.wantsProbe(nowMs))
      return;
    const receipt = entropy() & 0xffff;
    sends.push([id, encodePiece(encodeMessage(layout, { notice: {} }, null), 0, receipt)]);
    flow.roundTrip.probed(receipt, nowMs);
  }

  /** A new attachment for the socket, if the client has returned a receipt, fallen behind the events or caught up. */
  takeAttachment(): Attachment | null {
    const { backlog } = this;
    const { acknowledgedTick } = backlog;
    const sentTick = backlog.mayHaveEvents || backlog.hasFinishedRounds ? backlog.sentTick : undefined;
    if (sentTick === this.#attachment.sentTick && acknowledgedTick === this.#attachment.acknowledgedTick) return null;
    return (this.#attachment = { ...this.#attachment, acknowledgedTick, sentTick });
  }

  /** All go at once, so a fast link is as quick as with one message, and the match holds nothing if it hibernates. */
  #sendPieces(message: Uint8Array, broadcast: Broadcast, sends: Sends): void {
    const { id, flow } = this.connection;
    for (let start = 0; start < message.length; start += PIECE_BYTES) {
      const receipt = broadcast.entropy() & 0xffff;
      const piece = encodePiece(message, start, receipt);
      sends.push([id, piece]);
      flow.sentPiece(piece.length, receipt, broadcast.nowMs);
    }
  }

  /**
   * Says when the newest packet arrived, which steers the client's clock. While ticking there is one report a heartbeat,
   * so that a stall spoils one sample and not a dozen. A shift clears the client's samples, so it gets a report at once.
   */
  #addTimingReport(header: Header, { clock, nowMs }: Broadcast): void {
    const { lastPacket } = this.connection;
    const isRoutine = header.receipt !== undefined && lastPacket !== this.#reportedPacket;
    if (!lastPacket || !(this.#needsReport || !clock || isRoutine)) return;
    header.report = [lastPacket.serial, Math.round((clock?.lastTickMs ?? nowMs) - lastPacket.atMs)];
    this.#reportedPacket = lastPacket;
    this.#needsReport = false;
  }

  #nextNotice(broadcast: Broadcast): Notice | undefined {
    const { status } = broadcast;
    const { backlog, needsWelcome } = this;
    const { commands } = this.connection.participant!;
    const answerable = commands?.lastStored ?? 0;
    // With no ticks to count, a client's clock runs on from this time. So it goes again once the download is over.
    const needsTime = this.#isTimeStale && status.phase === "playing" && !this.connection.flow.hasPiecesOut;
    const isKnown = status === this.#status && answerable === this.#answered && !backlog.hasFinishedRounds;
    if (!needsWelcome && !needsTime && isKnown) return undefined;
    const notice: Notice = needsTime ? { time: broadcast.playSeconds() } : {};
    if (needsWelcome) {
      notice.welcome = { ...broadcast.welcome(backlog.seat), capabilities: this.#attachment.capabilities };
      [this.#status, this.#answered, this.#pressesDone, this.#clockShifts] = [ASSUMED_STATUS, 0, 0, null];
    }
    const known = this.#status;
    if (known.phase !== status.phase || known.ticking !== status.ticking) {
      notice.time = broadcast.playSeconds();
      notice.phase = status.phase;
      notice.ticking = status.ticking;
      this.connection.notified(status.ticking === true, broadcast.nowMs);
    }
    if (known.inputEvery !== status.inputEvery) notice.inputEvery = status.inputEvery;
    if (known.locked !== status.locked) notice.locked = status.locked;
    if (known.rounds !== status.rounds && !sameData(known.rounds, status.rounds)) notice.rounds = [...status.rounds];
    if (backlog.hasFinishedRounds)
      notice.finishedRounds = backlog.takeFinishedRounds(broadcast.nowMs, this.#attachment.capabilities ?? []);
    if (known.roster !== status.roster) addRosterChanges(notice, known, status);
    if (answerable > this.#answered) {
      const refusals = commands!.refusalsAfter(this.#answered);
      if (refusals.length > 0) notice.refusals = refusals;
      this.#answered = notice.answered = answerable;
    }
    if (status.result && !known.result) notice.result = status.result;
    this.#status = status;
    return Object.keys(notice).length > 0 ? notice : undefined;
  }
}

function addRosterChanges(notice: Notice, known: MatchStatus, { roster }: MatchStatus): void {
  const before = new Map(known.roster.map((entry) => [entry.seat, entry]));
  notice.roster = roster.filter(
    (entry) => before.get(entry.seat) !== entry && !sameData(before.get(entry.seat), entry),
  );
  for (const { seat } of roster) before.delete(seat);
  if (before.size > 0) notice.left = [...before.keys()];
}
