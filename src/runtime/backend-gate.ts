// Runs the author's backend around a match: its `create` and `join` hooks, and its handlers for calls.
import type { FieldType } from "../core/codec/field-type.ts";
import { EdgetickError, fail, messageOf } from "../core/errors.ts";
import type { ErasedHooks } from "../core/game/backend.ts";
import type { Rules } from "../core/game/rules.ts";
import type { Pass } from "../core/protocol/messages.ts";
import { checkedPayload, fromRow, isRecord, kindOf } from "../core/schema/backend-values.ts";
import { InvalidValue, type Plain, naming, overlay, unpack } from "../core/schema/pack.ts";
import { MAX_REASON_LENGTH } from "../core/simulation/ranks.ts";
import type { Authority } from "../match/authority.ts";
import { type EventOrigin, detailOf, sourceOf } from "../match/events/event-outbox.ts";
import type { MatchErrorEvent } from "../match/events/match-event.ts";
import { packOptions } from "../match/persistence/opening.ts";
import type { AdmissionRoute, BackendCall, CallOutcome, Entrant, MatchInit } from "../match/ports.ts";
import { Unvetted } from "../match/room/admission.ts";
import { decodeData } from "../match/room/entrant-data.ts";
import type { Condition } from "./match-runner.ts";
import type { Clock } from "./ports.ts";

/** A player is waiting. A join that makes a match runs two hooks, and must end within the client's patience. */
const HOOK_TIMEOUT_MS = 10_000;

type MatchFacts = EventOrigin & Pick<MatchInit, "options">;

/** One run of a hook, and whom it is about. */
interface HookRun {
  readonly hook: "create" | "join";
  readonly match: MatchFacts;
  readonly player: string | null;
  readonly name?: string;
}

/** A match that may leave memory or restart between two requests. */
export interface MatchAccess {
  /** Runs the request at once, and answers when what it changed is stored. */
  request<Value>(request: (authority: Authority, nowMs: number) => Value): Promise<Value>;
  /** Resolves once the condition holds, or the match has restarted. */
  when(condition: Condition): Promise<void>;
}

export interface GatePorts {
  readonly env: unknown;
  readonly clock: Clock;
  log(line: string): void;
  /** Hears that a hook failed. `name` is its player's, or empty. */
  hookFailed?(event: MatchErrorEvent, name: string): void;
}

/** A refusal of one entrant, which says nothing of the others who came with them. With null, it is of them all. */
export class EntrantRefused extends EdgetickError {
  readonly player: string | null;

  constructor(player: string | null, { code, message }: EdgetickError) {
    super(code, message);
    this.player = player;
  }
}

/** The given fields over the type's defaults. */
function completed(type: FieldType, given: unknown, path: string): Plain {
  if (kindOf(given) === "Promise") fail("bad_value", `${path} is a promise. Await it.`);
  const defaults = unpack(type, type.initial) as Plain;
  const whole = naming(path, "bad_value", () => overlay(type, defaults, fromRow(type, given)));
  return checkedPayload(type, whole, path);
}

