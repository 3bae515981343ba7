import { type Packed, same } from "../../src/core/codec/field-type.ts";
import type { Game } from "../../src/core/game/game.ts";
import { encodePacket } from "../../src/core/protocol/client-codec.ts";
import { HEARTBEAT_MS, type LockstepCheck } from "../../src/core/protocol/messages.ts";
import { indexOfName } from "../../src/core/schema/layout.ts";
import { INPUT, type Plain, RAW_INPUT, naming, overlay, pack, unpack } from "../../src/core/schema/pack.ts";
import type { StampedInput } from "../../src/core/simulation/input-queue.ts";
import type { CommandQueue } from "./command-queue.ts";

/** Keeps a run of large commands within the server's rate. */
const COMMAND_BYTES_PER_MS = 100;
/** A heavy stream is confirmed sooner than the heartbeat would, or flow control would stop it. */
const CONFIRM_AFTER_BYTES = 16 * 1024;

/** Everything that a client sends once it is welcomed, and when. */
export class Uplink {
  /** The server lowers a large match's message rate through this. */
  inputEvery = 1;
  readonly #game: Game;
  readonly #commands: CommandQueue;
  /** The held values as they were given. */
  #raw: Packed;
  #lastStamped: Packed;
  /** One entry for each tick to come; two presses of one key never share a tick. */
  #presses: [bits: number, viewTick: number][] = [];
  #inputs: StampedInput[] = [];
  #receipt: number | null = null;
  #unconfirmedBytes = 0;
  #serial = 0;
  /** By serial. */
  readonly sentAtMs: number[] = [];
  #sentTick = 0;
  #commandsFromMs = 0;

  constructor(game: Game, commands: CommandQueue) {
    this.#game = game;
    this.#commands = commands;
    this.#raw = this.#lastStamped = game.layout.input.initial;
  }

  setInput(changes: unknown): void {
    const { input, presses } = this.#game.layout;
    const path = presses.some((name) => name in Object(changes)) ? "A press goes through match.press: input" : "input";
    this.#raw = naming(path, "bad_value", () =>
      pack(input, overlay(input, unpack(input, this.#raw) as Plain, changes), RAW_INPUT),
    );
  }

  /** `viewTick` is what was on screen, or null if nothing is being played, which makes the press stale. */
  press(name: string, viewTick: number | null): void {
    const bit = 1 << indexOfName(this.#game.layout.presses, name, "presses");
    if (viewTick === null) return;
    const free = this.#presses.find(([bits]) => !(bits & bit));
    if (free) free[0] |= bit;
    else if (this.#presses.length < this.#game.tickRate) this.#presses.push([bit, viewTick]);
  }

  /** The hello is a connection's packet 0. */
  connected(nowMs: number): void {
    this.#serial = 0;
    this.sentAtMs[0] = nowMs;
  }

  /** The server has a new, neutral input queue. */
  welcomed(): void {
    this.#lastStamped = this.#game.layout.input.initial;
    [this.#inputs, this.#presses, this.#receipt, this.inputEvery] = [[], [], null, 1];
    this.#commands.sendAgain();
  }

  received(bytes: number, receipt: number | undefined): void {
    this.#unconfirmedBytes += bytes;
    this.#receipt = receipt ?? this.#receipt;
  }

  /** The input for this tick, if it says anything new. After a jump of the clock it is restated. */
  stamp(tick: number, viewLag: number, restate: boolean): StampedInput | null {
    const [presses = 0, viewTick = tick - viewLag] = this.#presses.shift() ?? [];
    const type = this.#game.layout.input;
    const values = pack(type, unpack(type, this.#raw), INPUT);
    if (!presses && !restate && same(values, this.#lastStamped)) return null;
    const input = { tick, values: (this.#lastStamped = values), presses, viewLag: tick - viewTick };
    this.#inputs.push(input);
    return input;
  }

  /** When something could next be sent other than on a tick. */
  get dueMs(): number {
    return this.#commands.hasUnsent ? this.#commandsFromMs : Infinity;
  }

  /** A packet, if one is due. `tick` is null while the match is not ticking, and `onTick` if it has just moved. */
  flush(
    tick: number | null,
    onTick: boolean,
    viewLag: number,
    nowMs: number,
    takeCheck: () => LockstepCheck | null,
  ): Uint8Array | null {
    const { layout, tickRate, mode, lockstep } = this.#game;
    const maySend = tick === null || (onTick && Math.abs(tick - this.#sentTick) >= this.inputEvery);
    const isSilent = nowMs - this.sentAtMs[this.#serial]! >= HEARTBEAT_MS;
    const confirmsEveryTurn = mode === "lockstep" && lockstep.strictMs;
    const wantsTick = tick !== null && (this.#inputs.length > 0 || isSilent || confirmsEveryTurn);
    const wantsReceipt = this.#receipt !== null && (tick === null || this.#unconfirmedBytes >= CONFIRM_AFTER_BYTES);
    const commandsDue = this.dueMs <= nowMs && (maySend || this.inputEvery === 1);
    if (!commandsDue && !(maySend && (wantsTick || wantsReceipt))) return null;

    this.#serial = (this.#serial + 1) & 255;
    this.sentAtMs[this.#serial] = nowMs;
    if (onTick) this.#sentTick = tick!;
    const bytes = encodePacket(layout, {
      serial: this.#serial,
      tick: tick ?? 0,
      viewLag,
      receipt: this.#receipt,
      inputs: this.#inputs.splice(0),
      commands: commandsDue ? this.#commands.takeBatch() : [],
      answered: this.#commands.answered,
      check: takeCheck(),
    });
    if (commandsDue)
      this.#commandsFromMs = nowMs + Math.max(Math.min(20, 1000 / tickRate), bytes.length / COMMAND_BYTES_PER_MS);
    if (this.#receipt !== null) [this.#receipt, this.#unconfirmedBytes] = [null, 0];
    return bytes;
  }
}
