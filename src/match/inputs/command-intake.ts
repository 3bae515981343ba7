import type { Packed } from "../../core/codec/field-type.ts";
import { EdgetickError, fail } from "../../core/errors.ts";
import { STRICT, packAt, unpack } from "../../core/schema/pack.ts";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import type { RecordedCommand } from "../../core/simulation/state.ts";
import { NO_SEAT } from "../../core/simulation/stepper.ts";
import type { BackendLink } from "../backend/backend-link.ts";
import { MOVE_COST_MS, OTHER_COST_MS } from "../persistence/write-budget.ts";
import { ROUTINE, RULES, type WriteScheduler } from "../persistence/write-scheduler.ts";
import { type RoomCommand, SCREEN_ONLY_HOSTS, runRoomCommand } from "../room/room-commands.ts";
import type { Room } from "../room/room.ts";
import { Screen, type Seat } from "../room/seat.ts";
import type { Seating } from "../room/seating.ts";
import type { CommandInbox, WaitingCommand } from "./command-inbox.ts";
import { type RecordBudget, commandCost } from "./record-budget.ts";

/** The rest wait for the next tick, so that one seat cannot make a tick slow. */
export const MAX_COMMANDS_A_SEAT_A_TICK = 32;
/** In memory. A seat's first command of a tick runs whatever its size. */
const MAX_COMMAND_BYTES_A_SEAT_A_TICK = 1024 * 1024;

export type Sender = readonly [seat: Seat, number: number];

/** Takes commands from the seats' inboxes as fast as their budgets allow, and settles them. */
export class CommandIntake {
  readonly #room: Room;
  readonly #seating: Seating;
  readonly #writes: WriteScheduler;
  readonly #recordBudget: RecordBudget;
  readonly #backend: BackendLink;
  /** The seats whose commands have committed a tick, and so may again. */
  readonly #committers = new WeakSet<Seat>();

  constructor(room: Room, seating: Seating, writes: WriteScheduler, recordBudget: RecordBudget, backend: BackendLink) {
    this.#backend = backend;
    this.#room = room;
    this.#seating = seating;
    this.#writes = writes;
    this.#recordBudget = recordBudget;
  }

