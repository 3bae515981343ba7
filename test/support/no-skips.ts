import type { Reporter, TestModule } from "vitest/node";
import { isCi } from "./programs.ts";

/** Fails a CI run in which any test was skipped, whatever skipped it. */
export default class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    if (!isCi()) return;
    for (const test of modules.flatMap((module) => [...module.children.allTests("skipped")])) {
      console.error(`CI allows no skipped test: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  }
}
