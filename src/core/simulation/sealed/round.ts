import { BitWriter } from "../../codec/bits.ts";
import type { FieldType, Packed } from "../../codec/field-type.ts";
import { hex } from "../../codec/hex.ts";
import { sha256 } from "../../codec/sha256.ts";
import { encodeUtf8 } from "../../codec/utf8.ts";
import { writeValue } from "../../codec/value.ts";
import type { Reveal } from "../../game/context.ts";
import { unpack } from "../../schema/pack.ts";

/** One round of a sealed command: first every hash, then every plain text. */
export interface Round {
  readonly round: number;
  /** The command's place in the layout. */
  readonly command: number;
  readonly seats: readonly number[];
  /** How long each step may take, and when this one ends, on the match's clock. */
  readonly span: number;
  readonly due: number;
  readonly revealing: boolean;
  readonly commits: readonly (readonly [seat: number, hash: string])[];
  readonly reveals: readonly (readonly [seat: number, salt: string, payload: Packed])[];
}

/** What crosses the wire: `[round, hash, null]` commits, and `[round, salt, payload]` reveals. */
export type Envelope = readonly [round: number, text: string, payload: Packed];

/** The hash that commits to a payload. It covers the match, round and seat, so one player cannot copy another's. */
export function commitment(
  matchId: string,
  round: number,
  seat: number,
  salt: string,
  type: FieldType,
  payload: Packed,
): string {
  const out = new BitWriter();
  out.append(encodeUtf8(`${matchId}\n${round}\n${seat}\n${salt}\n`));
  writeValue(out, type, payload);
  return hex(sha256(out.finish()));
}

/** Checks each reveal against its hash. The server and every client do this for themselves. */
export function outcomeOf(matchId: string, type: FieldType, { round, seats, commits, reveals }: Round): Reveal {
  const revealed: Reveal["revealed"][number][] = [];
  const faults: Reveal["faults"][number][] = [];
  for (const seat of seats) {
    const hash = commits.find(([whose]) => whose === seat)?.[1];
    const [, salt, payload] = reveals.find(([whose]) => whose === seat) ?? [];
    if (hash === undefined) faults.push({ seat, fault: "absent" });
    else if (salt === undefined) faults.push({ seat, fault: "withheld" });
    else if (commitment(matchId, round, seat, salt, type, payload!) !== hash) faults.push({ seat, fault: "mismatch" });
    else revealed.push({ seat, command: unpack(type, payload!) });
  }
  return { round, revealed, faults };
}

export function hasSent(list: readonly (readonly [number, ...unknown[]])[], seat: number): boolean {
  return list.some(([whose]) => whose === seat);
}

export function awaitsCommit(round: Round, seat: number): boolean {
  return !round.revealing && round.seats.includes(seat) && !hasSent(round.commits, seat);
}
