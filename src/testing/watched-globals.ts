// Watches the globals that differ from run to run, and controls what they answer.

export interface Watched {
  /** Such as `"Math.random"`. */
  readonly uses: string;
  readonly advice: string;
  readonly kind: "random" | "clock" | "inexact";
}

/** Gives the result of one use of a global. `real` gives the true one, and for a clock that is in milliseconds. */
export type Answer = (watched: Watched, real: () => unknown) => unknown;

/** The functions whose results ECMAScript leaves to the engine. */
const INEXACT =
  "acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow sin sinh tan tanh";

type Callable = (...args: unknown[]) => unknown;

/** Runs `work` while every use of such a global goes through `answer`, and puts the globals back whatever happens. */
export function watchingGlobals<Out>(answer: Answer, work: () => Out): Out {
  const restores: (() => void)[] = [];
  function replace(holder: object | undefined, name: string, handler: ProxyHandler<Callable>): void {
    const original: unknown = holder && Reflect.get(holder, name);
    if (!holder || typeof original !== "function") return;
    const own = Object.getOwnPropertyDescriptor(holder, name);
    Object.defineProperty(holder, name, {
      value: new Proxy(original as Callable, handler),
      configurable: true,
      writable: true,
    });
    restores.push(() => (own ? Object.defineProperty(holder, name, own) : Reflect.deleteProperty(holder, name)));
  }
  const watch = (holder: object | undefined, name: string, watched: Watched): void =>
    replace(holder, name, { apply: (target, self, args) => answer(watched, () => Reflect.apply(target, self, args)) });
  const random = (uses: string): Watched => ({ uses, advice: "Use ctx.random.", kind: "random" });
  const clock = (uses: string): Watched => ({ uses, advice: "Use ctx.tick or ctx.time.", kind: "clock" });
  try {
    const { performance, crypto } = globalThis as { performance?: object; crypto?: object };
    const [RealDate, now] = [Date, Date.now.bind(Date)];
    const readDate = (): number => answer(clock("Date"), now) as number;
    watch(Math, "random", random("Math.random"));
    watch(crypto, "randomUUID", random("crypto.randomUUID"));
    replace(crypto, "getRandomValues", {
      apply(target, self, [array]: [Uint8Array]) {
        const fill = (): unknown => (Reflect.apply(target, self, [array]) as Uint8Array).slice();
        array.set((answer(random("crypto.getRandomValues"), fill) as Uint8Array).subarray(0, array.length));
        return array;
      },
    });
    const advice = 'Its last bits differ between engines: use math from "edgetick".';
    for (const name of INEXACT.split(" ")) watch(Math, name, { uses: `Math.${name}`, advice, kind: "inexact" });
    watch(Date, "now", clock("Date"));
    replace(globalThis, "Date", {
      apply: () => String(new RealDate(readDate())),
      construct(target, args, made) {
        // A date that is given its parts still depends on the time zone.
        const nowMs = readDate();
        return Reflect.construct(target, args.length > 0 ? args : [nowMs], made) as object;
      },
    });
    watch(performance, "now", clock("performance.now"));
    return work();
  } finally {
    for (const restore of restores) restore();
  }
}

/** Gives the real answers, and keeps them so that another run of the tick can have the same. */
export class Tape {
  readonly #answers = new Map<string, unknown[]>();

  readonly record: Answer = ({ uses, kind }, real) => {
    const value = real();
    if (kind !== "inexact" && !this.#answers.get(uses)?.push(value)) this.#answers.set(uses, [value]);
    return value;
  };

  /** Repeats the recorded answers in order, and after them gives real ones. */
  replay(): Answer {
    const used = new Map<string, number>();
    return ({ uses }, real) => {
      const count = used.get(uses) ?? 0;
      used.set(uses, count + 1);
      return this.#answers.get(uses)?.[count] ?? real();
    };
  }
}

/** No round numbers in any unit. The small one comes first, since a loop that catches up with a clock must still end. */
export const SKEW_STEPS_MS = [123.4567, 123_456_789_123];

/** As `answer`, but the clock named leaps on at each reading, by a step that differs from tick to tick. */
export function withSkewedClock(answer: Answer, uses: string, stepMs: number, tick: number): Answer {
  let readings = 0;
  return (watched, real) => {
    const value = answer(watched, real);
    return watched.uses === uses ? (value as number) + Math.round(++readings * stepMs) + (tick % 97) : value;
  };
}
