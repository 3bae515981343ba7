/** After these a socket may be dead with no close event, as on a phone that was locked or has changed network. */
const RESUME_EVENTS = ["visibilitychange", "pageshow", "online", "resume"];

/** Calls back when the page is shown, is unfrozen or is back online. Returns the function that stops this. */
export function onResume(callback: () => void): () => void {
  // A Web Worker has no document, and Node has none of these events.
  const { document } = globalThis as { document?: Document };
  const listener = ({ type }: Event): unknown => (type === "visibilitychange" && document?.hidden) || callback();
  const forEachEvent = (method: "addEventListener" | "removeEventListener"): void => {
    for (const target of [globalThis, document]) for (const type of RESUME_EVENTS) target?.[method]?.(type, listener);
  };
  forEachEvent("addEventListener");
  return () => forEachEvent("removeEventListener");
}
