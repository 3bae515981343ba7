// Codes one packed value as a delta from its previous value. The two must differ.
import { type BitReader, type BitWriter, isCountable } from "./bits.ts";
import { type FieldType, type Packed, same } from "./field-type.ts";
import { readValue, writeValue } from "./value.ts";

// A list or a map changes by a script: runs of kept items, each followed by one of these.
const END = 0;
const DROP = 1;
const INSERT = 2;
const EDIT = 3;
const CHANGE_ORDER = 2;

type Parts = readonly Packed[];

/**
 * Chooses the edit to make where two lists start to differ.
 * Any choice decodes correctly; a good one takes fewer bits.
 */
function chooseListStep(before: Parts, after: Parts, from: number, to: number): number {
  const surplus = before.length - from - (after.length - to);
  if (surplus > 0 && same(before[from + surplus], after[to])) return DROP;
  if (surplus < 0 && same(before[from], after[to - surplus])) return INSERT;
  if (same(before[from + 1], after[to + 1])) return EDIT;
  if (same(before[from + 1], after[to])) return DROP;
  return same(before[from], after[to + 1]) ? INSERT : EDIT;
}

function chooseMapStep(before: Parts, after: Parts, from: number, to: number): number {
  const [oldKey, newKey] = [(before[from] as Parts)[0] as string, (after[to] as Parts)[0] as string];
  return oldKey < newKey ? DROP : oldKey > newKey ? INSERT : EDIT;
}

function writeScript(out: BitWriter, type: FieldType, before: Parts, after: Parts): void {
  const item = type.children[0]!;
  const choose = type.kind === "map" ? chooseMapStep : chooseListStep;
  for (let from = 0, to = 0; ;) {
    const start = from;
    while (to < after.length && same(before[from], after[to])) [from, to] = [from + 1, to + 1];
    const step = to === after.length ? END : from === before.length ? INSERT : choose(before, after, from, to);
    out.unsigned(from - start);
    out.bits(step, 2);
    if (step === END) return;
    if (step === DROP) from++;
    else if (step === INSERT) writeValue(out, item, after[to++]!);
    else writeChange(out, item, before[from++]!, after[to++]!);
  }
}

function readScript(input: BitReader, item: FieldType, before: Parts): Parts {
  const after: Packed[] = [];
  for (let from = 0; ;) {
    for (let kept = input.unsigned(); kept > 0; kept--) after.push(before[from++]!);
    const step = input.bits(2);
    if (step === END) return after;
    if (step === DROP) from++;
    else after.push(step === INSERT ? readValue(input, item) : readChange(input, item, before[from++]!));
  }
}

export function writeChange(out: BitWriter, type: FieldType, before: Packed, after: Packed): void {
  const { kind, children } = type;
  if (kind === "optional") {
    if (before === null) writeValue(out, children[0]!, after);
    else if (out.flag(after !== null)) writeChange(out, children[0]!, before, after);
  } else if (typeof before === "number") {
    const near = type.counted || out.flag(isCountable(before) && isCountable(after as number));
    if (near) out.signed((after as number) - before, CHANGE_ORDER);
    else out.number(after as number);
  } else if (kind === "string") out.text(after as string);
  else if (kind === "list" || kind === "map") writeScript(out, type, before as Parts, after as Parts);
  else {
    children.forEach((child, index) => {
      const [old, now] = [(before as Parts)[index]!, (after as Parts)[index]!];
      if (out.flag(!same(old, now))) writeChange(out, child, old, now);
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
  if (kind === "string") return input.text();
  if (kind === "list" || kind === "map") return readScript(input, children[0]!, before as Parts);
  return (before as Parts).map((old, index) => (input.flag() ? readChange(input, children[index]!, old) : old));
}
