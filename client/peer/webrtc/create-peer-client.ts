import { fail } from "../../../src/core/errors.ts";
import type { Definition } from "../../../src/core/game/definition.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import type { Client, ClientOptions } from "../../api/client.ts";
import { type MatchOpener, clientWithStores, matchPath } from "../../api/create-client.ts";
import { gameOf } from "../../api/open-match.ts";
import { storeOf } from "../../connection/storage.ts";
import { openPeerMatch } from "../open-peer-match.ts";
import { BrowserPage } from "./browser-page.ts";

const openInPage: MatchOpener = (definition, pass, environment, services, call) => {
  const rules = definition as Rules;
  const page = new BrowserPage(async () => {
    const answer = await call<{ iceServers: IceServer[] }>("POST", rules, matchPath(pass.code, "ice-servers"));
    return answer.iceServers;
  });
  return openPeerMatch(rules, pass, environment, services, page);
};

/** Refuses a game without its rules, before a request could take a seat. */
function rulesOf<G extends Definition>(definition: G): G {
  const game: Definition = gameOf(definition);
  if (game !== definition) return definition;
  return fail(
    "bad_definition",
    `createPeerClient needs the rules of "${gameOf(game).name}", since this page may run them. Pass the result of defineRules, not of defineGame.`,
  );
}

/**
 * As `createClient`, for a game whose rules have the `topology` `"player"` or `"mesh"`. Its matches link to the other
 * pages over WebRTC, and play on the edge when they cannot. Each way into a match takes the rules, not the game.
 *
 * @example
 * const match = await createPeerClient(location.origin, { name: "Ada" }).quickPlay(rules);
 */
export function createPeerClient(url: string | URL, settings: ClientOptions = {}): Client {
  const client = clientWithStores(url, settings, storeOf, openInPage);
  return {
    ...client,
    quickPlay: async (rules, options) => client.quickPlay(rulesOf(rules), options),
    create: async (rules, options) => client.create(rulesOf(rules), options),
    join: async (rules, code, options) => client.join(rulesOf(rules), code, options),
    watch: async (rules, code, options) => client.watch(rulesOf(rules), code, options),
    queue: async (rules, options) => client.queue(rulesOf(rules), options),
  };
}
