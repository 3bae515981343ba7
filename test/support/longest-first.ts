import { BaseSequencer, type TestSpecification } from "vitest/node";

/** The slowest files and folders, slowest first. A fresh clone has no timings from which Vitest could learn this. */
const SLOWEST = ["package/", "match/endless", "examples/", "worker/", "webrtc/", "cli/", "admin/", "faults/"];

function rank({ moduleId }: TestSpecification): number {
  const place = SLOWEST.findIndex((start) => moduleId.includes(`/test/${start}`));
  return place < 0 ? SLOWEST.length : place;
}

/** Starts long files early, so that no core is idle while the last one ends. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    // A process is reused only by the next file of its own project, so each project's files stay together.
    const isIsolated = ({ project }: TestSpecification): number => Number(project.config.isolate);
    return files.toSorted((a, b) => isIsolated(a) - isIsolated(b) || rank(a) - rank(b));
  }
}
