// The simulation's data as version 1 spells it, both in stored segments and in lockstep messages.
// These types describe released bytes, so they refer to no in-memory type and never change: a later version adds its own.
// docs/formats.md describes each key, and v1-conversions.ts converts to and from the in-memory types.
import type { Packed } from "../codec/field-type.ts";

export interface ConstantsV1 {
  readonly id: string;
  readonly key: readonly number[];
  readonly options: Packed;
}

export interface RosterEntryV1 {
  readonly seat: number;
  readonly name: string;
  readonly team: string | null;
  readonly bot: boolean;
  readonly connected: boolean;
}

export interface RoundV1 {
  readonly round: number;
  readonly command: number;
  readonly seats: readonly number[];
  readonly span: number;
  readonly due: number;
  readonly revealing: boolean;
  readonly commits: readonly (readonly [seat: number, hash: string])[];
  readonly reveals: readonly (readonly [seat: number, salt: string, payload: Packed])[];
}

export interface RankV1 {
  readonly seat: number;
  readonly name: string;
  readonly team: string | null;
  readonly bot: boolean;
  readonly rank: number;
}

export interface ResultV1 {
  readonly outcome: "finished" | "abandoned" | "expired" | "error";
  readonly reason: string;
  readonly ranks: readonly RankV1[];
}

type RowV1 = readonly [id: number, owner: number, ...cells: (Packed | undefined)[]];

export interface StateV1 {
  readonly tick: number;
  readonly clock: number;
  readonly started: boolean;
  readonly nextId: number;
  readonly draws: number;
  readonly frame: readonly (readonly RowV1[])[];
  readonly secret: RowV1;
  readonly timers: readonly (readonly [due: number, index: number, payload: Packed])[];
  readonly roster: readonly RosterEntryV1[];
  readonly inputs: readonly Packed[];
  readonly rounds: readonly RoundV1[];
  readonly roundCount: number;
  readonly result: ResultV1 | null;
  /** These three are from format 2, and only in a game that uses them. */
  readonly profiles?: readonly (readonly [seat: number, profile: Fields])[] | undefined;
  readonly host?: number | null | undefined;
  readonly engine?: Uint8Array | undefined;
}

type Fields = Record<string, unknown>;

/** The parts of a record that are from format 2. Only a game that uses them has them, so no older reader meets one. */
export interface RecordAdditions {
  readonly profiles?: readonly (readonly [seat: number, profile: Fields])[] | undefined;
  readonly answers?:
    | readonly (readonly [call: string, answer: Fields | null, sent: Fields, seat: number | null])[]
    | undefined;
  readonly signals?: readonly (readonly [name: string, payload: Fields])[] | undefined;
  readonly host?: number | null | undefined;
  readonly finish?: ResultV1 | undefined;
}

export interface RecordV1 extends RecordAdditions {
  readonly elapsed: number;
  readonly leaves?: readonly number[];
  readonly roster?: readonly RosterEntryV1[];
  readonly start?: boolean;
  readonly commands?: readonly (readonly [seat: number, index: number, payload: Packed])[];
  readonly inputs?: readonly (readonly [seat: number, values: Packed, presses: number, lateTicks: number])[];
  readonly rewinds?: readonly (readonly [seat: number, sixteenths: number])[];
}
