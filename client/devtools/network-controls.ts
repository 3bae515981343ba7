// The panel's controls for a worse network, and for ending a player's turn as the authority.
import type { Controls } from "../thread/controls.ts";
import { element, reading } from "./elements.ts";

/** Past this, input arrives too late for the server to use as it was meant. */
const MAX_LATENCY_MS = 1000;
/** Past this, a real TCP connection all but stops. */
const MAX_LOSS_PERCENT = 30;
/** Shorter than the silence after which a client gives up on its socket. */
const STALL_MS = 1000;
const OFFLINE_MS = 3000;
/** Longer than a migration takes, and shorter than the silence after which a direct link is given up. */
const VANISH_MS = 3000;

interface Scale {
  readonly name: string;
  readonly ariaLabel: string;
  readonly unit: string;
  readonly max: number;
  readonly step: number;
}

const LATENCY: Scale = {
  name: "Added latency",
  ariaLabel: "Latency to add",
  unit: " ms",
  max: MAX_LATENCY_MS,
  step: 10,
};
const LOSS: Scale = { name: "Added loss", ariaLabel: "Loss to add", unit: "%", max: MAX_LOSS_PERCENT, step: 1 };

function slider({ name, ariaLabel, unit, max, step }: Scale, onChange: (value: number) => void): HTMLElement[] {
  const { row, value } = reading(name);
  const input = element("input", { type: "range", ariaLabel, max: String(max), step: String(step), value: "0" });
  value.textContent = `0${unit}`;
  input.oninput = () => {
    value.textContent = input.value + unit;
    onChange(input.valueAsNumber);
  };
  // After a drag, the arrow keys go back to the game.
  input.onpointerup = () => input.blur();
  return [row, input];
}

export function networkControls(controls: Controls): HTMLElement[] {
  const stall = element("button", { onclick: () => controls.tune("stall", STALL_MS) }, `Stall ${STALL_MS / 1000} s`);
  const disconnect = element(
    "button",
    { onclick: () => controls.tune("disconnect", OFFLINE_MS) },
    `Disconnect ${OFFLINE_MS / 1000} s`,
  );
  return [
    ...slider(LATENCY, (ms) => void controls.tune("latency", ms)),
    ...slider(LOSS, (percent) => void controls.tune("loss", percent / 100)),
    element("div", { className: "row" }, stall, disconnect),
  ];
}

/** The row appears once a player has been the authority, and its buttons work only while one is. */
export function authorityControls(controls: Controls, isOnPlayer: () => boolean): { row: HTMLElement; update(): void } {
  const buttons = [
    element("button", { onclick: () => controls.tune("endAuthority") }, "Authority leaves"),
    element("button", { onclick: () => controls.tune("vanish", VANISH_MS) }, "Authority vanishes"),
  ];
  const row = element("div", { className: "row" });
  function update(): void {
    if (isOnPlayer() && !row.hasChildNodes()) row.append(...buttons);
    for (const button of buttons) button.disabled = !isOnPlayer();
  }
  return { row, update };
}
