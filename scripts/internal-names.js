/**
 * The property names that the build shortens, everywhere in dist/, because a page's minifier cannot know that it may.
 * A name belongs here only if nothing of that name is public, stored, sent as JSON, called over RPC, looked up by a
 * string, or part of a platform or a dependency. Names share a short one only if they never meet on one object.
 * test/package/short-names.test.ts checks what it can of that. Taking a name off the list is always safe.
 */
const LONG_NAMES = {
  e: `area ask children corrected criteria envelope environment facts gone hasUnsent isUp keyOf mover newest
    objects old parents piecesBytes quietMs receivedTick removals replica sentAtMs spec timeoutMs undo unsigned
    viewLag`,
  i: `audience bits cell earliestTick effects emitOrHold eventDriven handOut high netcode pings pingSoon
    predictedKeys predictor predicts releaseIfDue sealing steer takeDenied threw`,
  s: `absorb awaitedSinceMs cancelPending delayMs drain initial interpolator isShared pressesWaiting simulates slots
    takeBatch timeline wire`,
  n: "advance canPredict defer isActive listeners low pongs settle signed viewTick",
  r: "addInput confirm counted make noteSnapshot ownClock queuePress remainingBits stamp suffix tickOnScreen word",
  o: "divisor extraLeadTicks interrupt markStale placeOwnedBy reconcile rollBack tickMs",
  h: "capture commandsDueAtMs endsAtMs extrapolated isSmooth nextAdvanceAtMs opened predictAhead sendAgain",
  l: "align flush frames hasPressFrom omissible overdueAtMs rejectAll",
  D: "ponged",
  F: "runTicks",
  G: "births",
  I: "lateTicks",
  L: "onClosed",
  O: "onClosing",
  R: "shifted",
  V: "upAtMs",
  W: "createLink",
  _: "LockstepReplica",
  ce: "columns",
  he: "hasHiddenColumns",
  ee: "returned",
  en: "sourceAbove",
  er: "takeCheck",
  es: "sendsEveryTick",
  f: "isPaired",
  g: "layout",
  le: "extrapolationTicks",
  m: "access",
  ie: "isDrawn",
  ne: "onResume",
  ni: "kit",
  p: "inner",
  q: "serial",
  re: "ticksUntilDue",
  ri: "pressesDone",
  se: "older",
  u: "latest",
  v: "receipt",
};

/**
 * The short form of each name.
 * @type {Record<string, string>}
 */
export const SHORT_NAMES = Object.fromEntries(
  Object.entries(LONG_NAMES).flatMap(([short, names]) => names.split(/\s+/).map((name) => [name, short])),
);
