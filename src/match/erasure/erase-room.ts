// Takes a forgotten player out of a stored room.
import { sameData } from "../../core/formats/definition.ts";
import type { StoredAnswer, StoredBackend, StoredRoom } from "../../core/formats/stored-room.ts";
import type { Rules } from "../../core/game/rules.ts";
import type { Plain } from "../../core/schema/pack.ts";
import { eraseInReport } from "./erase-report.ts";
import { type Subject, eraseInResult } from "./erase-state.ts";
import { FORGOTTEN_NAME, eraseInData, eraseInFields } from "./mentions.ts";

/** Everyone in a room whose name it holds. */
export function peopleIn({ seats, departed, init, outbox }: StoredRoom): { player: string | null; name: string }[] {
  const named = (init.lineUp ?? []).flatMap(({ player, name }) => (name === undefined ? [] : [{ player, name }]));
  return [...seats, ...departed, ...named, ...(outbox?.report.players ?? [])];
}

/** Calls about the player are dropped, since a handler would store them again. The rules get null for any that they await. */
function eraseInBackend(backend: StoredBackend, { backendLayout }: Rules, { player, erase }: Subject): StoredBackend {
  const layoutOf = (name: string): (typeof backendLayout.calls)[number] | undefined =>
    backendLayout.calls.find((call) => call.name === name);
  const payloadOf = ({ name, payload }: Pick<StoredAnswer, "name" | "payload">): Plain =>
    eraseInFields(layoutOf(name)?.type, payload, erase);
  const awaited = backend.calls.filter((call) => call.player === player && call.answerByMs !== null);
  const answers = [...backend.answers, ...awaited].map((one): StoredAnswer => {
    const { name, seat } = one;
    if (one.player === player) return { name, payload: payloadOf(one), seat: null, player: null, answer: null };
    const answer = eraseInFields(layoutOf(name)?.answer, (one as StoredAnswer).answer, erase);
    return { name, payload: payloadOf(one), seat, player: one.player, answer };
  });
  return {
    ...backend,
    answers,
    calls: backend.calls
      .filter((call) => call.player !== player)
      .map((call) => ({ ...call, payload: payloadOf(call), sender: call.sender === player ? null : call.sender })),
    leavers: backend.leavers.map(([seat, id]) => [seat, id === player ? null : id]),
  };
}

/** Where the player's place still matters to others, as in a result or a party, a stand-in keeps it. */
export function eraseInRoom(room: StoredRoom, rules: Rules, subject: Subject): StoredRoom {
  const { player, alias, erase } = subject;
  const { undelivered, ...rest } = room;
  const { init, ended, outbox, backend, registry, recordBudgets, bannedPasses, noShows, screen } = room;
  const swap = (id: string): string => (id === player ? alias : id);
  const without = (ids: readonly string[]): string[] => ids.filter((id) => id !== player);
  const standIn = <One extends { readonly player: string | null }>(one: One): One =>
    one.player === player ? { ...one, player: alias, name: FORGOTTEN_NAME } : one;
  const { unrecorded } = registry ?? {};
  return {
    ...rest,
    init: {
      ...init,
      options: eraseInFields(rules.game.layout.options, init.options, erase),
      ...(init.parties && { parties: init.parties.map((party) => party.map(swap)) }),
      ...(init.heldFor && { heldFor: without(init.heldFor) }),
      ...(init.lineUp && { lineUp: init.lineUp.map(standIn) }),
    },
    seats: room.seats.map((seat) => ({
      ...standIn(seat),
      profile: seat.player === player ? undefined : eraseInFields(rules.backendLayout.profile, seat.profile, erase),
      refusals: seat.refusals.map(([number, code, reason]) => [number, code, erase(reason)]),
    })),
    spectators: room.spectators.filter((one) => one.player !== player),
    kicked: without(room.kicked),
    departed: room.departed.map(standIn),
    ended: ended && { ...ended, result: eraseInResult(ended.result, subject) },
    outbox: outbox && { ...outbox, report: eraseInReport(outbox.report, player, alias) },
    ...(noShows && { noShows: without(noShows) }),
    ...(screen !== undefined && { screen: swap(screen) }),
    ...(backend && { backend: eraseInBackend(backend, rules, subject) }),
    ...(unrecorded && {
      registry: { ...registry, unrecorded: { ...unrecorded, players: without(unrecorded.players) } },
    }),
    ...(bannedPasses && { bannedPasses: bannedPasses.map(([token, reason]) => [token, erase(reason)]) }),
    ...(recordBudgets && { recordBudgets: recordBudgets.filter(([, , debtor]) => debtor !== player) }),
    // These are packed under no stored type, so they go together if any names the player, or after the end has any text.
    ...(undelivered && sameData(undelivered, eraseInData(undelivered, ended ? () => "" : erase)) && { undelivered }),
  };
}
