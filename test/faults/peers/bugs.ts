// For each check of the peer simulation, a way to break the product that it must catch.
import { Uplink } from "../../../client/connection/uplink.ts";
import { PeerLinks } from "../../../client/peer/links/peer-links.ts";
import { Safekeeping } from "../../../client/peer/roles/safekeeping.ts";
import { StandbyRole } from "../../../client/peer/roles/standby-role.ts";
import { CheckpointIntake } from "../../../src/match/anchor/checkpoint-intake.ts";
import { Mover } from "../../../src/match/anchor/mover.ts";
import { Tenure } from "../../../src/match/anchor/tenure.ts";
import { CommandInbox } from "../../../src/match/inputs/command-inbox.ts";
import { Journal } from "../../../src/match/persistence/journal.ts";
import { Broadcaster } from "../../../src/match/replication/broadcaster.ts";
import { Subscription } from "../../../src/match/replication/subscription.ts";
import { Lifecycle } from "../../../src/match/room/lifecycle.ts";

const nothing = () => {};

function twice(real, ...given) {
  real(...given);
  real(...given);
}

function reuseTerm(real, ...given) {
  real(...given);
  this.toStored().term = Math.min(this.term, 2);
}

function moveForFree(real, ...given) {
  real(...given);
  this.toStored().spentUntilMs = 0;
}

function starveSpectators(real, ...given) {
  if (this.backlog.seat || this.needsWelcome) real(...given);
}

function doubleEvents(real, { record, outcome }, nowMs) {
  real({ record, outcome: { ...outcome, events: [...outcome.events, ...outcome.events] } }, nowMs);
}

/** The check; a seed that shows the bug; the class and method that have it; and what runs in that method's place. */
export const BUGS = [
  ["one authority", 0, Tenure, "moveTo", reuseTerm],
  ["presses", 0, Uplink, "press", twice],
  ["commands", 1, CommandInbox, "adopt", (real, progress) => real({ ...progress, lastCommand: 0, refusals: [] })],
  ["events", 0, Broadcaster, "ticked", doubleEvents],
  ["survival", 0, CheckpointIntake, "take", () => null],
  ["commit", 1, Safekeeping, "write", (_, __, onStored) => void Promise.resolve().then(onStored)],
  ["answers", 0, Safekeeping, "write", nothing],
  ["converge", 9, Subscription, "sendNext", starveSpectators],
  ["return", 0, Mover, "nextPlacement", () => null],
  ["result", 0, Lifecycle, "reportDelivered", nothing],
  ["replay", 0, Journal, "append", (real, record, ...rest) => real({ ...record, inputs: undefined }, ...rest)],
  ["invariants", 0, Journal, "begin", (real, state) => state.tick === 0 && real(state)],
  ["honest", 0, PeerLinks, "signalled", (real, from) => real(from, "nonsense")],
  ["clean-up", 0, StandbyRole, "close", nothing],
  ["bounds", 155, Tenure, "moveTo", moveForFree],
  ["spite", 15, Tenure, "recall", (real, cause, nowMs) => cause === "failure" || real(cause, nowMs)],
];

/** `change` gets the real method, bound, and then its arguments. Returns the function that takes the bug out again. */
export function plant({ prototype }, method, change) {
  const real = prototype[method];
  prototype[method] = function (...given) {
    return change.call(this, real.bind(this), ...given);
  };
  return () => void (prototype[method] = real);
}
