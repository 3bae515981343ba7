// Chooses how to code the change to a list, a map or a string. Any plan decodes correctly; a good one takes fewer bits.
// `hasEdits` says whether the reader has the capability "edits": repeated steps, and splices of a string.
import { isCountable, zigzag } from "./bits.ts";
import { CHANGE_ORDER, DROP, EDIT, END, INSERT, MAX_CHARACTER_BYTES } from "./change-format.ts";
import { type Span, changedSpan, commonRuns, gapsAround } from "./common-runs.ts";
import { type FieldType, type Packed, isList, same } from "./field-type.ts";
import { numberBits, textBits, unsignedBits, valueBits } from "./value-size.ts";

/** A step that keeps no items takes one bit to say so, and two for its kind. */
const BARE_STEP_BITS = 3;
/** Keeping a run of items takes about this much, so a smaller run is not looked for. */
const MIN_RUN_BITS = 24;
const MIN_RUN_CHARACTERS = 6;
/** Edits in place are taken without a search if they fit in this much, plus one bit for each `ITEMS_A_BIT` items. */
const SMALL_SCRIPT_BITS = 16;
const ITEMS_A_BIT = 256;
/** Each viewer's snapshot asks for the same script, so the script of a list this long is remembered. */
const MIN_REMEMBERED_ITEMS = 32;

type Parts = readonly Packed[];

/** Keeps `kept` old items, and then takes the same step `count` times. */
export interface Step {
  readonly kept: number;
  readonly kind: number;
  count: number;
}

/** The change to plan. */
interface ListChange {
  readonly item: FieldType;
  readonly before: Parts;
  readonly after: Parts;
  readonly hasEdits: boolean;
}

/** Whether a step's repeats are better given as a count, which is written as a number past the old length. */
export function usesCount(count: number, oldLength: number, hasEdits: boolean): boolean {
  return hasEdits && unsignedBits(oldLength + count) < BARE_STEP_BITS * (count - 1);
}

/** A script, or a part of one, and the bits that it takes. */
class Script {
  readonly steps: Step[] = [];
  readonly change: ListChange;
  #stepBits = 0;
  #itemBits = 0;
  #kept = 0;

  constructor(change: ListChange) {
    this.change = change;
  }

  get bits(): number {
    return this.#stepBits + this.#itemBits;
  }

  keep(count: number): void {
    this.#kept += count;
  }

