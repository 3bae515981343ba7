import { EdgetickError, fail } from "../../src/core/errors.ts";

/** Much longer than the server ever holds a request, so that only a dead connection times out. */
const REQUEST_TIMEOUT_MS = 30_000;

/**
 * Resolves to the answer's JSON, or to its bytes if it is a file.
 * Rejects with the server's error, or "unreachable".
 */
export async function request<Answer>(
  method: string,
  url: string,
  token?: string | null,
  body?: object,
): Promise<Answer> {
  if (/[^ -~]/.test(token ?? "")) fail("unauthorized", "A token must be printable ASCII.");
  let error: { code: string; message: string } | undefined;
  let cause: unknown;
  try {
    const response = await fetch(url, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
      },
      body: body ? JSON.stringify(body) : null,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const isFile = response.headers.get("content-type") === "application/octet-stream";
    const answer: unknown = isFile ? new Uint8Array(await response.arrayBuffer()) : await response.json();
    if (response.ok) return answer as Answer;
    ({ error } = answer as { error?: typeof error });
  } catch (thrown) {
    cause = thrown;
  }
  throw error?.code
    ? new EdgetickError(error.code, error.message)
    : new EdgetickError(
        "unreachable",
        `No edgetick server answered at ${url}. Check the address, that the server is running, and its origins setting.`,
        { cause },
      );
}

export function queryOf(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value != null);
  return `?${new URLSearchParams(given.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)])).toString()}`;
}
