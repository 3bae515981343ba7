import { type BitReader, malformed } from "../../../src/core/codec/bits.ts";
import { checkRecords, checkState } from "../../../src/core/formats/check-replay.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import { decodeTurn } from "../../../src/core/protocol/lockstep/turn-codec.ts";
import { checkOptions, checkRecordValues, checkStateValues, fits } from "../../../src/core/replay/check-values.ts";
import type { TickRecord } from "../../../src/core/simulation/state.ts";
import type { BatchReader } from "./batch.ts";
import { readCheckedMessage } from "./check-message.ts";
import { readWholeMessages } from "./whole-messages.ts";

function checkAll(rules: Rules, records: readonly TickRecord[]): void {
  checkRecords(records.map((record) => [record, 0]));
  for (const record of records) checkRecordValues(rules, record);
}

/** A turn has no schema, and the session runs its own simulation on it. So it is checked as a replay is. */
function checkTurn(rules: Rules, body: BitReader): void {
  const { tables, events } = rules.game.layout;
  const turn = decodeTurn(tables, body);
  if (Array.isArray(turn)) return checkAll(rules, turn);
  checkOptions(rules, turn.constants);
  checkStateValues(rules, checkState(turn.state));
  if (turn.evidence) {
    checkStateValues(rules, checkState(turn.evidence.state));
    checkAll(rules, turn.evidence.records);
  }
  if (!turn.skipped.every(({ kind, value }) => fits(events[kind]?.type, value))) malformed("An event is malformed.");
}

/** Reads a lockstep authority's batches, which hold its messages whole. */
export function createRecordReader(rules: Rules): BatchReader {
  return {
    read(batch, received) {
      const messages = readWholeMessages(batch, received);
      messages.forEach((message, index) => {
        if (!message[0]) malformed("A message is empty, or is a piece.");
        const { body } = readCheckedMessage(rules.game.layout, message, received + index === 0);
        if (body) checkTurn(rules, body);
      });
      return messages;
    },
  };
}
