import { h, svg, update } from "./dom.ts";
import { moment } from "./format.ts";

const HEIGHT = 100;

export interface Line {
  readonly label: string;
  /** Null where nothing was measured. */
  readonly values: readonly (number | null)[];
}

/** The least of 2, 4, 6, 8, 10, 20 and so on that is at least `most`. Its half is a round number too. */
function axisTop(most: number): number {
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * Math.max(2, 2 * Math.ceil(most / unit / 2));
}

/** A bar graph over time. The pointer or the arrow keys choose the step whose values are written under it. */
export class Chart {
  readonly element: HTMLElement;
  readonly #title: string;
  readonly #format: (value: number) => string;
  #data = { headline: "", times: [] as readonly number[], lines: [] as readonly Line[] };
  #chosen: number | null = null;

  constructor(title: string, format: (value: number) => string) {
    this.#title = title;
    this.#format = format;
    this.element = h("section", {
      class: "card chart",
      tabindex: 0,
      "aria-label": `${title}. The left and right arrows read the graph.`,
      pointermove: (event: PointerEvent) => this.#point(event),
      pointerleave: () => this.#choose(null),
      blur: () => this.#choose(null),
      keydown: ({ key }: KeyboardEvent) => {
        const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
        if (step) this.#choose((this.#chosen ?? this.#data.times.length) + step);
      },
    });
  }

  /** Later lines are drawn over earlier ones. */
  show(headline: string, times: readonly number[], lines: readonly Line[]): void {
    this.#data = { headline, times, lines };
    this.#draw();
  }

  #point({ clientX }: PointerEvent): void {
    const plot = this.element.querySelector("svg")?.getBoundingClientRect();
    if (plot) this.#choose(Math.floor(((clientX - plot.left) / plot.width) * this.#data.times.length));
  }

  #choose(index: number | null): void {
    if (this.#data.times.length === 0) return;
    this.#chosen = index === null ? null : Math.max(0, Math.min(this.#data.times.length - 1, index));
    this.#draw();
  }

  #draw(): void {
    const { headline, times, lines } = this.#data;
    const chosen = this.#chosen !== null && this.#chosen < times.length ? this.#chosen : null;
    const most = Math.max(...lines.flatMap(({ values }) => values.map((value) => value ?? 0)));
    const top = most > 0 ? axisTop(most) : 0;
    const bars = lines.map(({ values }, index) => {
      const d = values.map((value, x) =>
        value ? `M${x + 0.12} ${HEIGHT}v${(-HEIGHT * value) / top}h0.76V${HEIGHT}z` : "",
      );
      return svg("path", { class: index === lines.length - 1 ? "bars" : "bars faint", d: d.join("") });
    });
    const grid = svg("path", {
      class: "grid",
      d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${times.length}`).join(""),
    });
    const cursor = chosen !== null && svg("rect", { class: "cursor", x: chosen, width: 1, height: HEIGHT });
    const box = { viewBox: `0 0 ${times.length} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
    const reading = (at: number): string =>
      lines
        .map(({ label, values }) => `${typeof values[at] === "number" ? this.#format(values[at]) : "no"} ${label}`)
        .join(", ");
    const [left, right] = chosen === null ? [moment(times[0]!), "now"] : [moment(times[chosen]!), reading(chosen)];
    update(
      this.element,
      h("h2", {}, this.#title),
      h("p", { class: "headline" }, headline),
      h(
        "div",
        { class: "plot" },
        h(
          "div",
          { class: "axis" },
          [top, top / 2, 0].map((value, index) => h("span", {}, (top > 0 || index === 2) && this.#format(value))),
        ),
        svg("svg", box, grid, bars, cursor),
      ),
      h(
        "p",
        { class: "reading", "aria-live": chosen === null ? "off" : "polite" },
        h("span", {}, left),
        h("span", {}, right),
      ),
    );
  }
}
