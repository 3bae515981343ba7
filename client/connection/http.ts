import { EdgetickError, fail } from "../../src/core/errors.ts";
import { REQUEST_SILENCE_MS } from "./limits.ts";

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
  // Outside the try, so that a value which is not JSON is not taken for a network failure.
  const json = body ? JSON.stringify(body) : null;
  let error: { code: string; message: string } | undefined;
  let cause: unknown;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const controller = new AbortController();
  const waitAgain = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => controller.abort(), REQUEST_SILENCE_MS);
  };
  try {
    waitAgain();
    const response = await fetch(url, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
      },
      body: json,
      signal: controller.signal,
    });
    const isFile = response.headers.get("content-type") === "application/octet-stream";
    const parts: Uint8Array<ArrayBuffer>[] = [];
    for (let reader = isFile && response.body!.getReader(), part; reader && (part = (await reader.read()).value);) {
      parts.push(part);
      waitAgain();
    }
    const answer: unknown = isFile ? new Uint8Array(await new Blob(parts).arrayBuffer()) : await response.json();
    if (response.ok) return answer as Answer;
    ({ error } = answer as { error?: typeof error });
  } catch (thrown) {
    cause = thrown;
  } finally {
    clearTimeout(timer);
  }
  throw error?.code
    ? new EdgetickError(error.code, error.message)
    : new EdgetickError(
        "unreachable",
        `No edgetick server answered at ${url}. Is the server running, and this origin in its origins setting?`,
        { cause },
      );
}

export function queryOf(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value != null);
  return `?${new URLSearchParams(given.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)])).toString()}`;
}
