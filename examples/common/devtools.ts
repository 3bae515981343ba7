// The bar's switch for the dev tools. Their code is downloaded only when it is first pressed.
import type { Definition } from "edgetick";
import type { Match } from "edgetick/client";
import type { DevtoolsOptions } from "edgetick/devtools";
import { element } from "./dom.ts";

export function offerDevtools<G extends Definition>(
  match: Match<G>,
  onGhost: DevtoolsOptions["onGhost"],
): { toggle: HTMLElement; stop(this: void): void } {
  const toggle = element(
    "button",
    { type: "button", className: "small", ariaLabel: "Dev tools", ariaPressed: "false" },
    "Dev",
    element("span", { className: "wide" }, " tools"),
  );
  let panel: HTMLElement | undefined;
  let unmount: (() => void) | undefined;

  toggle.onclick = async () => {
    const { mountDevtools } = await import("edgetick/devtools");
    if (!toggle.isConnected) return;
    // A closed panel keeps its settings, so that a phone can add lag and then play on its whole screen.
    if (panel) panel.hidden = !panel.hidden;
    else {
      unmount = mountDevtools(match, { open: true, onGhost });
      panel = document.querySelector<HTMLElement>("edgetick-devtools")!;
      panel.className = "docked";
    }
    toggle.ariaPressed = String(!panel.hidden);
  };
  return { toggle, stop: () => unmount?.() };
}
