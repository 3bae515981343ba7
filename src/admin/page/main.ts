// The console's page: signs in, and shows the view that the address names.
import { messageOf } from "../../core/errors.ts";
import type { Setup } from "../answers.ts";
import { Refusal, get, hasSecret, keepSecret } from "./api.ts";
import { auditView } from "./audit-view.ts";
import { h, update } from "./dom.ts";
import { errorsView } from "./errors-view.ts";
import { matchView } from "./match-view.ts";
import { matchesView } from "./matches-view.ts";
import { overviewView } from "./overview-view.ts";
import { playerView, playersView } from "./player-views.ts";
import { Refresher } from "./refresher.ts";
import { onKey } from "./shortcuts.ts";
import { type View, type ViewContext, addressOf } from "./view.ts";
import { button, muted, playersText } from "./widgets.ts";

const TABS = { overview: "Overview", matches: "Matches", players: "Players", errors: "Errors", audit: "Audit log" };
const PAGES = new Map<string, [tab: keyof typeof TABS, view: (context: ViewContext) => View]>([
  ["overview", ["overview", overviewView]],
  ["matches", ["matches", matchesView]],
  ["match", ["matches", matchView]],
  ["players", ["players", playersView]],
  ["player", ["players", playerView]],
  ["errors", ["errors", errorsView]],
  ["audit", ["audit", auditView]],
]);
/** Asking again would get the same answer. */
const FINAL_REFUSALS = ["not_found", "unknown_game", "bad_request", "forbidden"];

const [header, main, problem] = ["header", "main", "#problem"].map((name) => document.querySelector(name)) as [
  HTMLElement,
  HTMLElement,
  HTMLElement,
];
const brand = (): HTMLElement => h("strong", { class: "brand" }, "edgetick ", muted("console"));
let setup: Setup | null = null;
let refresher: Refresher | null = null;

function signOut(why: string): void {
  keepSecret(null);
  showSignIn(why);
}

function showSignIn(why: string): void {
  refresher?.stop();
  setup = null;
  const secret = h("input", { type: "password", required: true, pattern: "[ -~]+", autocomplete: "current-password" });
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    keepSecret(secret.value.trim());
    void signIn();
  }
  problem.textContent = why;
  update(header, brand());
  const label = h("label", {}, h("span", {}, "Secret"), secret);
  main.replaceChildren(
    h(
      "form",
      { class: "card sign-in", submit },
      h("h1", {}, "Sign in"),
      label,
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
  secret.focus();
}

async function signIn(): Promise<void> {
  try {
    setup = await get<Setup>("setup");
    showPage();
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "unauthorized")) return showSignIn(messageOf(error));
    signOut(hasSecret() ? "That secret was refused." : "");
  }
}

function settled(error: unknown): boolean {
  const code = error instanceof Refusal ? error.code : "";
  if (code === "unauthorized") signOut("The server no longer takes your credential.");
  else problem.textContent = error === null ? "" : messageOf(error);
  return !FINAL_REFUSALS.includes(code);
}

function showPage(): void {
  if (!setup) return;
  const [, name = "", search] = /^#\/(\w*)\??(.*)/.exec(location.hash) ?? [];
  const [tab, viewOf] = PAGES.get(name) ?? PAGES.get("overview")!;
  const links = Object.entries(TABS).map(([page, label], index) =>
    h("a", { href: addressOf(page), "aria-current": page === tab && "page", "aria-keyshortcuts": index + 1 }, label),
  );
  const keys = h(
    "span",
    { class: "keys" },
    h("kbd", {}, "1–5"),
    " pages ",
    h("kbd", {}, "/"),
    " search ",
    h("kbd", {}, "j"),
    h("kbd", {}, "k"),
    " rows",
  );
  const who = h(
    "span",
    { class: "who" },
    playersText(setup.operator),
    hasSecret() && button("Sign out", () => signOut("")),
  );
  update(header, brand(), h("nav", {}, links), keys, who);

  refresher?.stop();
  const view = viewOf({ setup, query: new URLSearchParams(search), refresh: () => refresher?.refresh() });
  document.title = `${view.title} · edgetick console`;
  problem.textContent = "";
  main.replaceChildren(view.element);
  main.focus({ preventScroll: true });
  refresher = new Refresher(view, settled);
  refresher.refresh();
}

/** `npm start` prints an address with the secret after the #, which a browser sends to no server. */
function takeSecretFromAddress(): boolean {
  const [, secret] = /^#secret=([\w-]+)$/.exec(location.hash) ?? [];
  if (secret === undefined) return false;
  keepSecret(secret);
  history.replaceState(null, "", addressOf("overview"));
  return true;
}

addEventListener("hashchange", () => (takeSecretFromAddress() ? void signIn() : showPage()));
addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => document.hidden || refresher?.refresh());
takeSecretFromAddress();
void signIn();
