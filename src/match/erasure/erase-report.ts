import type { StoredReport } from "../../core/formats/stored-room.ts";
import { FORGOTTEN_ID, FORGOTTEN_NAME, eraseInData, textEraser } from "./mentions.ts";

type Report = StoredReport & { readonly options?: unknown };

export function namesInReport({ players }: Report, player: string): string[] {
  return players.filter((one) => one.player === player).map(({ name }) => name);
}

/** Everyone whose id is in a report. */
export function idsInReport({ players, parties = [], noShows = [] }: Report): Set<string> {
  return new Set([...players.flatMap(({ player }) => player ?? []), ...parties.flat(), ...noShows]);
}

/** The report with a stand-in for the player, who keeps their place. `alias` defaults to one that the report does not have. */
export function eraseInReport<Given extends Report>(report: Given, player: string, alias?: string): Given {
  const { players, parties, noShows, reason, options } = report;
  const ids = idsInReport(report);
  for (let count = 1; alias === undefined; count++) if (!ids.has(FORGOTTEN_ID + count)) alias = FORGOTTEN_ID + count;
  const swap = (id: string): string => (id === player ? alias : id);
  const others = players.filter((one) => one.player !== player).map(({ name }) => name);
  const erase = textEraser(player, namesInReport(report, player), others);
  return {
    ...report,
    reason: erase(reason),
    players: players.map((one) => (one.player === player ? { ...one, player: alias, name: FORGOTTEN_NAME } : one)),
    ...(parties && { parties: parties.map((party) => party.map(swap)) }),
    ...(noShows && { noShows: noShows.map(swap) }),
    ...(options !== undefined && { options: eraseInData(options, erase) }),
  };
}
