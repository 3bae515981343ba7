// Which guest a client is. A guest is a place in the page's storage, since the token that is stored there names it.
import { CLAIM_WAIT_MS, RECLAIM_WAIT_MS } from "./limits.ts";
import { type StorageScope, storeOf } from "./storage.ts";

const TAB: StorageScope = { area: "sessionStorage", suffix: "" };
/** The identity that this page holds at each server. All its clients share it, as they do with `"tab"`. */
const claims: Record<string, Promise<StorageScope>> = {};

/**
 * Stands in for a Web Lock on plain HTTP, which has none. Each tab says when it made its claim, and the earliest claim
 * wins. A frozen tab cannot answer, so it counts as closed.
 */
function holdByAsking(name: string, settle: (isHeld: boolean) => void): void {
  const channel = new BroadcastChannel(name);
  // The fraction breaks a tie.
  const claimedAtMs = Date.now() + Math.random();
  channel.onmessage = ({ data }: MessageEvent<number>) => {
    if (data > claimedAtMs) return channel.postMessage(claimedAtMs);
    channel.close();
    settle(false);
  };
  channel.postMessage(claimedAtMs);
  setTimeout(settle, CLAIM_WAIT_MS, true);
}

/** Takes a Web Lock for as long as the page lives. Resolves to false if another tab has it. */
function hold(name: string, options: LockOptions): Promise<boolean> {
  return new Promise((resolve, reject) => {
    if (!navigator.locks) return holdByAsking(name, resolve);
    navigator.locks
      .request(name, options, (lock) => (resolve(!!lock), lock && new Promise(() => {})))
      .catch((error: unknown) => (options.signal?.aborted ? resolve(false) : reject(error)));
  });
}

/**
 * Takes the lasting identity that this tab had before, or else the first that no open tab holds. So a browser has no
 * more identities than it has had tabs open at once. It rejects where locks or storage are blocked.
 */
async function claimLasting(key: string): Promise<StorageScope> {
  // A Web Worker or Node may have locks, but it has no storage, and must not hold an identity that it cannot use.
  window.localStorage.getItem(key);
  const previous = storeOf(TAB, `${key}#`);
  const patience = new AbortController();
  let number = previous.get();
  setTimeout(() => patience.abort(), RECLAIM_WAIT_MS);
  if (!number || !(await hold(key + number, { signal: patience.signal }))) {
    for (let next = 0; !(await hold(key + (number = String(next)), { ifAvailable: true }));) next++;
  }
  previous.set(number);
  // The first identity is the one that `"device"` uses, so a game that changes its setting keeps its players.
  return { area: "localStorage", suffix: number === "0" ? "" : `#${number}` };
}

/** Where the guest of a client with this `identity` setting is stored, at the server whose API is at `base`. */
export async function claimIdentity(identity: string | undefined, base: string): Promise<StorageScope> {
  if (identity === "auto") return (claims[base] ??= claimLasting(`edgetick:${base}`).catch(() => TAB));
  return { area: identity === "client" ? null : identity === "device" ? "localStorage" : TAB.area, suffix: "" };
}
