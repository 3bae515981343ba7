import { fail } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import type { Environment, Services } from "../connection/ports.ts";
import { keyOfMatch, sessions } from "../session/internals.ts";
import { Session } from "../session/session.ts";
import { createMatchFacade } from "./match-facade.ts";
import type { Match } from "./match.ts";

/** The game of a definition, which is either a game or its rules. */
export function gameOf(definition: Definition): Game {
  const game = (definition as Rules | undefined)?.game ?? (definition as Game | undefined);
  return game?.layout ? game : fail("bad_definition", "Expected the result of defineGame or defineRules.");
}

/** Connects to a match with a pass, and resolves at its first snapshot. */
export function openMatch(
  definition: Game | Rules,
  pass: Pass,
  environment: Environment,
  services: Services,
): Promise<Match> {
  return new Promise((resolve, reject) => {
    const session = new Session(gameOf(definition), "game" in definition ? definition : undefined, pass, environment);
    const stop = session.listeners.add("status", () => {
      stop();
      if (session.status === "closed") return reject(session.error);
      const match = createMatchFacade(session, services);
      sessions.set(keyOfMatch(match), session);
      resolve(match);
    });
    session.poll();
  });
}
