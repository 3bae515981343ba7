// The page's storage, which holds the guest token and the salts of sealed commands across a reload.
import type { Store } from "./ports.ts";

/** The part of a page's storage that belongs to one guest. */
export interface StorageScope {
  /** Null means that nothing is stored. */
  readonly area: "sessionStorage" | "localStorage" | null;
  /** Ends each of this guest's keys. It is empty, or "#" and a number. */
  readonly suffix: string;
}

/** One item of a page's storage. Where there is no storage, or it throws, reads give null and writes do nothing. */
export function storeOf({ area, suffix }: StorageScope, key: string): Store {
  const use = <Value>(action: (storage: Storage) => Value): Value | null => {
    try {
      // Through `window`, since Node's own storage is shared by every client in the process.
      return area && action(window[area]);
    } catch {
      return null;
    }
  };
  return {
    get: () => use((storage) => storage.getItem(key + suffix)),
    set: (text) => use((storage) => (text ? storage.setItem(key + suffix, text) : storage.removeItem(key + suffix))),
  };
}
