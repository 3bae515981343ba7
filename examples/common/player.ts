// Who is playing: this tab's name and its client.
import { type Client, createClient } from "edgetick/client";

const NAME_KEY = "edgetick-examples:name";

/** Whether this page is one of the playground's frames. */
export const inPlayground = window.frameElement !== null;

/** Whether this tab has had a name already, so that there is no need to ask for one. */
export const hasName = (): boolean => inPlayground || sessionStorage.getItem(NAME_KEY) !== null;

/** This tab's name, or else the last that was typed in this browser, or else one that is made up. */
export function suggestedName(): string {
  const saved = sessionStorage.getItem(NAME_KEY) || localStorage.getItem(NAME_KEY);
  return saved || `Guest ${100 + Math.floor(Math.random() * 900)}`;
}

/** The name to play under. The tab keeps it from now on. */
export function playerName(): string {
  if (inPlayground) return window.name;
  const name = suggestedName();
  sessionStorage.setItem(NAME_KEY, name);
  return name;
}

export function savePlayerName(name: string): void {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME_KEY, name.trim());
}

/** `connect` is `createClient`, or one of its kin that take the same arguments. */
export function makeClient(connect = createClient): Client {
  const name = playerName();
  // With "auto", two tabs are two players, and one who closes a tab keeps their seat, rating and replays.
  if (!inPlayground) return connect(location.origin, { name, identity: "auto" });
  let token: Promise<string> | undefined;
  return connect(location.origin, { name, identity: "client", token: () => (token ??= frameToken()) });
}

/** Frames share their tab's storage, so each keeps a player of its own on its <iframe> element. */
async function frameToken(): Promise<string> {
  const { dataset } = window.frameElement as HTMLElement;
  return (dataset.token ??= await createClient(location.origin, { identity: "client" }).token());
}
