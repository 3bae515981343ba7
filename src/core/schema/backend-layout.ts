// The types of what passes between the rules and the backend. No client needs them, so they are not in the fingerprint.
import type { FieldType } from "../codec/field-type.ts";
import { compileStruct, need } from "./check-fields.ts";
import type { Message } from "./layout.ts";

const DEFAULT_DEADLINE_SECONDS = 30;
const MAX_DEADLINE_SECONDS = 86_400;

export interface CallLayout extends Message {
  /** Null when the rules expect no answer. */
  readonly answer: FieldType | null;
  readonly deadlineMs: number;
}

export interface BackendLayout {
  readonly profile: FieldType;
  readonly calls: readonly CallLayout[];
  readonly signals: readonly Message[];
}

export type BackendParts = { readonly [Name in "profile" | "calls" | "signals"]?: object | undefined };

function compileCall(name: string, call: unknown, path: string): CallLayout {
  need(call && typeof call === "object", path, "must be an object, as in { send: { coins: t.int(0, 99) } }");
  const { send, answer, deadlineSeconds = DEFAULT_DEADLINE_SECONDS, ...others } = call as Record<string, unknown>;
  for (const key in others) need(false, `${path}.${key}`, "is not part of a call. Put its fields in send or answer");
  const isInRange =
    typeof deadlineSeconds === "number" && deadlineSeconds >= 1 && deadlineSeconds <= MAX_DEADLINE_SECONDS;
  need(isInRange, `${path}.deadlineSeconds`, `must be from 1 to ${MAX_DEADLINE_SECONDS}`);
  need(answer || !("deadlineSeconds" in call), `${path}.deadlineSeconds`, "needs an answer to wait for");
  return {
    name,
    type: compileStruct(send, `${path}.send`),
    answer: answer === undefined ? null : compileStruct(answer, `${path}.answer`),
    deadlineMs: 1000 * deadlineSeconds,
  };
}

export function compileBackendLayout(game: string, { profile, calls = {}, signals = {} }: BackendParts): BackendLayout {
  return {
    profile: compileStruct(profile, `${game}: profile`),
    calls: Object.entries(calls).map(([name, call]) => compileCall(name, call, `${game}: calls.${name}`)),
    signals: Object.entries(signals).map(([name, shape]) => ({
      name,
      type: compileStruct(shape, `${game}: signals.${name}`),
    })),
  };
}