  add(kind: number, count: number, itemBits = 0): void {
    if (count === 0) return;
    let step = this.steps[this.steps.length - 1];
    if (this.#kept > 0 || step?.kind !== kind) {
      this.steps.push((step = { kept: this.#kept, kind, count: 0 }));
      this.#stepBits += unsignedBits(this.#kept) + 2;
      this.#kept = 0;
    } else this.#stepBits -= this.#repeatBits(step.count);
    this.#stepBits += this.#repeatBits((step.count += count));
    this.#itemBits += itemBits;
  }

  append(part: Script): void {
    for (const { kept, kind, count } of part.steps) {
      this.keep(kept);
      this.add(kind, count);
    }
    this.keep(part.#kept);
    this.#itemBits += part.#itemBits;
  }

  /** Adds the new items from `to` up to `toEnd`. Like `pair`, it stops early once the script is over `maxBits`. */
  insert(to: number, toEnd: number, maxBits: number): void {
    const { item, after } = this.change;
    const spareBits = maxBits - this.bits;
    let bits = 0;
    for (let at = to; at < toEnd && bits <= spareBits; at++) bits += valueBits(item, after[at]!);
    this.add(INSERT, toEnd - to, bits);
  }

  /** Turns `count` old items into as many new ones, each kept or edited. */
  pair(from: number, to: number, count: number, maxBits: number): void {
    const { item, before, after, hasEdits } = this.change;
    for (let at = 0; at < count; at++) {
      if (same(before[from + at], after[to + at])) this.#kept++;
      else if (this.bits > maxBits) return;
      else this.add(EDIT, 1, changeBits(item, before[from + at]!, after[to + at]!, hasEdits));
    }
  }

  #repeatBits(count: number): number {
    const { before, hasEdits } = this.change;
    return usesCount(count, before.length, hasEdits)
      ? unsignedBits(before.length + count)
      : BARE_STEP_BITS * (count - 1);
  }
}

/** Edits the first `paired` items of a span, inserts its other new items, and drops its other old ones. */
function pairFirst(change: ListChange, { from, to, fromEnd, toEnd }: Span, paired: number, maxBits: number): Script {
  const script = new Script(change);
  script.pair(from, to, paired, maxBits);
  script.insert(to + paired, toEnd, maxBits);
  // The end of a script drops the rest for nothing.
  if (toEnd < change.after.length) script.add(DROP, fromEnd - from - paired);
  return script;
}

function pairLast(change: ListChange, { from, to, fromEnd, toEnd }: Span, paired: number, maxBits: number): Script {
  const script = new Script(change);
  script.add(DROP, fromEnd - from - paired);
  script.insert(to, toEnd - paired, maxBits);
  script.pair(fromEnd - paired, toEnd - paired, paired, maxBits);
  return script;
}

function shorter(first: Script, second: Script): Script {
  return second.bits < first.bits ? second : first;
}

/** The shortest of replacing a span's items, editing them in place from either end, and `known`. */
function planWithoutSearch(change: ListChange, span: Span, known?: Script): Script {
  const [oldCount, newCount] = [span.fromEnd - span.from, span.toEnd - span.to];
  const paired = Math.min(oldCount, newCount);
  let best = pairFirst(change, span, paired, known?.bits ?? Infinity);
  if (known) best = shorter(known, best);
  if (paired === 0) return best;
  if (oldCount !== newCount) best = shorter(best, pairLast(change, span, paired, best.bits));
  return shorter(best, pairFirst(change, span, 0, best.bits));
}

function planList(change: ListChange, span: Span): Script {
  const { item, before, after } = change;
  const [oldCount, newCount] = [span.fromEnd - span.from, span.toEnd - span.to];
  if (oldCount * newCount <= 1) return planWithoutSearch(change, span);
  const smallBits = SMALL_SCRIPT_BITS + newCount / ITEMS_A_BIT;
  const inPlace = oldCount === newCount && pairFirst(change, span, newCount, smallBits);
  if (inPlace && inPlace.bits <= smallBits) return inPlace;

  const runs = commonRuns(before, after, span, Math.ceil(MIN_RUN_BITS / Math.max(1, valueBits(item, after[span.to]!))));
  if (runs.length === 0) return planWithoutSearch(change, span);
  const script = new Script(change);
  gapsAround(span, runs).forEach((gap, index) => {
    script.append(planWithoutSearch(change, gap));
    const run = runs[index];
    if (run) script.keep(run.toEnd - run.to);
  });
  return planWithoutSearch(change, span, script);
}

/** A map's entries are sorted, so one merge by key finds every change. */
function planMap(change: ListChange, span: Span): Script {
  const keyAt = (entries: Parts, index: number): string => (entries[index] as Parts)[0] as string;
  const script = new Script(change);
  let { from, to } = span;
  while (from < span.fromEnd && to < span.toEnd) {
    const [oldKey, newKey] = [keyAt(change.before, from), keyAt(change.after, to)];
    if (oldKey === newKey) script.pair(from++, to++, 1, Infinity);
    else if (oldKey > newKey) script.insert(to, ++to, Infinity);
    else {
      script.add(DROP, 1);
      from++;
    }
  }
  script.append(pairFirst(change, { ...span, from, to }, 0, Infinity));
  return shorter(script, pairFirst(change, span, 0, script.bits));
}

interface Plan {
  readonly type: FieldType;
  readonly steps: readonly Step[];
  readonly bits: number;
}

/** By the new list and then the old one, without and with "edits". Both keys are weak, so no old list is kept alive. */
const plans = /* @__PURE__ */ Array.from({ length: 2 }, () => new WeakMap<Parts, WeakMap<Parts, Plan>>());

/** The steps that turn one list or map into another. They end with `END`. */
export function planScript(type: FieldType, before: Parts, after: Parts, hasEdits: boolean): Plan {
  const remembered = after.length >= MIN_REMEMBERED_ITEMS ? plans[Number(hasEdits)] : undefined;
  const known = remembered?.get(after)?.get(before);
  if (known?.type === type) return known;
  const change = { item: type.children[0]!, before, after, hasEdits };
  const span = changedSpan(before, after);
  const script = new Script(change);
  script.keep(span.to);
  // Pages of bytes keep their places, so a search for ones that moved would read them all for nothing.
  script.append(
    type.kind === "map"
      ? planMap(change, span)
      : type.kind === "bytes"
        ? planWithoutSearch(change, span)
        : planList(change, span),
  );
  script.keep(after.length - span.toEnd);
  script.add(END, 1);
  const plan = { type, steps: script.steps, bits: script.bits };
  remembered?.set(after, (remembered.get(after) ?? new WeakMap<Parts, Plan>()).set(before, plan));
  return plan;
}

/** Keeps some UTF-16 code units of the old string, drops some, and adds a text. */
export type Splice = readonly [kept: number, dropped: number, text: string];

function splitsPair(text: string, index: number): boolean {
  return (text.charCodeAt(index - 1) & 0xfc00) === 0xd800 && (text.charCodeAt(index) & 0xfc00) === 0xdc00;
}

function splicesBits(type: FieldType, splices: readonly Splice[]): number {
  let bits = unsignedBits(MAX_CHARACTER_BYTES * type.high + splices.length, 3);
  for (const [kept, dropped, text] of splices) bits += unsignedBits(kept) + unsignedBits(dropped) + textBits(text);
  return bits;
}

/** The splices that turn one string into another, or null if the whole new string is as short. */
export function planSplices(type: FieldType, before: string, after: string): Splice[] | null {
  if (Math.min(before.length, after.length) < MIN_RUN_CHARACTERS) return null;
  const span = changedSpan(before, after);
  const splices: Splice[] = [];
  let done = 0;
  for (const { from, to, fromEnd, toEnd } of gapsAround(span, commonRuns(before, after, span, MIN_RUN_CHARACTERS))) {
    if (from === fromEnd && to === toEnd) continue;
    // A splice takes in whole surrogate pairs, so that its text is valid UTF-8 in any language.
    const back = from > done && (splitsPair(before, from) || splitsPair(after, to)) ? 1 : 0;
    const ahead = splitsPair(before, fromEnd) || splitsPair(after, toEnd) ? 1 : 0;
    splices.push([from - back - done, fromEnd + ahead - (from - back), after.slice(to - back, toEnd + ahead)]);
    done = fromEnd + ahead;
  }
  const bits = splicesBits(type, splices);
  return bits < 8 * after.length || bits < textBits(after) ? splices : null;
}

/** The bits that `writeChange` takes. */
export function changeBits(type: FieldType, before: Packed, after: Packed, hasEdits: boolean): number {
  const { kind, children } = type;
  if (kind === "optional") {
    if (before === null) return valueBits(children[0]!, after);
    return after === null ? 1 : 1 + changeBits(children[0]!, before, after, hasEdits);
  }
  if (typeof before === "number") {
    const isNear = type.counted || (isCountable(before) && isCountable(after as number));
    const bits = isNear ? unsignedBits(zigzag((after as number) - before), CHANGE_ORDER) : numberBits(after as number);
    return type.counted ? bits : 1 + bits;
  }
  if (kind === "string") {
    const splices = hasEdits && planSplices(type, before as string, after as string);
    return splices ? splicesBits(type, splices) : textBits(after as string);
  }
  if (isList(kind)) return planScript(type, before as Parts, after as Parts, hasEdits).bits;
  let bits = children.length;
  for (let index = 0; index < children.length; index++) {
    const [old, now] = [(before as Parts)[index]!, (after as Parts)[index]!];
    if (!same(old, now)) bits += changeBits(children[index]!, old, now, hasEdits);
  }
  return bits;
}
