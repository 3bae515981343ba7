/**
 * The bytes are inlined, because fetching them would need a top-level await. Vite builds no Web Worker that has one,
 * and a worker loses the messages that come while it waits.
 * @param {string} url
 */
export function compileDataUrl(url) {
  const text = atob(url.slice(url.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}
