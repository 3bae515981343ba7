// Carries a chosen file to the next page. It may be too large for sessionStorage, so it waits in IndexedDB.
const STORE = "files";
const KEY = "replay";

function settled<Value>(request: IDBRequest<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openStore(): Promise<IDBObjectStore> {
  const opening = indexedDB.open("edgetick-examples");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  return (await settled(opening)).transaction(STORE, "readwrite").objectStore(STORE);
}

/** Keeps one file, in place of the last. */
export async function handOver(bytes: Uint8Array): Promise<void> {
  const store = await openStore();
  store.put(bytes, KEY);
  await new Promise((resolve, reject) => {
    store.transaction.oncomplete = resolve;
    store.transaction.onabort = () => reject(store.transaction.error);
  });
}

export async function handedOver(): Promise<Uint8Array> {
  const bytes: Uint8Array | undefined = await settled((await openStore()).get(KEY));
  if (!bytes) throw new Error("This browser no longer has that file. Choose it again.");
  return bytes;
}
