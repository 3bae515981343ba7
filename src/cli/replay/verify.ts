import { verifyReplay } from "../../core/replay/verify.ts";
import { EXIT } from "../exit-codes.ts";
import { importRules } from "../import-rules.ts";
import { printJson, printable } from "../output.ts";
import { readReplay } from "./file.ts";

export async function verify(file: string, modules: readonly string[], json = false): Promise<number> {
  const bytes = readReplay(file);
  const rules = await Promise.all(modules.map(importRules));
  const verdict = verifyReplay(rules.flat(), bytes);
  if (json) printJson(verdict);
  else if (!verdict.ok) console.log(printable(verdict.message));
  else {
    console.log(`OK: all ${verdict.ticks} ${verdict.gaps ? "recorded " : ""}ticks agree.`);
    for (const { fromTick, toTick } of verdict.gaps ?? [])
      console.log(`Ticks ${fromTick + 1} to ${toTick} were not checked: the match outgrew its replay.`);
    if (verdict.error) console.log(`The match ended on a rule's throw, as recorded: ${printable(verdict.error)}`);
  }
  return verdict.ok ? EXIT.ok.code : EXIT.failed.code;
}
