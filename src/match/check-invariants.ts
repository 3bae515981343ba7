import { entryOf } from "../core/simulation/state.ts";
import type { Assembly } from "./assemble.ts";
import { invariant } from "./invariant.ts";

function areDistinct(values: readonly unknown[]): boolean {
  return new Set(values).size === values.length;
}

/** Checks that a match's objects agree with each other, as they must after every poll. It is too slow for production. */
export function checkInvariants({
  simulation,
  room,
  connections,
  broadcaster,
  playPacing,
  journal,
  anchor,
}: Assembly): void {
  const { seats, people, participants, lifecycle } = room;
  const { roster, tick } = simulation.state;
  invariant(areDistinct(seats.map(({ number }) => number)), "no two seats share a number");
  invariant(areDistinct(people.map(({ player }) => player)), "a player has one seat");
  invariant(areDistinct(participants.map(({ token }) => token)), "no two participants share a token");
  invariant(!room.host?.isBot, "a bot is never the host");
  invariant(people.length === 0 || room.emptySinceMs === null, "a room with people is not empty");

  for (const participant of participants) {
    const connection = connections.of(participant);
    invariant(
      participant.isConnected === (connection !== undefined),
      "a participant is connected if they have a connection",
    );
    invariant(!connection || connection.participant === participant, "a connection knows its participant");
    invariant(
      (connection?.isServed ?? false) === broadcaster.isSubscribed(participant),
      "every connection that is served is subscribed",
    );
  }
  for (const { state, participant } of connections.all) {
    invariant(state !== "closed", "a closed connection is forgotten");
    invariant(!participant || participants.includes(participant), "only the room's participants have connections");
  }
  for (const { commands, hasArrived, isArrivalStored, isInRoster, number } of seats) {
    invariant(commands.lastStored <= commands.lastRun, "a command is stored only after it has run");
    const isNextNew = (commands.next?.number ?? Infinity) > commands.lastRun;
    invariant(commands.hasOrphans ? commands.lastRun === 0 : isNextNew, "a command that has run is not queued again");
    invariant(hasArrived || !(isArrivalStored || isInRoster || commands.next), "a reserved seat does nothing");
    // Ending a match that grew too large takes ticks back, and joins with them.
    invariant(!isInRoster || lifecycle.ended || entryOf(roster, number), "a seat that joined is in the roster");
  }

  invariant(!playPacing.clock || lifecycle.phase === "playing", "the clock runs only during play");
  const isServing = [...connections.all].some(({ participant, isServed }) => participant && isServed);
  invariant(!anchor?.isCarried || !(playPacing.clock || isServing), "the edge does not run a match that pages carry");
  invariant(lifecycle.reportAttempts === null || lifecycle.ended, "only an ended match has a report");
  invariant(journal.tick === tick, "the journal has every tick");
}
