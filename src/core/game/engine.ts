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
