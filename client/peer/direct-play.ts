import type { DirectPlay } from "../session/direct-play.ts";
import type { PeerNode } from "./peer-node.ts";
import { AuthorityRole } from "./roles/authority-role.ts";
import { StandbyRole } from "./roles/standby-role.ts";

/** The dev tools' hold on a page. It sends nothing that a page would not send without them. */
export function directPlayOf(node: PeerNode): DirectPlay {
  return {
    duty: () =>
      node.role instanceof AuthorityRole ? "authority" : node.role instanceof StandbyRole ? "standby" : null,
    term: () => node.route?.term ?? 0,
    tapLinks: (tap) => node.network.tapLinks(tap),
    endAuthority() {
      if (node.role instanceof AuthorityRole) node.resign();
      else if (node.route?.placement.kind === "player") node.reportLost();
    },
  };
}
