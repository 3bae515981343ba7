// Real React, in its development build and in StrictMode, on a document that lives in Node.
import { Window } from "happy-dom";
import { type ReactNode, StrictMode, act } from "react";
import { createRoot } from "react-dom/client";
import { expect, onTestFinished, vi } from "vitest";

/** Whatever React warns of, such as an update outside `act` or an uncached snapshot, fails the test. */
export async function render(node: ReactNode) {
  const window = new Window();
  vi.stubGlobal("window", window);
  vi.stubGlobal("IS_REACT_ACT_ENVIRONMENT", true);
  const warnings = vi.spyOn(console, "error");
  const container = window.document.createElement("div");
  const root = createRoot(container as unknown as Element);
  const show = (next: ReactNode) => act(async () => root.render(<StrictMode>{next}</StrictMode>));
  onTestFinished(async () => {
    await show(null);
    const calls = warnings.mock.calls.slice();
    warnings.mockRestore();
    expect(calls).toEqual([]);
  });
  await show(node);
  return { show, text: () => container.textContent };
}
