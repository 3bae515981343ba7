// A real match over the same line, on the edge and on a player.
import { type Path, openPage, setLoss } from "./path.ts";

const PLAY_MS = 20_000;
/** Time for the far page to adapt its interpolation delay to the loss. */
const SETTLE_MS = 5000;

/** Runs in the far page. It draws on each animation frame, and gives seat 0's position in each. */
const DRAW = `new Promise((resolve) => {
  const [startMs, frames] = [performance.now() + ${SETTLE_MS}, []];
  requestAnimationFrame(function draw(nowMs) {
    const { x } = match.view().players.of(0);
    if (nowMs >= startMs) frames.push(x);
    if (nowMs < startMs + ${PLAY_MS}) requestAnimationFrame(draw);
    else resolve(frames);
  });
})`;

/** How the far player sees the near one, who walks steadily. `pageUrl` is that of test/webrtc/match-page.ts. */
export async function watchWalker(
  path: Path,
  pageUrl: string,
  kind: "edge" | "player",
  percent: number,
): Promise<object> {
  // The far page is a phone, so that the near one becomes the authority.
  const [near, far] = await Promise.all([
    openPage(path.near, pageUrl),
    openPage(path.far, pageUrl, { hasTouch: true }),
  ]);
  const code = await near.evaluate<string>(`enter("create", "on-${kind}")`);
  await far.evaluate(`enter("join", "on-${kind}", "${code}")`);
  await far.waitForFunction(`match.status === "playing" && match.topology.kind === "${kind}"`);
  await far.evaluate("moves.length = 0");
  await setLoss(path, percent);
  const frames = await far.evaluate<number[]>(DRAW);
  const moves = await far.evaluate<number>("moves.length");
  const delayMs = await far.evaluate<number>("match.stats.interpolationDelayMs");
  await setLoss(path, 0);
  await Promise.all([near.close(), far.close()]);
  const frozen = frames.slice(1).filter((x, index) => x <= frames[index]!).length;
  return {
    Frames: frames.length,
    "In which the other player froze": `${((100 * frozen) / frames.length).toFixed(1)}%`,
    "Interpolation delay at the end (ms)": Math.round(delayMs),
    "Changes of authority": moves,
  };
}
