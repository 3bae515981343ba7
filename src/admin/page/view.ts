// What each page of the console is given, and gives back.
import type { Setup } from "../answers.ts";
import { type Query, queryString } from "./api.ts";

export interface ViewContext {
  readonly setup: Setup;
  /** The query of the page's address. */
  readonly query: URLSearchParams;
  /** Loads the page's data again now. */
  refresh(this: void): void;
}

export interface View {
  readonly title: string;
  readonly element: HTMLElement;
  /** How often `load` runs while the tab is visible. Without it, it runs once. */
  readonly everyMs?: number | undefined;
  /** Fetches the data and shows it. No two run at once. */
  load(): Promise<void>;
}

export const addressOf = (page: string, query: Query = {}): string => `#/${page}${queryString(query)}`;
