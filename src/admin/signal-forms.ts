import { asJson } from "../core/schema/json.ts";
import type { FieldType } from "../core/codec/field-type.ts";
import type { Rules } from "../core/game/rules.ts";
import { unpack } from "../core/schema/pack.ts";
import type { SignalForm } from "./answers.ts";

function inputFor(type: FieldType): Omit<SignalForm["fields"][number], "name"> {
  const { kind, low, high, step, divisor, names } = type;
  if (kind === "bool") return { input: "checkbox" };
  if (kind === "enum") return { input: "select", choices: [...names] };
  if (kind === "string") return { input: "text", max: high };
  if (kind === "float" || kind === "angle") return { input: "number" };
  if (kind !== "int" && kind !== "fixed" && kind !== "seat") return { input: "json" };
  return { input: "number", min: (low * step) / divisor, max: (high * step) / divisor, isInteger: kind !== "fixed" };
}

/** What the page needs to draw a form for each of a game's signals. */
export function signalForms({ backendLayout }: Rules): SignalForm[] {
  return backendLayout.signals.map(({ name, type }) => ({
    name,
    template: asJson(unpack(type, type.initial)) as SignalForm["template"],
    fields: type.names.map((field, index) => ({ name: field, ...inputFor(type.children[index]!) })),
  }));
}
