// A replay carries its own layout, so it can be described without its rules.
import { asJson } from "../../core/schema/json.ts";
import { requireSound } from "../../core/formats/check-replay.ts";
import { loadType } from "../../core/formats/definition.ts";
import { reading } from "../../core/formats/envelope.ts";
import { REPLAY_FORMAT, decodeReplay, replayRecordsOf } from "../../core/formats/replay-file.ts";
import type { Segment } from "../../core/formats/segment.ts";
import type { Result } from "../../core/game/context.ts";
import { unpack } from "../../core/schema/pack.ts";
import { type Row, printJson, printRows } from "../output.ts";
import { readReplay } from "./file.ts";

interface Stay {
  readonly seat: number;
  readonly name: string;
  readonly team: string | null;
  readonly bot: boolean;
  readonly joinedAtTick: number;
  leftAtTick: number | null;
}

interface Description {
  readonly game: string;
  readonly mode: string;
  readonly tickRate: number;
  readonly bytes: number;
  readonly firstTick: number;
  readonly lastTick: number;
  readonly seconds: number;
  /** The rules that `verify` needs. */
  readonly versions: readonly { readonly version: number; readonly fromTick: number }[];
  readonly options: unknown;
  readonly players: readonly Stay[];
  /** How many of each are recorded. Only replays from the first release hold refused ones. */
  readonly commands: Readonly<Record<string, number>>;
  readonly result: Result | null;
  readonly error: string | null;
}

function readRecords(segments: readonly Segment[]): Pick<Description, "players" | "commands"> {
  const players: Stay[] = [];
  const seated = new Map<number, Stay>();
  const commands = new Map<string, number>();
  for (const segment of segments) {
    for (const [index, [record]] of replayRecordsOf(segment).entries()) {
      const tick = segment.startTick + index + 1;
      for (const seat of record.leaves ?? []) {
        if (seated.has(seat)) seated.get(seat)!.leftAtTick = tick;
        seated.delete(seat);
      }
      for (const { seat, name, team, bot } of record.roster ?? []) {
        if (seated.has(seat)) continue;
        const stay = { seat, name, team, bot, joinedAtTick: tick, leftAtTick: null };
        seated.set(seat, stay);
        players.push(stay);
      }
      for (const [seat, command] of record.commands ?? []) {
        const name = segment.definition.commands[command]!;
        requireSound(name !== undefined, "A tick's record");
        // A command from no seat only notes that a round's rule was refused.
        if (seat < 0) continue;
        commands.set(name, (commands.get(name) ?? 0) + 1);
      }
    }
  }
  return { players, commands: Object.fromEntries(commands) };
}

export function describeReplay(bytes: Uint8Array): Description {
  const segments = decodeReplay(bytes);
  const { definition, constants, state, result, failure } = segments.at(-1)!;
  const { game, mode, tickRate } = definition;
  const isDeploy = ({ definition: { version, fingerprint } }: Segment, index: number): boolean =>
    version !== segments[index - 1]?.definition.version || fingerprint !== segments[index - 1]?.definition.fingerprint;
  return {
    game,
    mode,
    tickRate,
    bytes: bytes.length,
    firstTick: segments[0]!.startTick,
    lastTick: state.tick,
    seconds: state.clock / (mode === "turns" ? 1000 : tickRate),
    versions: segments.filter(isDeploy).map((each) => ({ version: each.definition.version, fromTick: each.startTick })),
    options: reading(REPLAY_FORMAT, () => asJson(unpack(loadType(definition.options), constants.options))),
    ...readRecords(segments),
    result: result ?? state.result,
    error: failure?.message ?? null,
  };
}

function describeStay({ seat, name, team, bot, joinedAtTick, leftAtTick }: Stay): Row {
  const ticks = leftAtTick === null ? `from tick ${joinedAtTick}` : `ticks ${joinedAtTick} to ${leftAtTick}`;
  return [`Seat ${seat}`, [JSON.stringify(name), team, bot && "a bot", ticks].filter(Boolean).join(", ")];
}

function rowsOf(replay: Description): Row[] {
  const { game, mode, tickRate, firstTick, lastTick, seconds, result, error } = replay;
  const commands = Object.entries(replay.commands).map(([name, count]) => `${count} ${name}`);
  return [
    ["Game", `${game}, ${mode}${mode === "turns" ? "" : ` at ${tickRate} Hz`}`],
    ["Rules", replay.versions.map(({ version, fromTick }) => `version ${version} from tick ${fromTick}`).join(", ")],
    ["Length", `${seconds.toFixed(1)} s, ticks ${firstTick} to ${lastTick}, ${replay.bytes} bytes`],
    ["Options", JSON.stringify(replay.options)],
    ...replay.players.map(describeStay),
    ["Commands", commands.join(", ") || "none"],
    ["Result", result ? [result.outcome, result.reason].filter(Boolean).join(": ") : "none: the match had not ended"],
    ...(result?.ranks ?? []).map(({ rank, seat, name }): Row => [
      `Rank ${rank}`,
      `seat ${seat}, ${JSON.stringify(name)}`,
    ]),
    ...(error === null ? [] : [["Error", error] as const]),
  ];
}

export function inspect(file: string, json = false): void {
  const description = describeReplay(readReplay(file));
  if (json) printJson(description);
  else printRows(rowsOf(description));
}
