// A session trusts its server's notices. An authority is another player's page, so its notices are checked first.
import { malformed } from "../../../src/core/codec/bits.ts";
import { decodeMessage } from "../../../src/core/protocol/client-codec.ts";
import type { Notice } from "../../../src/core/protocol/messages.ts";
import type { Layout } from "../../../src/core/schema/layout.ts";

type Check = (value: unknown) => boolean;

const isText: Check = (value) => typeof value === "string";
const isFlag: Check = (value) => typeof value === "boolean";
const isNumber: Check = Number.isFinite;
const isCount: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function tupleOf(...checks: Check[]): Check {
  return (value) => Array.isArray(value) && checks.every((check, index) => check(value[index]));
}

function objectOf(checks: Record<string, Check>): Check {
  return (value) =>
    typeof value === "object" &&
    value !== null &&
    Object.entries(checks).every(([key, check]) => check((value as Record<string, unknown>)[key]));
}

const isRounds = listOf(
  objectOf({
    round: isCount,
    seats: listOf(isCount),
    commits: listOf(tupleOf(isCount, isText)),
    reveals: listOf(tupleOf(isCount, isText)),
  }),
);

const NOTICE_CHECKS: Record<keyof Notice, Check> = {
  welcome: objectOf({ id: isText, epoch: isCount, capabilities: optional(listOf(isText)) }),
  phase: (value) => value === "waiting" || value === "playing" || value === "ended",
  ticking: isFlag,
  time: isNumber,
  inputEvery: isCount,
  locked: isFlag,
  roster: listOf(objectOf({ seat: isCount, name: isText })),
  left: listOf(isCount),
  answered: isCount,
  refusals: listOf(tupleOf(isCount, isText, isText)),
  rounds: isRounds,
  finishedRounds: isRounds,
  result: objectOf({}),
};

/** Decodes a message's header, and throws if it has a shape that no runner sends. */
export function readCheckedMessage(
  layout: Layout,
  bytes: Uint8Array,
  isFirst: boolean,
): ReturnType<typeof decodeMessage> {
  const message = decodeMessage(layout, bytes);
  const { notice = {}, births = [] } = message.header;
  if (!objectOf({})(notice)) malformed("A notice is not an object.");
  for (const [key, check] of Object.entries(NOTICE_CHECKS))
    if (!optional(check)(notice[key as keyof Notice])) malformed(`A notice has a malformed "${key}".`);
  if (isFirst && !notice.welcome) malformed("The first message is not a welcome.");
  if (notice.welcome && !message.body) malformed("A welcome has no world.");
  if (births.some(({ table }) => table < 1 || table >= layout.tables.length)) malformed("A birth has no table.");
  return message;
}