  /** From when a seat's commands may run, where they need a write of their own. */
  allowsAtMs(seat: Seat): number {
    const { player, presence, commands } = seat;
    const { next } = commands;
    if (next && presence !== "leaving" && this.#backend.isBackedUp(seat)) return Infinity;
    const isRecorded = next && presence !== "leaving" && !commands.hasOrphans && !this.#isRoomCommand(next);
    return Math.max(this.writeAllowedAtMs(player), isRecorded ? this.#recordBudget.allowsAtMs(seat) : -Infinity);
  }

  /** A bot has no budget. */
  writeAllowedAtMs(player: string | null): number {
    return player === null ? -Infinity : this.#writes.budget.allowsAtMs(player);
  }

  /** Charges a seat's player for the write that will store this tick. */
  chargeWrite({ player }: Seat, isMove: boolean): void {
    if (player !== null) this.#writes.budget.chargeNextWrite(player, isMove ? MOVE_COST_MS : OTHER_COST_MS);
  }

  /** Has a tick stored before it is shown, at the cost of those who asked for that: seats, or with `NO_SEAT` the rules. */
  commit(seats: readonly number[], senders: readonly (Sender | null)[], nowMs: number): void {
    const payers = seats.flatMap((number) => {
      const seat = senders.find((sender) => sender?.[0].number === number)?.[0];
      if (seat) this.#committers.add(seat);
      // A bot's commands cannot wait, so past the rules' budget they would hold up everyone's snapshots.
      const isFree = !seat && number !== NO_SEAT && this.writeAllowedAtMs(RULES) > nowMs;
      return isFree ? [] : [seat?.player ?? RULES];
    });
    this.#writes.commit(payers, nowMs);
  }

  /** Whether a ticking match may run a seat's commands now. Those that may commit wait, so that others do not have to. */
  mayRunOnClock(seat: Seat, nowMs: number): boolean {
    if (this.#backend.isBackedUp(seat)) return false;
    return !this.#committers.has(seat) || (!this.#writes.holdsSends && this.writeAllowedAtMs(seat.player) <= nowMs);
  }

  /**
   * Settles the commands at the head of a seat's queue that need no tick: it runs room commands, and refuses invalid ones.
   * Returns whether it did something that no write will follow, so that the match must poll again.
   */
  settleWithoutTick(seat: Seat, nowMs: number, most = Infinity): boolean {
    const { commands } = seat;
    // A leaver's page has given up on its commands, so they do not hold the seat while the record's budget refills.
    // Nor do a replaced page's hold up the new one.
    const mustWait = this.#recordBudget.allowsAtMs(seat) > nowMs || this.#backend.isBackedUp(seat);
    if ((seat.presence === "leaving" || commands.hasOrphans) && mustWait) {
      if (seat.presence === "leaving") commands.clear();
      else commands.dropOrphans();
      return true;
    }
    return this.#settleHead(seat, nowMs, most);
  }

  /** When the shared screen's waiting commands may run. Its write budget paces them, as a seat's does in a waiting room. */
  get screenDueMs(): number {
    const { screen, lifecycle } = this.#room;
    if (!screen?.commands.next || lifecycle.ended) return Infinity;
    return Math.max(0, this.writeAllowedAtMs(screen.player));
  }

  /** Runs the shared screen's commands. None needs a tick, so they run even while no player is there. */
  settleScreen(nowMs: number): void {
    if (this.screenDueMs <= nowMs) this.#settleHead(this.#room.screen!, nowMs, Infinity);
  }

  #settleHead(seat: Seat | Screen, nowMs: number, most: number): boolean {
    const { commands } = seat;
    const { lastRun, lastStored } = commands;
    let left = most;
    for (let command = commands.next; command && left-- > 0 && this.#room.holds(seat); command = commands.next) {
      let refusal: [code: string, reason: string] | null = null;
      let changed = false;
      try {
        const payload = this.#validateNext(commands);
        if (seat instanceof Screen && !this.#isRoomCommand(command)) fail("forbidden", SCREEN_ONLY_HOSTS);
        if (!this.#isRoomCommand(command)) break;
        const roomCommand = unpack(this.#room.game.layout.commands[command.index]!.type, payload) as RoomCommand;
        changed = runRoomCommand(this.#room, this.#seating, seat, roomCommand, nowMs);
      } catch (error) {
        if (!(error instanceof EdgetickError)) throw error;
        refusal = [error.code, error.message.slice(0, MAX_REASON_LENGTH)];
      }
      commands.take();
      // A refusal is stored before it is told, or a copy of the command that is still on its way could be accepted.
      if (changed || refusal) commands.settle(command.number, refusal);
      else commands.settleUnchanged(command.number);
    }
    if (commands.lastRun > Math.max(lastRun, commands.lastStored))
      this.#writes.requestFor(seat.player!, ROUTINE, nowMs);
    return commands.lastStored > lastStored;
  }

  /** Adds a seat's commands to a record. It stops at one for `settleWithoutTick`, so that they keep their order. */
  take(seat: Seat, nowMs: number, add: (command: RecordedCommand, sender: Sender) => void): void {
    let bytesLeft = this.#recordBudget.bytesLeft(seat, nowMs);
    let heapBytesLeft = MAX_COMMAND_BYTES_A_SEAT_A_TICK;
    for (let taken = 0; taken < MAX_COMMANDS_A_SEAT_A_TICK && bytesLeft >= 0 && heapBytesLeft > 0; taken++) {
      const command = seat.commands.next;
      if (!command || this.#isRoomCommand(command)) return;
      let payload: Packed;
      try {
        payload = this.#validateNext(seat.commands);
      } catch {
        return;
      }
      add([seat.number, command.index, payload], [seat, command.number]);
      bytesLeft -= commandCost(payload);
      heapBytesLeft -= command.heapBytes!;
      seat.commands.take();
    }
  }

  /** Tells a seat what became of a command in a tick. Only an accepted one is recorded. */
  settle([seat, number]: Sender, [, , payload]: RecordedCommand, reason: string | null, nowMs: number): void {
    seat.commands.settle(number, reason === null ? null : ["refused", reason]);
    if (reason === null) this.#recordBudget.spend(seat, commandCost(payload), nowMs);
  }

  #isRoomCommand({ index }: WaitingCommand): boolean {
    return index === this.#room.game.layout.commands.length - 1;
  }

  /** The wire can carry a value that is out of range, so the server checks a command as its client should have. */
  #validateNext(inbox: CommandInbox): Packed {
    const { index, payload, heapBytes, isValid } = inbox.next!;
    if (isValid) return payload;
    const { name, wire } = this.#room.game.layout.commands[index]!;
    if (heapBytes === null)
      fail("queue_full", `${name} did not run, because too many large commands were waiting. Send them more slowly.`);
    const checked = packAt(wire, unpack(wire, payload), STRICT, name, "bad_command");
    inbox.markNextValid(checked);
    return checked;
  }
}
