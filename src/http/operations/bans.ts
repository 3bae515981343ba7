// `server.ban` and `server.unban`.
import { fail } from "../../core/errors.ts";
import { refuseUnknownSettings } from "../../core/game/unknown-settings.ts";
import { DEFAULT_BAN_REASON } from "../../matchmaking/registry/bans.ts";
import { indexOfPlayer } from "../../matchmaking/registry/queries.ts";
import type { HttpPorts } from "../ports.ts";
import { checkPlayerId, checkReason } from "./match-handle.ts";

/** In 2001. A smaller `untilMs` is a duration, or a time in seconds, and would ban nobody. */
export const MIN_UNTIL_MS = 1e12;

export interface BanOptions {
  /** The player is shown it. */
  readonly reason?: string | undefined;
  /** When the ban ends, in milliseconds since 1970. Without it, the ban lasts until `unban`. */
  readonly untilMs?: number | null | undefined;
}

export async function ban({ services }: HttpPorts, player: string, options: BanOptions): Promise<void> {
  if (typeof options !== "object" || options === null)
    fail("bad_value", "server.ban: the second argument must be an object, such as { reason }.");
  refuseUnknownSettings("bad_value", options, ["reason", "untilMs"], (key) => `server.ban has no "${key}"`);
  const reason = checkReason(options.reason ?? "") || DEFAULT_BAN_REASON;
  const untilMs = options.untilMs ?? Infinity;
  if (typeof untilMs !== "number" || !(untilMs >= MIN_UNTIL_MS))
    fail("bad_value", "server.ban: untilMs must be in milliseconds since 1970, such as Date.now() + 3_600_000.");
  const call = indexOfPlayer(services, checkPlayerId(player));
  await call((index) => index.ban(player, reason, untilMs < Infinity ? untilMs : null));
}

export async function unban({ services }: HttpPorts, player: string): Promise<void> {
  await indexOfPlayer(services, checkPlayerId(player))((index) => index.unban(player));
}
