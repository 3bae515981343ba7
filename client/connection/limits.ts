// Limits on what a client sends and waits for. This file imports nothing, which lets esbuild inline its constants.

/** How long nothing may arrive. It is much longer than the server ever holds a request, so only a dead connection times out. */
export const REQUEST_SILENCE_MS = 30_000;
/**
 * How long a page waits for the identity that its tab had before. After a reload, the old page's lock is released a
 * moment late. In a duplicated tab it is never released, so that tab's first request is this much later.
 */
export const RECLAIM_WAIT_MS = 1_000;
/** How long a tab waits to hear that an identity is taken, where there are no Web Locks. */
export const CLAIM_WAIT_MS = 250;
/** Keeps a run of large commands within the server's rate. */
export const COMMAND_BYTES_PER_MS = 100;
/**
 * After this many bytes a receipt is sent without waiting for the heartbeat, or the server's flow
 * control would pause.
 */
export const CONFIRM_AFTER_BYTES = 16_384;
/** A command's number and index take no more than this. */
export const COMMAND_OVERHEAD_BYTES = 8;
