// The page's storage, which holds the guest token and the salts of sealed commands across a reload.
import type { Store } from "./ports.ts";

/** Null means that nothing is stored. */
export type StorageArea = "sessionStorage" | "localStorage" | null;

/** The storage that lasts as long as a client's `identity` setting asks. */
export function storageAreaOf(identity: string | undefined): StorageArea {
  return identity === "client" ? null : identity === "device" ? "localStorage" : "sessionStorage";
}

/** One item of a page's storage. Where there is no storage, or it throws, reads give null and writes do nothing. */
export function storeOf(area: StorageArea, key: string): Store {
  const use = <Value>(action: (storage: Storage) => Value): Value | null => {
    try {
      // Through `window`, since Node's own storage is shared by every client in the process.
      return area && action(window[area]);
    } catch {
      return null;
    }
  };
  return {
    get: () => use((storage) => storage.getItem(key)),
    set: (text) => use((storage) => (text ? storage.setItem(key, text) : storage.removeItem(key))),
  };
}
