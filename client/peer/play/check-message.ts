// A session trusts its server's notices. An authority is another player's page, so its notices are checked first.
import { malformed } from "../../../src/core/codec/bits.ts";
import type { Packed } from "../../../src/core/codec/field-type.ts";
import { isResult } from "../../../src/core/formats/check-replay.ts";
import * as is from "../../../src/core/formats/shapes.ts";
import { decodeMessage } from "../../../src/core/protocol/client-codec.ts";
import type { Notice } from "../../../src/core/protocol/messages.ts";
import { fits } from "../../../src/core/replay/check-values.ts";
import type { Layout } from "../../../src/core/schema/layout.ts";

const isRounds = is.listOf(
  is.objectOf({
    round: is.count,
    seats: is.listOf(is.count),
    commits: is.listOf(is.tupleOf(is.count, is.text)),
    reveals: is.listOf(is.tupleOf(is.count, is.text, is.anything)),
  }),
);

const NOTICE_CHECKS: Record<keyof Notice, is.Check> = {
  welcome: is.objectOf({ id: is.text, epoch: is.count, capabilities: is.part(is.listOf(is.text)) }),
  phase: (value) => value === "waiting" || value === "playing" || value === "ended",
  ticking: is.flag,
  time: Number.isFinite,
  inputEvery: is.count,
  locked: is.flag,
  roster: is.listOf(is.objectOf({ seat: is.count, name: is.text })),
  left: is.listOf(is.count),
  answered: is.count,
  refusals: is.listOf(is.tupleOf(is.count, is.text, is.text)),
  rounds: isRounds,
  finishedRounds: isRounds,
  result: isResult,
  inputs: is.objectOf({}),
};

/** Decodes a message's header, and throws if it has a shape that no runner sends. */
export function readCheckedMessage(
  layout: Layout,
  bytes: Uint8Array,
  isFirst: boolean,
): ReturnType<typeof decodeMessage> {
  const message = decodeMessage(layout, bytes);
  const { notice = {}, births = [] } = message.header;
  if (!notice || typeof notice !== "object") malformed("A notice is not an object.");
  for (const [key, check] of Object.entries(NOTICE_CHECKS))
    if (!is.part(check)(notice[key as keyof Notice])) malformed(`A notice has a malformed "${key}".`);
  const isInput = ([seat, values]: [string, Packed]): boolean =>
    /^\d{1,3}$/.test(seat) && (values === null || fits(layout.input, values));
  if (!Object.entries(notice.inputs ?? {}).every(isInput)) malformed('A notice has a malformed "inputs".');
  if (notice.welcome?.input !== undefined && !fits(layout.input, notice.welcome.input))
    malformed('A welcome has a malformed "input".');
  if (isFirst && !notice.welcome) malformed("The first message is not a welcome.");
  if (notice.welcome && !message.body) malformed("A welcome has no world.");
  if (births.some(({ table }) => table < 1 || table >= layout.tables.length)) malformed("A birth has no table.");
  return message;
}
