import { fail } from "../errors.ts";
import type { BindingHooks } from "../game/engine.ts";
import type { Slots } from "../world/slots.ts";

/** Each write stores all of an engine's bytes, and each segment of the replay keeps them. */
const MAX_ENGINE_BYTES = 4_000_000;

/** An engine as it was at the end of some tick. Reading `bytes` may be what saves it. */
export interface EngineState {
  readonly bytes: Uint8Array;
}

/** Saving costs a good part of a step, so a state is saved only if something asks for its bytes. */
class LazyState implements EngineState {
  #source: Uint8Array | (() => Uint8Array);
  /** How many ticks lie between this state and the last that was saved. */
  readonly #distance: number;

  constructor(produce: () => Uint8Array, before: EngineState | undefined) {
    this.#source = produce;
    this.#distance = 1 + (before instanceof LazyState ? before.unsavedTicks : 0);
  }

  get unsavedTicks(): number {
    return typeof this.#source === "function" ? this.#distance : 0;
  }

  get bytes(): Uint8Array {
    if (typeof this.#source === "function") this.#source = this.#source();
    return this.#source;
  }
}

/** Holds the engine, apart from its keeper, so that it can still be freed once that has been collected. */
interface Box {
  readonly hooks: BindingHooks;
  held: { readonly engine: unknown } | null;
}

function empty(box: Box): void {
  const { held } = box;
  box.held = null;
  try {
    if (held) box.hooks.dispose?.(held.engine);
  } catch {
    // An engine that has failed may fail again here, and nothing more can be done for it.
  }
}

/** Frees the engines of keepers that were collected. Nothing calls `free` when a Durable Object is reset or a replay is dropped. */
let abandoned: FinalizationRegistry<Box> | undefined;

/** Keeps one simulation's engine: it makes, saves, restores and frees it, each only when that is needed. */
export class EngineKeeper {
  /** The size of the last save. */
  savedBytes = 0;
  readonly #box: Box;
  readonly #context: { readonly options: unknown };
  readonly #tables: readonly Slots[];
  /** The state that the engine has, or gets when it is next asked for. Undefined is that of a new one. */
  #state: EngineState | undefined;
  /** Whether a rule has been given the engine since it had that state. */
  #isTouched = false;
  /** Whether a rule that may be undone is running, and has yet to ask for the engine. */
  #onFirstUse: (() => void) | null = null;

  constructor(hooks: BindingHooks, options: unknown, tables: readonly Slots[]) {
    this.#tables = tables;
    this.#box = { hooks, held: null };
    this.#context = { options };
    if (hooks.dispose && "FinalizationRegistry" in globalThis)
      (abandoned ??= new FinalizationRegistry(empty)).register(this, this.#box);
  }

  /** Whether the engine can be freed with nothing left to save. */
  get isSaved(): boolean {
    return !(this.#state instanceof LazyState && this.#state.unsavedTicks > 0);
  }

  /** The engine, for a rule that may change it. */
  use(): unknown {
    const box = this.#box;
    const { hooks } = box;
    this.#onFirstUse?.();
    const given = [this.#context, this.#tables] as const;
    box.held ??= { engine: this.#state ? hooks.restore!(this.#state.bytes, ...given) : hooks.create(...given) };
    if (box.held.engine instanceof Promise)
      fail(
        "bad_definition",
        "engine.create and engine.restore must not be async. Load what they need before defineGame.",
      );
    this.#isTouched = hooks.save !== undefined;
    return box.held.engine;
  }

  load(state: EngineState | undefined): void {
    if (!this.#box.hooks.save) return;
    if (state !== this.#state || this.#isTouched) empty(this.#box);
    [this.#state, this.#isTouched, this.#onFirstUse] = [state, false, null];
  }

  /** Returns a function to call when the rule is over, with whether it is undone. The engine is saved only if the rule asks for it. */
  savepoint(): (isUndone: boolean) => void {
    let wasUsed = false;
    this.#onFirstUse = () => {
      this.#onFirstUse = null;
      wasUsed = true;
      if (this.#isTouched) this.#state = { bytes: this.#save() };
      // The state of the tick before is saved now, while the engine still has it.
      else if (this.#state) this.savedBytes = this.#state.bytes.length;
    };
    return (isUndone) => {
      this.#onFirstUse = null;
      if (isUndone && wasUsed) this.load(this.#state);
    };
  }

  /**
   * Ends a tick, and gives the engine's state after it. If that is asked for once the engine has moved on, `rebuild` must
   * make it again from the state before. With `maxUnsavedTicks` ticks behind it unsaved, it is saved now.
   */
  finishTick(rebuild: () => Uint8Array, maxUnsavedTicks: number): EngineState | undefined {
    if (!this.#isTouched) return this.#state;
    const isCurrent = (): boolean => this.#state === state && !this.#isTouched && this.#box.held !== null;
    const state: LazyState = new LazyState(() => (isCurrent() ? this.#save() : rebuild()), this.#state);
    [this.#state, this.#isTouched] = [state, false];
    if (state.unsavedTicks > maxUnsavedTicks) this.savedBytes = state.bytes.length;
    return state;
  }

  /** Frees the engine. It is restored if it is asked for again. */
  free(): void {
    if (this.#box.hooks.dispose) empty(this.#box);
  }

  #save(): Uint8Array {
    const bytes: unknown = this.#box.hooks.save!(this.#box.held!.engine);
    if (!(bytes instanceof Uint8Array)) fail("bad_definition", "engine.save must return a Uint8Array.");
    if (bytes.length > MAX_ENGINE_BYTES)
      fail("too_large", `engine.save gave ${bytes.length} bytes, over the limit of ${MAX_ENGINE_BYTES}.`);
    this.savedBytes = bytes.length;
    // It may be a view of memory that the engine goes on changing.
    return new Uint8Array(bytes);
  }
}
