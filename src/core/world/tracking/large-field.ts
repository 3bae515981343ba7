import type { FieldType, Packed } from "../../codec/field-type.ts";
import type { Plain } from "../../schema/pack.ts";
import { findUnsizedBytes } from "./tracked-bytes.ts";
import { type Tracked, recapture, track } from "./tracked-value.ts";
import type { Tracking } from "./tracking.ts";

/** Below this many values, comparing a field costs less than watching it. */
const LARGE_VALUES = 64;

/** What is left of `budget` after counting a value's scalars. Counting stops when nothing is left. */
function leftAfter(packed: Packed, budget: number): number {
  if (typeof packed !== "object" || packed === null) return budget - 1;
  let left = budget;
  for (let index = 0; index < packed.length && left > 0; index++) left = leftAfter(packed[index]!, left);
  return left;
}

export function isLarge(packed: Packed): boolean {
  return leftAfter(packed, LARGE_VALUES) <= 0;
}

/**
 * A field with many values, as an accessor property. Like an entity, it is compared only in ticks that hand it out.
 * A field with unsized bytes is one too, since only an accessor can tell that a rule has used it.
 */
export class LargeField {
  readonly #path: string;
  readonly #type: FieldType;
  readonly #tracking: Tracking;
  #packed: Packed = null;
  /** Null until the rules first ask for it. */
  #known: Tracked | null = null;
  #value: unknown;
  #isHandedOut = false;
  /** Whether a rule has read it since the last capture. */
  #wasRead = false;

  /** `path` names the field in a warning, as in `players.bag`. */
  constructor(holder: Plain, name: string, path: string, type: FieldType, tracking: Tracking) {
    this.#path = path;
    this.#type = type;
    this.#tracking = tracking;
    Object.defineProperty(holder, name, {
      get: () => {
        const value = this.#handOut();
        this.#wasRead ||= tracking.areRulesRunning;
        return value;
      },
      set: (value: unknown) => {
        this.#handOut();
        this.#value = value;
      },
      enumerable: true,
      configurable: false,
    });
  }

  load(packed: Packed, known: Tracked | null = null): this {
    this.#packed = packed;
    this.#known = known;
    this.#value = known?.value;
    this.#isHandedOut = this.#wasRead = false;
    return this;
  }

  /** Whether the running command has asked for the value or replaced it. */
  get isTouchedByCommand(): boolean {
    return this.#tracking.undo?.hasSeen(this) === true;
  }

  /** The value as it now stands. It throws `InvalidValue`. */
  capture(): Packed {
    if (!this.#isHandedOut) return this.#packed;
    const known = recapture(this.#type, this.#value, this.#known!);
    if (this.#wasRead) this.#warnIfUnsized(known.packed);
    this.load(known.packed, this.#tracking.renewsObjects ? null : known);
    return known.packed;
  }

  /** Null if the rules have not had the value in this tick. Otherwise it says, after the capture, whether it changed. */
  watch(): (() => boolean) | null {
    const before = this.#packed;
    return this.#isHandedOut ? (): boolean => this.#packed !== before : null;
  }

  /** JavaScript ignores a write past the end of a `Uint8Array` and leaves no trace, so this can only warn of one. */
  #warnIfUnsized(captured: Packed): void {
    const within = findUnsizedBytes(this.#type, captured);
    if (within === null || within !== findUnsizedBytes(this.#type, this.#packed)) return;
    const path = this.#path + within;
    this.#tracking.warnOnce(
      path,
      `${path} was used while it had no length, and a write into it does nothing. First give it a new Uint8Array(length). ` +
        "If it is meant to be empty, declare it with .default(new Uint8Array()).",
    );
  }

  #handOut(): unknown {
    const { undo } = this.#tracking;
    if (undo?.isFirstSight(this)) {
      const value = this.#value;
      // If no earlier rule of this tick had the value, nothing else refers to it, and the packed form can restore it.
      if (this.#isHandedOut) undo.save(value);
      undo.add(this.#isHandedOut ? (): void => void (this.#value = value) : (): void => this.#revert());
    }
    if (!this.#known) this.load(this.#packed, track(this.#type, this.#packed));
    this.#isHandedOut = true;
    return this.#value;
  }

  #revert(): void {
    let isUnchanged = false;
    try {
      isUnchanged = recapture(this.#type, this.#value, this.#known!) === this.#known;
    } catch {
      // A value that does not fit its field has changed.
    }
    this.load(this.#packed, isUnchanged ? this.#known : null);
  }
}
