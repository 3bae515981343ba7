import type { Definition } from "../../src/core/game/definition.ts";
import type { Match } from "../api/match.ts";
import type { Controls } from "../thread/controls.ts";
import { element, reading, toggle } from "./elements.ts";
import { type Features, featuresOf } from "./features.ts";
import { graph } from "./graph.ts";
import { inspector } from "./inspector.ts";
import { authorityControls, networkControls } from "./network-controls.ts";
import { STYLE } from "./style.ts";
import { controlsOf } from "./tune.ts";

export interface DevtoolsOptions {
  /** Whether the panel starts unfolded. By default it does in a window at least 1,000 px wide. */
  readonly open?: boolean | undefined;
  /** Adds a "Ghost" switch and reports it. While it is on, draw `match.confirmed` over the view. */
  readonly onGhost?: ((shown: boolean) => void) | undefined;
}

const SAMPLE_EVERY_MS = 250;
const OPEN_FROM_WIDTH_PX = 1000;

/**
 * Shows a panel that measures a match's connection, and can make it worse. It changes this page's network alone.
 * Returns the function that removes the panel and undoes its settings.
 *
 * @example
 * const match = await client.quickPlay(game);
 * mountDevtools(match);
 */
export function mountDevtools<G extends Definition>(match: Match<G>, options: DevtoolsOptions = {}): () => void {
  const { open = innerWidth >= OPEN_FROM_WIDTH_PX, onGhost } = options;
  const controls = controlsOf(match);
  const features = featuresOf(controls.game, match.seat);
  const meters = metersOf(match, controls, features);
  const authority = authorityControls(controls, () => match.topology.kind === "player" && match.status === "playing");
  const state = inspector(() => match.confirmed);
  const tunable = element("fieldset", {}, ...networkControls(controls), authority.row, ...switches(controls, features));
  // Without interpolation the view is the confirmed world, so a ghost would show nothing.
  const ghost = onGhost && features.interpolates ? [toggle("Ghost", false, onGhost)] : [];
  const sections = [meters.rows, [tunable, ...ghost], [state.row]];
  const panel = element(
    "details",
    { className: "panel", open },
    element("summary", {}, "Dev tools"),
    ...sections.map((rows) => element("section", {}, ...rows)),
  );
  panel.part.add("panel");
  panel.firstElementChild!.part.add("heading");
  void controls.tune("latency", 0).then((served) => {
    tunable.disabled = !served;
    if (!served) tunable.before("For these controls, call serveDevtools() in the Web Worker.");
  });
  // Keys that edit a control are not for the game.
  panel.onkeydown = (event) => {
    if ((event.target as Element).matches("[type=search], [type=range]")) event.stopPropagation();
  };

  const host = document.createElement("edgetick-devtools");
  const root = host.attachShadow({ mode: "open" });
  // Unlike a <style> element, this works under a strict Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(panel);
  // The page's CSS can make room for `edgetick-devtools[open]`.
  const reflect = (): boolean => host.toggleAttribute("open", panel.open);
  panel.ontoggle = reflect;
  reflect();
  document.body.append(host);

  const timer = setInterval(() => {
    meters.update();
    authority.update();
    if (!panel.open) return;
    state.update();
    // By itself an idle link pings too rarely for a graph.
    void controls.tune("ping");
  }, SAMPLE_EVERY_MS);

  return () => {
    if (!host.isConnected) return;
    clearInterval(timer);
    host.remove();
    void controls.tune("latency", 0);
    void controls.tune("loss", 0);
    void controls.tune("predict", true);
    void controls.tune("interpolate", true);
    onGhost?.(false);
  };
}

function metersOf(
  match: Pick<Match, "stats" | "status" | "tick" | "topology">,
  controls: Controls,
  { predicts, interpolates }: Features,
): { rows: HTMLElement[]; update(): void } {
  const roundTrip = graph("Round trip", "#5ee0b0", 100);
  const down = graph("Bytes down", "#55a9ff", 500);
  const up = graph("Bytes up", "#b79bff", 500);
  const corrections = graph("Corrections", "#ffc857", 2);
  const mispredicted = reading("Last mispredicted");
  const delay = reading("Interpolation delay");
  const status = reading("Status");
  const topology = reading("Topology");
  const duty = reading("This page");
  let last = { ...match.stats, atMs: performance.now() };

  function update(): void {
    const now = { ...match.stats, atMs: performance.now() };
    const seconds = Math.max(1, now.atMs - last.atMs) / 1000;
    const addRate = (to: typeof up, bytes: number): void =>
      to.add(bytes / seconds, `${Math.round(bytes / seconds)} B/s`);
    if (match.status === "reconnecting" || match.status === "closed") roundTrip.add(null, "no link");
    else roundTrip.add(now.rttMs, `${Math.round(now.rttMs)} ms`);
    addRate(down, now.bytesDown - last.bytesDown);
    addRate(up, now.bytesUp - last.bytesUp);
    corrections.add(now.corrections - last.corrections, String(now.corrections));
    mispredicted.value.textContent = now.mispredicted ?? "nothing";
    delay.value.textContent = `${Math.round(now.interpolationDelayMs)} ms`;
    status.value.textContent = `${match.status}, tick ${match.tick}`;
    const place = match.topology;
    topology.value.textContent = place.kind === "player" ? `player, seat ${place.seat}` : place.kind;
    duty.value.textContent = controls.duty?.() ?? "client";
    if (place.kind !== "player") duty.row.remove();
    else if (!duty.row.isConnected) topology.row.after(duty.row);
    last = now;
  }

  const shown = [
    roundTrip,
    down,
    up,
    ...(predicts ? [corrections, mispredicted] : []),
    ...(interpolates ? [delay] : []),
    status,
    topology,
  ];
  return { rows: shown.map(({ row }) => row), update };
}

function switches(controls: Controls, { predicts, interpolates }: Features): HTMLElement[] {
  if (!interpolates) return [];
  const predict = toggle("Predict", true, (on) => void controls.tune("predict", on));
  const interpolate = toggle("Interpolate", true, (on) => void controls.tune("interpolate", on));
  return [element("div", { className: "row" }, ...(predicts ? [predict] : []), interpolate)];
}
