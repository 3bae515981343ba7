import type { Parts, TableLayout } from "../schema/layout.ts";
import type { Slots } from "../world/slots.ts";

/** A realtime client's replica, as an engine's `reset` is given it. */
export interface EngineClient {
  readonly receivedTick: number;
  predicts(table: TableLayout, owner: number): boolean;
}

/**
 * An object that a match keeps beside its fields, such as a physics world. Rules get it as `ctx.engine`.
 * With `create` alone it is a constant, such as a level's geometry, and rules must not change it.
 */
export interface EngineHooks<Engine = unknown, Options = unknown, World = unknown> {
  /** Makes the engine when a rule first asks for it. It may depend only on the options. */
  create(ctx: { readonly options: Options }): Engine;
  /** Gives all of its state. Restoring that and stepping must be identical with carrying on. */
  save?(engine: NoInfer<Engine>): Uint8Array;
  /** After a deploy that changes the definition, it may throw for bytes that no longer fit. `create` then starts afresh. */
  restore?(bytes: Uint8Array, ctx: { readonly options: Options }): NoInfer<Engine>;
  /** Frees what the garbage collector cannot, such as WebAssembly memory. */
  dispose?(engine: NoInfer<Engine>): void;
  /** Runs only on a realtime client, whose engine is its own: sets it from the confirmed world that prediction starts from. */
  reset?(engine: NoInfer<Engine>, world: World): void;
}

/** The hooks as the library calls them. Only its own bindings use what this adds. */
export interface BindingHooks<Engine = unknown> extends EngineHooks<Engine> {
  create(ctx: { readonly options: unknown }, tables?: readonly Slots[]): Engine;
  restore?(bytes: Uint8Array, ctx: { readonly options: unknown }, tables?: readonly Slots[]): Engine;
  reset?(engine: Engine, world: unknown, client?: EngineClient): void;
  /** Whether a deploy that changes the definition always starts a new engine. */
  readonly isRemadeByDeploy?: boolean;
  /** Throws if the engine cannot serve this game. */
  check?(definition: Parts): void;
}