/** What a player is told of a result that does not fit. The value may be a secret, so only the log has it. */
function unfitMessage(hook: string, part: string, error: unknown): string {
  const { cause } = error as Error;
  // Only the first name is sure to be the game's own: a later one may be the key of a map.
  const field = part === "profile" && cause instanceof InvalidValue ? /^\.[^.[]+/.exec(cause.path) : null;
  const what = field ? `a profile${field[0]}` : "a result";
  return `The backend's ${hook}() returned ${what} that does not fit the game. The server's log says why.`;
}

/** Reads what a hook returned. Null stands for nothing, since that is what a database gives for no row or no value. */
function decisionOf(returned: unknown, part: string): { readonly refuse: string | null; readonly given: unknown } {
  const wrong = (what: string): never =>
    fail("bad_value", `It must return { ${part} }, { refuse: "why" } or nothing, but it returned ${what}.`);
  const decision = returned ?? {};
  if (!isRecord(decision)) return wrong(`a value of the type ${kindOf(decision)}`);
  const { refuse = null, [part]: given = null, ...others } = decision;
  const [other] = Object.keys(others);
  if (other !== undefined) return wrong(`an object with "${other}"`);
  if (refuse !== null && typeof refuse !== "string") return wrong(`a refuse of the type ${kindOf(refuse)}`);
  return { refuse, given };
}

export class BackendGate {
  readonly #rules: Rules;
  readonly #hooks: ErasedHooks | undefined;
  readonly #ports: GatePorts;

  /** With no `hooks`, everyone may enter, calls go nowhere, and their answers are null. */
  constructor(rules: Rules, hooks: ErasedHooks | undefined, ports: GatePorts) {
    this.#rules = rules;
    this.#hooks = hooks;
    this.#ports = ports;
  }

  /** Gives the secret for a match that is about to be made. Throws `"refused"`, `"busy"` or `"bad_options"`. */
  async create(match: MatchFacts, player: string | null): Promise<Plain | undefined> {
    const create = this.#hooks?.create;
    if (!create) return undefined;
    const given = { options: this.#optionsOf(match), player, code: match.code };
    return this.#decide({ hook: "create", match, player }, "secret", this.#rules.secret.type, async () =>
      create(given, this.#contextOf(match)),
    );
  }

  /** Gives each entrant a profile. `access` is null for a match that is yet to be made. Throws `EntrantRefused`. */
  async vet(entrants: readonly Entrant[], match: MatchFacts, access: MatchAccess | null): Promise<Entrant[]> {
    const options = this.#optionsOf(match);
    const vetOne = async ({ data, ...entrant }: Entrant): Promise<Entrant> => {
      const { player, name } = entrant;
      const join = this.#hooks?.join;
      if (!join) return { ...entrant, profile: {} };
      const work = async (isLate: () => boolean): Promise<unknown> => {
        // The hook should read what this player's last visit wrote.
        const isReady: Condition = (authority) => isLate() || authority.hasDeliveredFor(player);
        while (access && !(await access.request(isReady))) await access.when(isReady);
        return (
          isLate() || join({ player, name, code: match.code, options, data: decodeData(data) }, this.#contextOf(match))
        );
      };
      try {
        return {
          ...entrant,
          profile:
            (await this.#decide(
              { hook: "join", match, player, name },
              "profile",
              this.#rules.backendLayout.profile,
              work,
            )) ?? {},
        };
      } catch (error) {
        throw new EntrantRefused(player, error as EdgetickError);
      }
    };
    return Promise.all(entrants.map(vetOne));
  }

  /** As `Authority.admit`. The backend is asked only about newcomers, and only if the match has room for them. */
  async admit(access: MatchAccess, entrants: readonly Entrant[], route: AdmissionRoute): Promise<Omit<Pass, "code">[]> {
    const vets = this.#hooks?.join !== undefined;
    let match!: MatchFacts;
    try {
      return await access.request((authority, nowMs) => {
        match = authority.init;
        return authority.admit(entrants, nowMs, { ...route, vets });
      });
    } catch (error) {
      if (!(error instanceof Unvetted)) throw error;
      const vetted = await this.vet(
        entrants.filter(({ player }) => error.players.includes(player)),
        match,
        access,
      );
      return this.admit(
        access,
        entrants.map((one) => vetted.find(({ player }) => player === one.player) ?? one),
        route,
      );
    }
  }

  /** One attempt. It never rejects, and the match decides when it has taken too long. */
  async call({ name, payload, id, player, matchId, code }: BackendCall): Promise<CallOutcome> {
    if (!this.#hooks && this.#rules.backendLayout.calls.some((call) => call.name === name)) return { value: null };
    try {
      const { calls = {} } = this.#hooks ?? {};
      if (!Object.hasOwn(calls, name))
        throw new Error("A deploy has removed its handler. Put it back until this is delivered.");
      return { value: await calls[name]!(payload, { id, player, matchId, code, env: this.#ports.env }) };
    } catch (error) {
      return { error };
    }
  }

  #optionsOf({ options }: MatchFacts): unknown {
    return unpack(this.#rules.game.layout.options, packOptions(this.#rules, options));
  }

  #contextOf({ id }: MatchFacts): object {
    return { env: this.#ports.env, matchId: id };
  }

  /** Runs a hook, and gives the `part` of what it returned. A hook's own error may hold secrets, so no player gets it. */
  async #decide(
    run: HookRun,
    part: string,
    type: FieldType,
    work: (isLate: () => boolean) => Promise<unknown>,
  ): Promise<Plain | undefined> {
    const { clock } = this.#ports;
    let isLate = false;
    let cancelTimeout!: () => void;
    const timeout = new Promise((_, reject) => {
      cancelTimeout = clock.setTimer(() => {
        isLate = true;
        reject(
          new Error(
            `It did not return within ${HOOK_TIMEOUT_MS} ms, or this player's earlier calls were not delivered.`,
          ),
        );
      }, clock.now() + HOOK_TIMEOUT_MS);
    });
    let refusal: string;
    let hasReturned = false;
    try {
      const returned = await Promise.race([work(() => isLate), timeout]);
      hasReturned = true;
      const { refuse, given } = decisionOf(returned, part);
      if (refuse === null) return given === null ? undefined : completed(type, given, part);
      refusal = refuse;
    } catch (error) {
      this.#report(run, error);
      if (hasReturned) fail("busy", unfitMessage(run.hook, part, error));
      fail("busy", "The game's backend did not answer. Try again shortly.");
    } finally {
      cancelTimeout();
    }
    return fail("refused", refusal.slice(0, MAX_REASON_LENGTH));
  }

  #report({ hook, match, player, name = "" }: HookRun, error: unknown): void {
    const game = this.#rules.game.name;
    const [message, stack] = [messageOf(error), error instanceof Error ? (error.stack ?? "") : ""];
    this.#ports.log(`${game}: the backend's ${hook}() failed, so a player was turned away.\n${stack || message}`);
    const detail = detailOf({ call: `${hook}()`, player, message, stack });
    this.#ports.hookFailed?.({ ...detail, ...sourceOf(game, match), tick: 0, atMs: this.#ports.clock.now() }, name);
  }
}

/** Resolves once the rules have had the signal, and that tick is stored. Throws `"bad_value"`, `"ended"` or `"busy"`. */
export async function sendSignal(access: MatchAccess, id: string, name: string, payload: unknown): Promise<void> {
  while (!(await access.request((authority, nowMs) => authority.signal(id, name, payload, nowMs))))
    await access.when((authority) => !authority.isSignalPending(id));
}
