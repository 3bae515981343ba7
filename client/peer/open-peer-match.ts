import { sameData } from "../../src/core/formats/definition.ts";
import { type Rules, isCarriable } from "../../src/core/game/rules.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import type { Match } from "../api/match.ts";
import { openMatch } from "../api/open-match.ts";
import type { Environment, Services } from "../connection/ports.ts";
import { directPlays } from "../session/direct-play.ts";
import type { LinkFactory } from "../session/session.ts";
import { directPlayOf } from "./direct-play.ts";
import type { Page } from "./page.ts";
import { RoutedLink } from "./routed-link.ts";

/** As `openMatch`, for a page that can run the rules and link to other pages. */
export function openPeerMatch(
  rules: Rules,
  pass: Pass,
  environment: Environment,
  services: Services,
  page: Page,
): Promise<Match> {
  if (!isCarriable(rules)) return openMatch(rules, pass, environment, services);
  const createLink: LinkFactory = (listener, session) => {
    const link = new RoutedLink(rules, environment, page, listener, {
      moved(topology) {
        if (sameData(topology, session.topology ?? { kind: "edge" })) return;
        session.topology = topology;
        if (session.status !== "connecting") session.listeners.emit("topology", topology);
      },
      wake: () => session.wake(),
    });
    directPlays.set(session, directPlayOf(link.node));
    return link;
  };
  return openMatch(rules, pass, Object.assign(environment, { createLink }), services);
}
