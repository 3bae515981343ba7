import { type Packed, same } from "../../core/codec/field-type.ts";
import type { Notice } from "../../core/protocol/messages.ts";
import type { State } from "../../core/simulation/state.ts";

/** For `shareInputs`: tells one player's connection of each change to the others' held inputs. */
export class SharedInputs {
  readonly #seat: number;
  readonly #neutral: Packed;
  #sent = new Map<number, Packed>();

  constructor(seat: number, neutral: Packed) {
    this.#seat = seat;
    this.#neutral = neutral;
  }

  /** Undefined if nothing has changed. A welcome makes the client forget what it had. */
  takeChanges({ roster, inputs }: State, isWelcome: boolean): Notice["inputs"] {
    const sent = isWelcome ? new Map<number, Packed>() : this.#sent;
    const others = roster.filter(({ seat }) => seat !== this.#seat);
    this.#sent = new Map(others.map(({ seat }) => [seat, inputs[seat] ?? this.#neutral]));
    const changed = [...this.#sent].filter(([seat, values]) => !same(values, sent.get(seat)));
    const gone = [...sent.keys()].filter((seat) => !this.#sent.has(seat)).map((seat) => [seat, null] as const);
    return changed.length + gone.length > 0 ? Object.fromEntries([...changed, ...gone]) : undefined;
  }
}
