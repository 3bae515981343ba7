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

export function makeClient(): Client {
  // A tab is one player. Frames share their tab's storage, so there each client is a player of its own.
  return createClient(location.origin, { name: playerName(), identity: inPlayground ? "client" : "tab" });
}
