// The author's handle on one match, for their own routes, cron triggers and queue consumers.
import { fail } from "../../core/errors.ts";
import type { Definition, Options, Part, PlainWorld, SignalName, Team } from "../../core/game/definition.ts";
import { refuseUnknownSettings } from "../../core/game/unknown-settings.ts";
import type { PayloadArgument } from "../../core/schema/fields.ts";
import { MAX_REASON_LENGTH } from "../../core/simulation/ranks.ts";
import type { Inspection } from "../../match/inspection.ts";
import { checkCode } from "../../matchmaking/codes.ts";
import { type RpcResult, valueOf } from "../../matchmaking/rpc.ts";
import type { Remote } from "../../matchmaking/services.ts";
import { MAX_ID_LENGTH } from "../identity.ts";
import type { HttpMatchService, HttpPorts } from "../ports.ts";

/** Each method rejects with `"not_found"` if there is no such match. Each change is stored before its promise resolves. */
export interface MatchHandle<G extends Definition = Definition> {
  inspect(): Promise<Inspection<PlainWorld<G>, Options<G>, Team<G>>>;
  /** Runs the rule of that name under `signals`, once. */
  signal<Name extends SignalName<G>>(name: Name, ...rest: PayloadArgument<Part<G, "signals">[Name]>): Promise<void>;
  /** Removes a player or a spectator by their id. They are shown the reason, and cannot come back to this match. */
  kick(player: string, reason?: string): Promise<void>;
  /** Ends the match as `"abandoned"`, so nobody is ranked. `finish` still runs. */
  end(ending?: { readonly reason?: string }): Promise<void>;
  /** The replay so far, whatever the rules' policy says. */
  replay(): Promise<Uint8Array<ArrayBuffer>>;
}

export function checkPlayerId(player: unknown): string {
  if (typeof player === "string" && player !== "" && player.length <= MAX_ID_LENGTH) return player;
  const given = typeof player === "string" ? `${player.length} characters` : `a value of type ${typeof player}`;
  return fail(
    "bad_value",
    `A player is named by their id, a string of 1 to ${MAX_ID_LENGTH} characters, not ${given}.`,
  );
}

export function checkReason(reason: unknown): string {
  return typeof reason === "string"
    ? reason.slice(0, MAX_REASON_LENGTH)
    : fail("bad_value", "A reason must be a string.");
}

function reasonOfEnding(ending: unknown): string {
  if (typeof ending !== "object" || ending === null)
    fail("bad_value", "match.end: its argument must be an object, such as { reason }.");
  refuseUnknownSettings("bad_value", ending, ["reason"], (key) => `match.end has no "${key}"`);
  return checkReason((ending as { reason?: unknown }).reason ?? "An operator ended this match.");
}

export function matchHandle({ services }: HttpPorts, game: string, typedCode: string): MatchHandle {
  async function ask<Value>(call: (match: Remote<HttpMatchService>) => Promise<RpcResult<Value>>): Promise<Value> {
    return valueOf(await services.matchAt(game, checkCode(typedCode))(call));
  }

  return {
    inspect: () => ask((match) => match.inspect()) as ReturnType<MatchHandle["inspect"]>,
    signal(name, payload = {}) {
      const id = crypto.randomUUID();
      return ask((match) => match.signal(id, name, payload));
    },
    kick: (player, reason = "You were removed from this match.") =>
      ask((match) => match.kick(checkPlayerId(player), checkReason(reason))),
    end: (ending = {}) => ask((match) => match.end(reasonOfEnding(ending))),
    replay: async () =>
      new Uint8Array(await new Response(await ask((match) => match.replayForOperator())).arrayBuffer()),
  };
}
