import type { Listing, MatchReport } from "../match/ports.ts";
import type { Registry, Services } from "../runtime/ports.ts";

/** The way from a match to its Lobby, the Ledger and the registry. A VirtualObject lets these call back at once. */
export type Neighbours = Required<Pick<Services, "publishListing" | "deliverReport" | "registry">>;

/** Stands in for the objects around a simulated match. It keeps what it is told, and can lose some of it. */
export class VirtualNeighbours implements Neighbours {
  /** Every attempt to deliver the result, and how many of the next ones fail. */
  readonly reports: MatchReport[] = [];
  failedReports = 0;
  /** What the Lobby last heard, and how many of the next updates are lost. */
  listing: Listing | null = null;
  lostListings = 0;
  /** It takes everything, and has banned nobody. */
  readonly registry: Registry = {
    list: (_update, onSettled) => onSettled(true),
    record: (_code, players, onSettled) => onSettled(players.map(() => null)),
    release() {},
  };

  publishListing(listing: Listing, _init: unknown, onLost: () => void): void {
    if (this.lostListings === 0) return void (this.listing = listing);
    this.lostListings--;
    onLost();
  }

  deliverReport(report: MatchReport, onDelivered: () => void): void {
    this.reports.push(report);
    if (this.failedReports > 0) this.failedReports--;
    else onDelivered();
  }
}
