// What members send each other. docs/peer-protocol.md gives the bits.
import { BitReader, BitWriter, malformed } from "../../../src/core/codec/bits.ts";

/** 96 bits of SHA-256, so that a member cannot find two sets of parts with one digest while a tick lasts. */
export const DIGEST_BYTES = 12;
/** More of either than an honest datagram has room for. */
const MAX_RUNS = 256;
const MAX_PARTS_A_RUN = 256;

/** Consecutive parts of one author, who is named by their place among the players. */
export interface Run {
  readonly author: number;
  readonly firstTick: number;
  readonly parts: readonly Uint8Array[];
}

/** The sender's clock, in milliseconds since it joined the mesh. They are sent rounded. */
export interface ClockReport {
  readonly sentAtMs: number;
  /** The least that the sender's clock has lately shown, on a datagram's arrival, over that datagram's `sentAtMs`. */
  readonly gapMs: number | null;
  /** When the term's first tick was due. Null until the sender has started. */
  readonly originMs: number | null;
}

/** Everything in a datagram but its parts. */
export interface Status extends ClockReport {
  readonly confirmedTick: number;
  /** Of all parts and states up to `confirmedTick`. */
  readonly digest: Uint8Array;
  /** For each player: the sender has all of their parts up to this tick. */
  readonly completeTicks: readonly number[];
}

function writeRuns(out: BitWriter, runs: readonly Run[], baseTick: number): void {
  out.list(runs, ({ author, firstTick, parts }) => {
    out.unsigned(author);
    out.signed(firstTick - baseTick);
    out.list(parts, (part) => out.unsigned(part.length));
    for (const part of parts) out.append(part);
  });
}

/** The parts are views of the message. */
function readRuns(input: BitReader, baseTick: number, players: number): Run[] {
  const runs = input.list((): Run => {
    const author = input.unsigned();
    if (author >= players) malformed(`There is no player ${author} in this mesh.`);
    const firstTick = baseTick + input.signed();
    const lengths = input.list(() => input.unsigned() || malformed("A part is empty."), MAX_PARTS_A_RUN);
    return { author, firstTick, parts: lengths.map((length) => input.take(length)) };
  }, MAX_RUNS);
  if (input.remainingBits >= 8) malformed("The message goes on past its end.");
  return runs;
}

export function encodeDatagram(status: Status, runs: readonly Run[]): Uint8Array {
  const out = new BitWriter();
  out.unsigned(Math.round(status.sentAtMs), 16);
  for (const ms of [status.gapMs, status.originMs]) if (out.flag(ms !== null)) out.signed(Math.round(ms!), 8);
  out.unsigned(status.confirmedTick, 12);
  for (const tick of status.completeTicks) out.unsigned(tick - status.confirmedTick);
  out.append(status.digest);
  writeRuns(out, runs, status.confirmedTick);
  return out.finish();
}

/** Throws `"bad_message"`. */
export function decodeDatagram(bytes: Uint8Array, players: number): { status: Status; runs: Run[] } {
  const input = new BitReader(bytes);
  const readMs = (): number | null => (input.flag() ? input.signed(8) : null);
  const [sentAtMs, gapMs, originMs, confirmedTick] = [input.unsigned(16), readMs(), readMs(), input.unsigned(12)];
  const completeTicks = Array.from({ length: players }, () => confirmedTick + input.unsigned());
  const digest = input.take(DIGEST_BYTES).slice();
  const status = { sentAtMs, gapMs, originMs, confirmedTick, digest, completeTicks };
  return { status, runs: readRuns(input, confirmedTick, players) };
}

/** A message on the reliable side holds only parts. With none, it says that its sender is leaving. */
export function encodeRuns(runs: readonly Run[]): Uint8Array {
  const out = new BitWriter();
  writeRuns(out, runs, 0);
  return out.finish();
}

/** Throws `"bad_message"`. */
export function decodeRuns(bytes: Uint8Array, players: number): Run[] {
  return readRuns(new BitReader(bytes), 0, players);
}
