// The results of calls between objects. Their keys cross versions during a deploy, so they keep their spelling.
import { EdgetickError, fail } from "../core/errors.ts";
import { EntrantRefused } from "../runtime/backend-gate.ts";

export interface RpcError {
  readonly code: string;
  readonly message: string;
  /** Set when the backend turned this player away, or with null all the entrants. Another match would do the same. */
  readonly player?: string | null;
}

/** An error's class does not cross between objects, so a refusal travels as a value. */
export type RpcResult<Value> = { readonly value: Value; readonly refusal?: undefined } | { readonly refusal: RpcError };

export function refusalOf(error: unknown): RpcError {
  if (error instanceof EntrantRefused) return { code: error.code, message: error.message, player: error.player };
  if (error instanceof EdgetickError) return { code: error.code, message: error.message };
  throw error;
}

export async function rpcResultOf<Value>(work: () => Value | Promise<Value>): Promise<RpcResult<Value>> {
  try {
    return { value: await work() };
  } catch (error) {
    return { refusal: refusalOf(error) };
  }
}

export function valueOf<Value>(outcome: RpcResult<Value>): Value {
  return outcome.refusal ? fail(outcome.refusal.code, outcome.refusal.message) : outcome.value;
}
