// What a match's client needs from the place where it runs: a page, a Worker, Node or the simulator.

export interface SocketListener {
  open(): void;
  message(data: Uint8Array | string): void;
  close(code: number, reason: string): void;
}

export interface Socket {
  send(data: Uint8Array | string): void;
  close(code?: number): void;
}

/** One stored item of text. */
export interface Store {
  get(): string | null;
  set(text: string): void;
}

export interface Environment {
  /** Takes a promise that resolves once the server has received a leave. The next join waits for it. */
  onClosing?(done: Promise<void>): void;
  /** Calls back when the page returns from a sleep or an outage, and returns the function that stops this. */
  onResume?(callback: () => void): () => void;
  /** Monotonic milliseconds. */
  now(): number;
  /** Calls back once, and returns the function that cancels it. */
  setTimer(callback: () => void, delayMs: number): () => void;
  /** Unguessable 32-bit integers, for back-off jitter and the salts of sealed commands. */
  entropy(): number;
  /** Opens a socket to the match. It never calls the listener before it returns. */
  connect(listener: SocketListener): Socket;
  /** Shows the author an error that one of their listeners threw, without stopping the netcode. */
  reportError(error: unknown): void;
  /**
   * Stores the salts of sealed commands that are not yet revealed, so that they outlive a page reload.
   * The released client reads it under this name, and the simulator gives both clients the same environment.
   */
  readonly kept?: Store;
}

/** The parts of a match's API that go over HTTP. */
export interface Services {
  rematch(): Promise<unknown>;
  replay(): Promise<Uint8Array<ArrayBuffer>>;
}
