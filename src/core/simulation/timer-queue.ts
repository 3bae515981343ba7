// The timers of a tick in progress. A tick's changes are merged into the state's list once, at its end.
import { type FieldType, type Packed, same } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import { PAYLOAD, type Plain, asObject, overlay, pack, unpack } from "../schema/pack.ts";
import type { Timer } from "./state.ts";

/** Each tick that changes a timer copies and hashes the list, so its length must stay modest. */
const MAX_PENDING_TIMERS = 10_000;

/** Timers of one name by the value of one field of their payloads, or all under one key if the field is -1. */
interface Index {
  readonly name: number;
  readonly field: number;
  readonly byValue: Map<Packed, Timer[]>;
}

function keyOf({ field }: Index, payload: Packed): Packed {
  return field < 0 ? null : (payload as readonly Packed[])[field]!;
}

function file(index: Index, timer: Timer): void {
  if (timer[1] !== index.name) return;
  const key = keyOf(index, timer[2]);
  if (index.byValue.get(key)?.push(timer) === undefined) index.byValue.set(key, [timer]);
}

export class TimerQueue {
  readonly #before: readonly Timer[];
  /** How many of `before` have been passed in the search for due timers. */
  #passed = 0;
  readonly #added: Timer[] = [];
  /** Those that ran or were cancelled, in that order. */
  readonly #removed: Timer[] = [];
  /** The same, once anything has been cancelled. */
  #isRemoved: Set<Timer> | undefined;
  #indexes: Index[] = [];

  constructor(timers: readonly Timer[]) {
    this.#before = timers;
  }

  /** A new timer is never due in the tick that set it. */
  add(timer: Timer): void {
    if (this.#before.length + this.#added.length - this.#removed.length >= MAX_PENDING_TIMERS)
      fail("too_large", `Over ${MAX_PENDING_TIMERS} timers are pending.`);
    this.#added.push(timer);
    for (const index of this.#indexes) file(index, timer);
  }

  /** One at a time, since a timer may cancel the next. */
  takeDue(clock: number): Timer | undefined {
    while (this.#passed < this.#before.length && this.#before[this.#passed]![0] <= clock) {
      const timer = this.#before[this.#passed++]!;
      if (this.#isRemoved?.has(timer)) continue;
      this.#remove(timer);
      return timer;
    }
    return undefined;
  }

  /** Cancels the timers of a name whose payloads stay the same when `matching` is written over them. */
  cancel(name: number, type: FieldType, matching: unknown): void {
    const overlaid = (payload: Packed): Packed =>
      pack(type, overlay(type, unpack(type, payload) as Plain, matching), PAYLOAD);
    const removed = (this.#isRemoved ??= new Set(this.#removed));
    const all = this.#indexFor(name, -1).byValue.get(null) ?? [];
    while (all.length > 0 && removed.has(all.at(-1)!)) all.pop();
    if (all.length === 0) return;
    // One scalar field narrows the search, so that cancelling each of many timers is not quadratic.
    const given = Object.keys(asObject(matching));
    const field = type.names.findIndex(
      (one, place) => given.includes(one) && type.children[place]!.children.length === 0,
    );
    const index = this.#indexFor(name, field);
    for (const timer of index.byValue.get(keyOf(index, overlaid(all.at(-1)![2]))) ?? [])
      if (!removed.has(timer) && (given.length === 0 || same(timer[2], overlaid(timer[2])))) this.#remove(timer);
  }

  /** Returns a function that takes back what is added or cancelled after this call. */
  savepoint(): () => void {
    const [added, removed] = [this.#added.length, this.#removed.length];
    return () => {
      if (added === this.#added.length && removed === this.#removed.length) return;
      this.#added.length = added;
      this.#removed.length = removed;
      this.#isRemoved &&= new Set(this.#removed);
      this.#indexes = [];
    };
  }

  /** In the order that they will run. Of those due together, the one that was set first runs first. */
  get pending(): readonly Timer[] {
    if (this.#added.length + this.#removed.length === 0) return this.#before;
    const removed = this.#isRemoved;
    const isKept = (timer: Timer): boolean => !removed!.has(timer);
    const waiting = this.#before.slice(this.#passed);
    const old = removed ? waiting.filter(isKept) : waiting;
    const added = (removed ? this.#added.filter(isKept) : this.#added.slice()).sort((a, b) => a[0] - b[0]);
    // New timers are mostly due after the old ones, so merging from the end moves few.
    const merged = old.concat(added);
    for (let from = old.length - 1, next = added.length - 1; next >= 0;)
      merged[from + next + 1] = from >= 0 && old[from]![0] > added[next]![0] ? old[from--]! : added[next--]!;
    return merged;
  }

  #remove(timer: Timer): void {
    this.#removed.push(timer);
    this.#isRemoved?.add(timer);
  }

  #indexFor(name: number, field: number): Index {
    let index = this.#indexes.find((one) => one.name === name && one.field === field);
    if (index) return index;
    this.#indexes.push((index = { name, field, byValue: new Map() }));
    for (const timers of [this.#before, this.#added]) for (const timer of timers) file(index, timer);
    return index;
  }
}
