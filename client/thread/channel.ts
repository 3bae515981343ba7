// Calls between a page and its Web Worker, in both directions.
import { EdgetickError, messageOf } from "../../src/core/errors.ts";
import { isCollection } from "../../src/core/schema/pack.ts";

/** A `Worker`, a worker's `self`, or one end of a `MessageChannel`. */
export interface ThreadPort {
  postMessage(message: unknown): void;
  addEventListener(type: "message" | "error", listener: (event: Event) => void): void;
  start?(): void;
}

/** An error as it is posted. A structured clone would lose its class and its code. */
export type SerializedError = readonly [code: string | null, message: string];

export function serializeError(error: unknown): SerializedError {
  return [error instanceof EdgetickError ? error.code : null, messageOf(error)];
}

export function deserializeError([code, message]: SerializedError): Error {
  return code === null ? new Error(message) : new EdgetickError(code, message);
}

/**
 * A deep copy that can be posted.
 * An author's value may be a proxy, such as a framework's reactive state, which cannot.
 */
export function plainCopy<Value>(value: Value): Value {
  if (Array.isArray(value)) return Array.from(value, plainCopy) as Value;
  if (!value || typeof value !== "object" || ArrayBuffer.isView(value) || isCollection(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, plainCopy(part)])) as Value;
}

/** A call with id 0 wants no answer. */
type Message =
  | { readonly id: number; readonly method: string; readonly args: unknown[] }
  | { readonly id: number; readonly value?: unknown; readonly error?: SerializedError };

type Methods<Side> = { [Name in keyof Side]: (...args: never[]) => unknown };

export interface Channel<Far extends Methods<Far>> {
  /** Calls a method on the other thread, and wants no answer. */
  notify<Name extends keyof Far>(method: Name, ...args: Parameters<Far[Name]>): void;
  call<Name extends keyof Far>(method: Name, ...args: Parameters<Far[Name]>): Promise<Awaited<ReturnType<Far[Name]>>>;
  /** Rejects every call that waits, and every later one. */
  fail(error: Error): void;
}

export function openChannel<Far extends Methods<Far>>(port: ThreadPort, near: object): Channel<Far> {
  const waiting = new Map<number, [resolve: (value: never) => void, reject: (error: Error) => void]>();
  let lastId = 0;
  let failure: Error | undefined;
  // Every message is under one key, so that the author's own messages can share the port.
  const post = (edgetick: Message): void => port.postMessage({ edgetick });

  port.addEventListener("message", (event) => {
    const message = (event as MessageEvent<{ edgetick?: Message } | null>).data?.edgetick;
    if (!message) return;
    const { id } = message;
    if ("method" in message) {
      const run = (): unknown =>
        (near as Record<string, (...args: unknown[]) => unknown>)[message.method]!(...message.args);
      if (id === 0) return void run();
      return void new Promise((resolve) => resolve(run())).then(
        (value) => post({ id, value }),
        (error: unknown) => post({ id, error: serializeError(error) }),
      );
    }
    const [resolve, reject] = waiting.get(id) ?? [];
    waiting.delete(id);
    if (message.error) reject?.(deserializeError(message.error));
    else resolve?.(message.value as never);
  });
  port.start?.();

  return {
    notify: (method, ...args) => post({ id: 0, method: method as string, args }),
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        post({ id: ++lastId, method: method as string, args });
        waiting.set(lastId, [resolve, reject]);
      }),
    fail(error) {
      failure = error;
      for (const [, reject] of waiting.values()) reject(error);
      waiting.clear();
    },
  };
}
