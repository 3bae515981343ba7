import type { View } from "./view.ts";

/** Loads one view's data: at once, on request, and at its own pace while the tab is visible. */
export class Refresher {
  readonly #view: View;
  readonly #settled: (error: unknown) => boolean;
  #state: "idle" | "loading" | "stale" | "stopped" = "idle";
  #timer: number | undefined;

  /** `settled` gets each load's error, or null, and says whether to go on. */
  constructor(view: View, settled: (error: unknown) => boolean) {
    this.#view = view;
    this.#settled = settled;
  }

  refresh(): void {
    if (this.#state === "loading") this.#state = "stale";
    if (this.#state !== "idle") return;
    clearTimeout(this.#timer);
    this.#state = "loading";
    this.#view.load().then(
      () => this.#loaded(null),
      (error: unknown) => this.#loaded(error),
    );
  }

  stop(): void {
    this.#state = "stopped";
    clearTimeout(this.#timer);
  }

  #loaded(error: unknown): void {
    if (this.#state === "stopped") return;
    const isStale = this.#state === "stale";
    this.#state = "idle";
    if (!this.#settled(error)) return;
    const { everyMs } = this.#view;
    if (isStale) this.refresh();
    else if (everyMs) this.#timer = setTimeout(() => document.hidden || this.refresh(), everyMs);
  }
}
