/**
 * Property names that the build shortens, everywhere in dist/, because a page's minifier cannot know that it may.
 * A name belongs here only if nothing of that name is public, stored, sent as JSON, called over RPC, looked up by a
 * string, or part of a platform or a dependency. test/package/short-names.test.ts checks what it can of that.
 * The commonest come first, and get the shortest names.
 */
export const INTERNAL_NAMES = `
  unsigned bits layout children initial high low columns timeline environment listeners newest frames replica predictor
  netcode viewLag access divisor old handOut gone parents facts predicts latest signed tickMs

  absorb addInput advance area ask audience awaitedSinceMs births cancelPending canPredict cell
  checkIdentity corrected counted createLink criteria delayMs effects emitOrHold envelope
  eventDriven extraLeadTicks extrapolated extrapolationTicks hasHiddenColumns hasPressFrom hasUnsent inner
  interpolator interrupt isActive isShared isSmooth isUp keyOf kit lateTicks LockstepReplica make markStale mover nextMs
  objects older omissible onClosed onClosing onResume opened overdueAtMs ownClock piecesBytes pings pingSoon
  placeOwnedBy ponged pongs predictedKeys pressesDone pressesWaiting queuePress quietMs receipt receivedTick reconcile
  rejectAll releaseIfDue remainingBits removals returned rollBack runTicks sealing sendAgain sendsEveryTick
  sentAtMs serial settle shifted simulates slots sourceAbove stamp steer suffix takeBatch takeCheck takeDenied threw
  tickOnScreen ticksBefore ticksUntilDue timeoutMs upAtMs viewTick wire word
`
  .trim()
  .split(/\s+/);
