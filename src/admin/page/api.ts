// Calls the operator's routes. The secret is kept for this tab alone, and is never a cookie that another page could ride on.
import { h } from "./dom.ts";

const SECRET_KEY = "edgetick console secret";
/** A browser reads a blob's address some time after the click. */
const KEEP_DOWNLOAD_MS = 60_000;

export type Query = Record<string, string | number | null | undefined>;

export class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const hasSecret = (): boolean => sessionStorage.getItem(SECRET_KEY) !== null;

export function keepSecret(secret: string | null): void {
  if (secret === null) sessionStorage.removeItem(SECRET_KEY);
  else sessionStorage.setItem(SECRET_KEY, secret);
}

/** Empty values are left out. */
export function queryString(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "";
}

async function request(path: string, query: Query, body?: object): Promise<Response> {
  const secret = sessionStorage.getItem(SECRET_KEY);
  // The path is relative, since an author may mount the server under a prefix.
  const response = await fetch(`v1/admin/${path}${queryString(query)}`, {
    headers: {
      ...(secret && { Authorization: `Bearer ${secret}` }),
      ...(body && { "Content-Type": "application/json" }),
    },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => Promise.reject(new Refusal("offline", "The server cannot be reached.")));
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => ({}))) as { error?: { code: string; message: string } };
  throw new Refusal(error?.code ?? "internal", error?.message ?? `The server answered ${response.status}.`);
}

export async function get<Answer>(path: string, query: Query = {}): Promise<Answer> {
  return (await (await request(path, query)).json()) as Answer;
}

export async function post(path: string, body: object): Promise<void> {
  await request(path, {}, body);
}

export async function download(path: string, query: Query, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path, query)).blob());
  h("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
}

export const matchPath = (game: string, code: string): string =>
  `games/${encodeURIComponent(game)}/matches/${encodeURIComponent(code)}`;
