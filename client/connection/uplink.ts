import { type Packed, same } from "../../src/core/codec/field-type.ts";
import type { Game } from "../../src/core/game/game.ts";
import { encodePacket } from "../../src/core/protocol/client-codec.ts";
import { HEARTBEAT_MS, type Header } from "../../src/core/protocol/messages.ts";
import type { Replica } from "../../src/core/protocol/replica.ts";
import { INPUT, pack, unpack } from "../../src/core/schema/pack.ts";
import { MAX_PRESS_RUN_TICKS, type StampedInput } from "../../src/core/simulation/input-queue.ts";
import type { CommandQueue } from "./command-queue.ts";
import { changeHeldInput } from "./held-input.ts";
import { COMMAND_BYTES_PER_MS, CONFIRM_AFTER_BYTES } from "./limits.ts";

/**
 * Builds the packets that a client sends after the welcome (inputs, commands and receipts), and
 * decides when each goes.
 */
export class Uplink {
  /** Inputs are sent at most once in this many ticks. The server raises it in a large match. */
  inputEvery = 1;
  readonly #game: Game;
  readonly #commands: CommandQueue;
  /** The held values as they were given, before rounding. */
  #held: Packed;
  #lastStamped: Packed;
  /** One entry for each tick to come; two presses of one key never share a tick. */
  #presses: [bits: number, viewTick: number, values: Packed][] = [];
  /** How many ticks in a row have taken a press. */
  #pressRunTicks = 0;
  #inputs: StampedInput[] = [];
  #receipt: number | null = null;
  #unconfirmedBytes = 0;
  #serial = 0;
  /** When each packet was sent, by its serial number. */
  readonly sentAtMs: number[] = [];
  #sentTick = 0;
  #commandsFromMs = 0;

  constructor(game: Game, commands: CommandQueue) {
    this.#game = game;
    this.#commands = commands;
    this.#held = this.#lastStamped = game.layout.input.initial;
  }

  setInput(changes: unknown): void {
    this.#held = changeHeldInput(this.#game.layout, this.#held, changes);
  }

  /** Queues a press, by its place in the layout, with the values held now. `viewTick` is the tick that was on screen. */
  press(index: number, viewTick: number): void {
    const bit = 1 << index;
    const values = this.#roundedHeld;
    // Presses share a tick only if they agree on its held values, or if those will not be used.
    const free = this.#presses.find(
      ([bits, , held], place) =>
        !(bits & bit) && (this.#pressRunTicks + place >= MAX_PRESS_RUN_TICKS || same(held, values)),
    );
    if (free) free[0] |= bit;
    else if (this.#presses.length < this.#game.tickRate) this.#presses.push([bit, viewTick, values]);
  }

  get #roundedHeld(): Packed {
    const type = this.#game.layout.input;
    return pack(type, unpack(type, this.#held), INPUT);
  }

  /** The hello is a connection's packet 0. */
  connected(nowMs: number): void {
    this.#serial = 0;
    this.sentAtMs[0] = nowMs;
  }

  /** Takes what concerns sending from a server's message, which was `bytes` long. */
  receive({ notice, receipt }: Header, bytes: number): void {
    if (notice?.welcome) {
      // The server starts each connection with an empty input queue, and with neutral input but for `.held()` fields.
      const { initial } = this.#game.layout.input;
      this.#lastStamped = notice.welcome.input ?? initial;
      // A page that has set no input, as after a reload, carries on with those.
      if (this.#held === initial) this.#held = this.#lastStamped;
      this.#inputs = [];
      this.#presses = [];
      this.#receipt = null;
      this.inputEvery = 1;
      this.#commands.sendAgain();
    }
    this.#unconfirmedBytes += bytes;
    this.#receipt = receipt ?? this.#receipt;
    this.inputEvery = notice?.inputEvery ?? this.inputEvery;
  }

  /** Queues and returns this tick's input, or null if nothing has changed. `restate` sends it even so. */
  stamp(tick: number, viewLag: number, restate: boolean): StampedInput | null {
    const [presses = 0, viewTick = tick - viewLag, atPress] = this.#presses.shift() ?? [];
    this.#pressRunTicks = presses && this.#pressRunTicks + 1;
    const values = presses && this.#pressRunTicks <= MAX_PRESS_RUN_TICKS ? atPress! : this.#roundedHeld;
    if (!presses && !restate && same(values, this.#lastStamped)) return null;
    const input = { tick, values: (this.#lastStamped = values), presses, viewLag: tick - viewTick };
    this.#inputs.push(input);
    return input;
  }

  /** When the unsent commands may go. They need not wait for a tick. */
  get commandsDueAtMs(): number {
    return this.#commands.hasUnsent ? this.#commandsFromMs : Infinity;
  }

  /** Returns a packet if one is due. `tick` is null while the match is not ticking. `onTick` is true on a new tick. */
  flush(
    tick: number | null,
    onTick: boolean,
    viewLag: number,
    nowMs: number,
    replica?: Pick<Replica, "takeCheck" | "sendsEveryTick">,
  ): Uint8Array | null {
    const { layout, tickRate } = this.#game;
    const maySend = tick === null || (onTick && Math.abs(tick - this.#sentTick) >= this.inputEvery);
    const isSilent = nowMs - this.sentAtMs[this.#serial]! >= HEARTBEAT_MS;
    const wantsTick = tick !== null && (this.#inputs.length > 0 || isSilent || replica?.sendsEveryTick);
    const wantsReceipt = this.#receipt !== null && (tick === null || this.#unconfirmedBytes >= CONFIRM_AFTER_BYTES);
    const commandsDue = this.commandsDueAtMs <= nowMs && (maySend || this.inputEvery === 1);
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
      check: replica?.takeCheck?.(),
    });
    if (commandsDue)
      this.#commandsFromMs = nowMs + Math.max(Math.min(20, 1000 / tickRate), bytes.length / COMMAND_BYTES_PER_MS);
    if (this.#receipt !== null) this.#unconfirmedBytes = 0;
    this.#receipt = null;
    return bytes;
  }
}
