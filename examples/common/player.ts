import { type Client, createClient } from "edgetick/client";

const NAME_KEY = "edgetick-examples:name";

/** Whether this page is one of the playground's frames. */
export const inPlayground = window.frameElement !== null;

/** The name that was typed on the front page, or one made up for this tab. */
export function playerName(): string {
  if (inPlayground) return window.name;
  const name = localStorage.getItem(NAME_KEY) || sessionStorage.getItem(NAME_KEY);
  if (name) return name;
  const madeUp = `Guest ${100 + Math.floor(Math.random() * 900)}`;
  sessionStorage.setItem(NAME_KEY, madeUp);
  return madeUp;
}

export function savePlayerName(name: string): void {
  localStorage.setItem(NAME_KEY, name.trim());
}

export function makeClient(create = createClient): Client {
  const name = playerName();
  // By default a tab is one player, and stays that player across reloads.
  if (!inPlayground) return create(location.origin, { name });
  let token: Promise<string> | undefined;
  return create(location.origin, { name, identity: "client", token: () => (token ??= frameToken()) });
}

/** Frames share their tab's storage, so each keeps a player of its own on its <iframe> element. */
async function frameToken(): Promise<string> {
  const { dataset } = window.frameElement as HTMLElement;
  return (dataset.token ??= await createClient(location.origin, { identity: "client" }).token());
}
