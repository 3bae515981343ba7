// Settles which ticks a mesh ran, from the logs of its players.
import { sameBytes } from "../../core/codec/bits.ts";

/** Encoded records. Every log that is compared begins at the same tick. */
export interface Log {
  readonly records: readonly Uint8Array[];
}

function longestOf<One extends Log>(logs: readonly One[]): One {
  return logs.reduce((longest, log) => (log.records.length > longest.records.length ? log : longest));
}

/** The logs that have a record at that index, in groups of those whose record is the same. */
function branchesAt<One extends Log>(logs: readonly One[], index: number): One[][] {
  const branches: One[][] = [];
  for (const log of logs) {
    const record = log.records[index];
    if (!record) continue;
    const branch = branches.find(([first]) => sameBytes(first!.records[index]!, record));
    if (branch) branch.push(log);
    else branches.push([log]);
  }
  return branches;
}

/**
 * Where logs differ it follows what most of them say, and then it takes the longest. A command is answered once two
 * players have run it, so it is in the chosen log even if one of theirs is missing.
 *
 * No player can be more than `windowTicks` ahead of another, so a log that far ahead of two others is passed over.
 */
export function chooseLog<One extends Log>(all: readonly One[], windowTicks: number): { log: One; differ: boolean } {
  const isCredible = (log: One): boolean =>
    all.length < 3 || all.some((other) => other !== log && log.records.length - other.records.length <= windowTicks);
  let logs = all.filter(isCredible);
  let differ = logs.length < all.length;
  for (let index = 0; logs.length > 1; index++) {
    const branches = branchesAt(logs, index);
    if (branches.length === 0) break;
    differ ||= branches.length > 1;
    const lengthOf = (branch: One[]): number => longestOf(branch).records.length;
    logs = branches.sort((a, b) => b.length - a.length || lengthOf(b) - lengthOf(a))[0]!;
  }
  return { log: longestOf(logs), differ };
}
