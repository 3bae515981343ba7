import type { Game } from "../../core/game/game.ts";
import type { Baseline } from "../../core/protocol/delta.ts";
import type { Notice, Packet, RosterNotice } from "../../core/protocol/messages.ts";
import { InputQueue } from "../../core/simulation/input-queue.ts";
import type { Round } from "../../core/simulation/sealed/round.ts";
import type { ConnectionId } from "../ports.ts";
import { FlowControl } from "./flow-control.ts";
import type { Member } from "./member.ts";

/** A TCP stall delivers its backlog at once, so the bucket must hold a whole stall. */
const MESSAGE_BURST_MS = 5000;
/** A message counts once more for each of these that it holds. */
const BYTES_A_TOKEN = 1024;
/** How late a press may arrive, and how early an input. */
const INPUT_WINDOW_SECONDS = 1;

/** Several times what a client sends, even one whose clock runs three times too fast. */
export function messagesASecond({ tickRate }: Game): number {
  return 4 * tickRate + 120;
}

/** What is the same for everyone in one round of sends. */
export interface Shared extends Readonly<Pick<Notice, "phase" | "ticking" | "inputEvery" | "locked">> {
  readonly roster: readonly RosterNotice[];
  readonly rounds: readonly Round[];
}

/** What a connection was last told, so that a notice carries only changes. */
export interface Told {
  shared: Shared;
  answered: number;
  pressesDone: number;
  shifts: number | null;
}

/** One socket. Its member, which is a seat or a spectator, outlives it. */
export class Connection {
  readonly id: ConnectionId;
  readonly flow = new FlowControl();
  readonly inputs: InputQueue;
  /** Null until its hello has been accepted. */
  member: Member | null = null;
  heardAtMs: number;
  /** True from waking until it next speaks. Meanwhile only its last ping tells whether it is alive. */
  adopted = false;
  lastPacket: { readonly serial: number; readonly atMs: number; reported: boolean } | null = null;
  /** Whether its client has been told of a shift, and has had no report since. */
  awaitsReport = false;
  /** The newest tick that the client has given input for, and how far behind it the client draws. */
  clientTick = 0;
  viewLag = 0;
  /** Null until the welcome is sent. */
  told: Told | null = null;
  sentTick = -1;
  /** The last tick that the client says it has from an earlier connection of this epoch. */
  resumeTick = Infinity;
  baseline: Baseline | null = null;
  /** Strict lockstep: whether turns have stopped waiting for it. */
  lagging = true;
  readonly #game: Game;
  #spentUntilMs = 0;

  constructor(game: Game, id: ConnectionId, nowMs: number) {
    this.#game = game;
    this.id = id;
    this.heardAtMs = nowMs;
    this.inputs = new InputQueue(game.layout.input.initial);
  }

  /** Charges for a message, and says whether it is within the rate. */
  afford(bytes: number, nowMs: number): boolean {
    const costMs = ((1 + Math.floor(bytes / BYTES_A_TOKEN)) * 1000) / messagesASecond(this.#game);
    this.#spentUntilMs = Math.max(this.#spentUntilMs, nowMs) + costMs;
    return this.#spentUntilMs - nowMs <= MESSAGE_BURST_MS;
  }

  /** Queues a packet's inputs. `nextTick` is the first that they can still affect. */
  takeInputs({ tick, viewLag, inputs }: Packet, nextTick: number): void {
    const window = INPUT_WINDOW_SECONDS * this.#game.tickRate;
    this.clientTick = tick;
    this.viewLag = viewLag;
    for (const input of inputs) {
      const keepPress = input.tick >= nextTick - window && this.inputs.pressesWaiting < 3 * window;
      const stamp = Math.min(nextTick + window, Math.max(nextTick - window, input.tick));
      this.inputs.push({ ...input, tick: stamp }, keepPress);
    }
  }
}
