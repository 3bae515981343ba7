// What the operator's routes share.
import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { EdgetickError } from "../../core/errors.ts";
import type { Config } from "../../http/config.ts";
import { answers } from "../../http/describe.ts";
import type { Operations } from "../../http/operations/operations.ts";
import type { AdminPorts } from "../extension.ts";
import type { Intent } from "../logs/audit-log.ts";
import { storeAt } from "../services.ts";
import { doneAnswer } from "./schemas.ts";

export interface RouteContext {
  readonly api: OpenAPIHono;
  readonly config: Config;
  readonly ports: AdminPorts;
  readonly operations: Operations;
}

/** Spread into each route's description. */
export const FOR_OPERATORS = { tags: ["operator"], security: [{ operator: [] }] };
export const DONE = { ok: true } as const;
export const DONE_ANSWER = answers("It is done, and stored.", doneAnswer);
/** The variable of a request's context that holds the operator's name. */
export const OPERATOR = "edgetick.operator";

export const operatorOf = (c: Context): string => c.get(OPERATOR) as string;

/** Stores the action in the audit log, and only then does it. So if the log cannot be reached, nothing is done. */
export async function audited<Answer>(
  { ports }: RouteContext,
  c: Context,
  action: Pick<Intent, "action"> & { [Key in "game" | "code" | "player" | "detail"]?: string | undefined },
  work: () => Promise<Answer>,
): Promise<Answer> {
  const [id, call] = [crypto.randomUUID(), storeAt(ports)];
  const { game = null, code = null, player = null, detail = "" } = action;
  const intent = { operator: operatorOf(c), action: action.action, game, code, player, detail };
  await call((store) => store.beginAction(id, intent));
  let outcome = "done";
  try {
    return await work();
  } catch (error) {
    outcome = error instanceof EdgetickError ? error.code : "internal";
    throw error;
  } finally {
    await call((store) => store.finishAction(id, outcome)).catch((error: unknown) =>
      console.warn("The console could not store an action's outcome.", error),
    );
  }
}
