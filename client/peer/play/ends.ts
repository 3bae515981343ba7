// The two ends of a player's connection to an authority on another page. Each looks like a socket to its owner.

export interface PlayEnd {
  /** Takes what would go on a WebSocket. */
  send(data: Uint8Array | string): void;
  /** The other end's listener gets the code and the reason, after all that was sent. */
  close(code: number, reason: string): void;
}

export interface PlayListener {
  message(data: Uint8Array | string): void;
  /** The code is 1006 if the channel was lost or refused. */
  close(code: number, reason: string): void;
}
