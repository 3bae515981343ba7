// The WebAssembly instance that a process's engines share, and its replacement after a panic.
import { fail } from "../core/errors.ts";
import type { Api } from "./native.ts";

/** One of Rapier's packages, as this platform loads it. */
export interface Build {
  /** The version that the JavaScript was taken from. */
  readonly version: string;
  makeGlue(registry: unknown): { api: Api; imports: Record<string, Function> };
  compile(): WebAssembly.Module;
}

interface Exports {
  readonly memory: WebAssembly.Memory;
  __wbindgen_add_to_stack_pointer(bytes: number): number;
}

/** WebAssembly memory never shrinks, so an instance that one large match has grown past this takes no new engines. */
const RETIRED_MEMORY_BYTES = 64 * 2 ** 20;

/** Frees what Rapier's JavaScript drops. Freeing an object that a panic left borrowed throws, and nobody could catch it. */
const QuietRegistry =
  globalThis.FinalizationRegistry &&
  class extends FinalizationRegistry<number> {
    constructor(free: (pointer: number) => void) {
      super((pointer) => {
        try {
          free(pointer);
        } catch {
          // Its memory goes with its instance.
        }
      });
    }
  };

export class Instance {
  readonly api: Api;
  readonly version: string;
  readonly #exports: Exports;
  readonly #stackTop: number;
  #hasPanicked = false;

  constructor(build: Build, compiled: WebAssembly.Module) {
    const { api, imports } = build.makeGlue(QuietRegistry);
    const given: WebAssembly.Imports = {};
    for (const { module, name } of WebAssembly.Module.imports(compiled)) {
      // Rapier reads a clock only for its profiler, which is not worth a call on each part of a step.
      (given[module] ??= {})[name] = name.startsWith("__wbg_now_") ? () => 0 : (imports[name] ?? wrongVersion(build));
    }
    this.#exports = new WebAssembly.Instance(compiled, given).exports as unknown as Exports;
    imports.__wbg_set_wasm!(this.#exports);
    if (api.version() !== build.version) wrongVersion(build);
    this.api = api;
    this.version = build.version;
    this.#stackTop = this.#exports.__wbindgen_add_to_stack_pointer(0);
  }

  get memoryBytes(): number {
    return this.#exports.memory.buffer.byteLength;
  }

  get isRetired(): boolean {
    return this.#hasPanicked || this.memoryBytes > RETIRED_MEMORY_BYTES;
  }

  /**
   * Undoes what a panic does to the other worlds. It traps without unwinding, so the stack that it used stays taken,
   * and enough panics would overflow it. The panicking world's own objects stay borrowed, and can never be freed.
   */
  #repair(): void {
    const lostBytes = this.#stackTop - this.#exports.__wbindgen_add_to_stack_pointer(0);
    if (lostBytes === 0) return;
    this.#exports.__wbindgen_add_to_stack_pointer(lostBytes);
    this.#hasPanicked = true;
  }

  /** Runs code that frees Rapier's objects, which fails for those that a panic left borrowed. */
  release(free: () => void): void {
    try {
      free();
    } catch {
      this.#hasPanicked = true;
    }
    this.#repair();
  }
}

function wrongVersion({ version }: Build): never {
  return fail(
    "misconfigured",
    `edgetick/rapier needs exactly version ${version} of this Rapier package. Install that.`,
  );
}

/** Gives the instance for a new engine. A retired one serves the engines that it has, and is collected after them. */
export function sharedInstance(build: Build): () => Instance {
  let compiled: WebAssembly.Module | undefined;
  let current: Instance | undefined;
  return () => {
    if (!current || current.isRetired) current = new Instance(build, (compiled ??= build.compile()));
    return current;
  };
}
