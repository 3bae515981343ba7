// The author's async code, which a match reaches only through its records.
import { need } from "../schema/check-fields.ts";
import type { Given, Value } from "../schema/fields.ts";
import { checkKeys } from "./check-rules.ts";
import type {
  AnswerShape,
  AnsweredName,
  CallName,
  Definition,
  Options,
  Part,
  Schema,
  SendShape,
} from "./definition.ts";
import type { Hook } from "./game.ts";
import type { Rules } from "./rules.ts";

declare global {
  namespace Cloudflare {
    interface Env {}
  }
}

/** The bindings that `wrangler types` declared, or `Otherwise` in a project that has none. */
export type DeclaredEnv<Otherwise> = keyof Cloudflare.Env extends never ? Otherwise : Cloudflare.Env;

/** With no declared bindings, a hook's `env` is untyped unless one hook annotates it. */
// oxlint-disable-next-line typescript/no-explicit-any
type WorkerEnv = DeclaredEnv<any>;

type Awaitable<Result> = Result | Promise<Result>;
type Decision<Accepted> = Awaitable<
  (Accepted & { readonly refuse?: string | null | undefined }) | null | undefined | void
>;
/** Any part of a value. A null field counts as left out. */
type Partly<Whole> = Whole extends readonly unknown[] | Uint8Array
  ? Whole
  : { readonly [Key in keyof Whole]?: Partly<Whole[Key]> | null };

export interface HookContext<Env> {
  readonly env: Env;
  /** Unique for all time, unlike the join code. */
  readonly matchId: string;
}

export interface CallContext<Env> extends HookContext<Env> {
  /** The same on every attempt at one call, and unique to it. Store it, so that a repeat changes nothing. */
  readonly id: string;
  /** The id of the player in the seat that the call named. Null if it named none, or a bot's. */
  readonly player: string | null;
  /** The match's join code, for a link or for `server.match`. */
  readonly code: string;
}

export interface BackendHooks<G extends Definition, Secret, Env> {
  /** Runs before a match is made. `player` is null when your own code or a queue makes it. */
  readonly create?: (
    match: { readonly options: Options<G>; readonly player: string | null; readonly code: string },
    context: HookContext<Env>,
  ) => Decision<{ readonly secret?: Partly<Secret> | null | undefined }>;
  /** Runs before a player gets a seat, and not when they return to one. `data` comes from their page, so check it. */
  readonly join?: (
    entrant: {
      readonly player: string;
      readonly name: string;
      readonly code: string;
      readonly options: Options<G>;
      readonly data: unknown;
    },
    context: HookContext<Env>,
  ) => Decision<{ readonly profile?: Partly<Value<Part<G, "profile">>> | null | undefined }>;
  /** One handler for each call. It is tried again until it returns, so it may run more than once. */
  readonly calls?: {
    readonly [Name in CallName<G>]: (
      sent: Value<SendShape<G, Name>>,
      context: CallContext<Env>,
    ) => Name extends AnsweredName<G> ? Awaitable<Given<AnswerShape<G, Name>> | null> : unknown;
  };
}

/** The hooks with their types erased. */
export interface ErasedHooks {
  readonly create?: Hook;
  readonly join?: Hook;
  readonly calls?: Readonly<Record<string, Hook>>;
}

/** Made by `defineBackend`. */
export interface Backend<Env = unknown> {
  readonly rules: Rules;
  /** Carries types only; it is absent at run time. */
  readonly "~env"?: (env: Env) => void;
  /** @internal */
  readonly hooks: ErasedHooks;
}

/**
 * Connects a game to your database and services. Its hooks are async, and get the Worker's `env`.
 *
 * @example
 * const backend = defineBackend(rules, {
 *   async join({ player }, { env }) {
 *     return { profile: { level: await levelOf(env.DB, player) } };
 *   },
 *   calls: {
 *     async reward({ coins }, { id, player, env }) {
 *       await payOnce(env.DB, id, player, coins);
 *     },
 *   },
 * });
 */
export function defineBackend<S extends Schema, Secret, Env = WorkerEnv>(
  rules: Rules<S, Secret>,
  definition: BackendHooks<NoInfer<Definition<S>>, NoInfer<Secret>, Env>,
): Backend<Env> {
  need(rules?.hooks, "defineBackend", "needs the result of defineRules as its first argument");
  const path = `${rules.game.name}: backend`;
  checkKeys(path, definition, ["create", "join", "calls"]);
  const hooks = definition as ErasedHooks;
  const { calls = {} } = hooks;
  const names = rules.backendLayout.calls.map(({ name }) => name);
  checkKeys(`${path}.calls`, calls, names);
  for (const name of ["create", "join"] as const)
    need(hooks[name] === undefined || typeof hooks[name] === "function", `${path}.${name}`, "must be a function");
  for (const name of names)
    need(
      Object.hasOwn(calls, name) && typeof calls[name] === "function",
      `${path}.calls.${name}`,
      "must be a function",
    );
  return { rules, hooks };
}
