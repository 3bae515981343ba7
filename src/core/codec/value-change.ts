// Codes one packed value as a delta from its previous value. The two must differ.
import { type BitReader, type BitWriter, isCountable, malformed } from "./bits.ts";
import { CHANGE_ORDER, DROP, EDIT, END, INSERT, MAX_CHARACTER_BYTES } from "./change-format.ts";
import { type FieldType, type Packed, isList, same } from "./field-type.ts";
import { planScript, planSplices, usesCount } from "./plan-change.ts";
import { readValue, writeValue } from "./value.ts";

// The capability "edits" spells its additions with numbers that protocol 1 never has: more kept items than the old list
// holds, and a text longer than its field allows. So only the writer needs to know what was agreed.

type Parts = readonly Packed[];

function writeScript(out: BitWriter, type: FieldType, before: Parts, after: Parts, hasEdits: boolean): void {
  const item = type.children[0]!;
  let from = 0;
  let to = 0;
  for (const { kept, kind, count } of planScript(type, before, after, hasEdits).steps) {
    const isCounted = usesCount(count, before.length, hasEdits);
    if (isCounted) out.unsigned(before.length + count);
    from += kept;
    to += kept;
    for (let nth = 0; nth < count; nth++) {
      if (nth === 0 || !isCounted) {
        out.unsigned(nth === 0 ? kept : 0);
        out.bits(kind, 2);
      }
      if (kind === DROP) from++;
      else if (kind === INSERT) writeValue(out, item, after[to++]!);
      else if (kind === EDIT) writeChange(out, item, before[from++]!, after[to++]!, hasEdits);
    }
  }
}

function readScript(input: BitReader, type: FieldType, before: Parts): Parts {
  const item = type.children[0]!;
  const after: Packed[] = [];
  for (let from = 0; ;) {
    let kept = input.unsigned();
    let count = kept - before.length;
    if (count > 0) kept = input.unsigned();
    // A few bits can ask for any number of items, and they may come from another player's page.
    if (from + kept > before.length || Math.max(after.length, count) > type.high) malformed("A list is too long.");
    while (kept-- > 0) after.push(before[from++]!);
    const step = input.bits(2);
    if (step === END) return after;
    do {
      if (step === DROP) from++;
      else after.push(step === INSERT ? readValue(input, item) : readChange(input, item, before[from++]!));
    } while (--count > 0);
  }
}

function writeString(out: BitWriter, type: FieldType, before: string, after: string, hasEdits: boolean): void {
  const splices = hasEdits && planSplices(type, before, after);
  if (!splices) return out.text(after);
  out.unsigned(MAX_CHARACTER_BYTES * type.high + splices.length, 3);
  for (const [kept, dropped, text] of splices) {
    out.unsigned(kept);
    out.text(text);
    out.unsigned(dropped);
  }
}

function readString(input: BitReader, type: FieldType, before: string): string {
  const length = input.unsigned(3);
  let splices = length - MAX_CHARACTER_BYTES * type.high;
  if (splices <= 0) return input.text(length);
  let after = "";
  let from = 0;
  for (; splices-- > 0; from += input.unsigned())
    after += before.slice(from, (from += input.unsigned())) + input.text();
  return after + before.slice(from);
}

/** `hasEdits` says whether the reader has the capability "edits". */
export function writeChange(out: BitWriter, type: FieldType, before: Packed, after: Packed, hasEdits = false): void {
  const { kind, children } = type;
  if (kind === "optional") {
    if (before === null) writeValue(out, children[0]!, after);
    else if (out.flag(after !== null)) writeChange(out, children[0]!, before, after, hasEdits);
  } else if (typeof before === "number") {
    const near = type.counted || out.flag(isCountable(before) && isCountable(after as number));
    if (near) out.signed((after as number) - before, CHANGE_ORDER);
    else out.number(after as number);
  } else if (kind === "string") writeString(out, type, before as string, after as string, hasEdits);
  else if (isList(kind)) writeScript(out, type, before as Parts, after as Parts, hasEdits);
  else {
    children.forEach((child, index) => {
      const [old, now] = [(before as Parts)[index]!, (after as Parts)[index]!];
      if (out.flag(!same(old, now))) writeChange(out, child, old, now, hasEdits);
    });
  }
}

export function readChange(input: BitReader, type: FieldType, before: Packed): Packed {
  const { kind, children } = type;
  if (kind === "optional") {
    if (before === null) return readValue(input, children[0]!);
    return input.flag() ? readChange(input, children[0]!, before) : null;
  }
  if (typeof before === "number")
    return type.counted || input.flag() ? before + input.signed(CHANGE_ORDER) : input.number();
  if (kind === "string") return readString(input, type, before as string);
  if (isList(kind)) return readScript(input, type, before as Parts);
  return (before as Parts).map((old, index) => (input.flag() ? readChange(input, children[index]!, old) : old));
}
