// Checks what a player is told: a seat, a refusal, a queue's status, or a list of matches.
import { WORLDWIDE_AFTER_MS } from "./game.ts";
import { REMATCH_HOLD_MS } from "./match-watcher.ts";
import { CREATES_PER_MINUTE } from "./service.ts";

/** A pass each second, a hand-over between Lobbies, and slow writes. */
const MATCHED_WITHIN_MS = 7000;
/** How long a listing may lag behind its match. */
const LISTING_LAG_MS = 3000;

/** `ask` has the `way` in, the `code` if it named one, its `page` and `startMs`. */
export function checkSeated(scene, player, ask, match) {
  const { run, watcher } = scene;
  const { claim } = player;
  if (claim) {
    const isSame = match.code === claim.code && match.seat === claim.seat;
    const check = claim.isRematch ? "a reload returns to a rematch" : "a reload returns to the same seat";
    run.check(check, isSame, () => `${player.id} holds ${claim.code}, and ${ask.way} gave ${match.code}.`);
  }
  const { name, team } = match.roster.find(({ seat }) => seat === match.seat) ?? {};
  if (name) run.check("a name can be seen", /[\p{L}\p{N}]/u.test(name), () => `${player.id} has a blank name.`);
  if (ask.way === "rematch") {
    const successor = (watcher.of(ask.code).successor ??= match.code);
    run.check("a rematch is one match", successor === match.code, () => `It is ${successor} and ${match.code}.`);
  }
  if (ask.way === "quickPlay" && player.stuckRoom && watcher.of(match.code).sinceMs("started") === Infinity) {
    const isAnother = match.code !== player.stuckRoom;
    run.check("quickPlay avoids the room just left", isAnother, () => `${player.id} is back in ${match.code}.`);
  }
  if (ask.way === "party" && scene.party === "agrees" && watcher.of(match.code).init.queue) {
    const friend = match.roster.find((one) => one.name === player.friend.name);
    if (friend && team) run.check("a party is one team", friend.team === team, () => `${match.code} splits it.`);
  }
}

/** Whether the reason that a refusal gives was so at some time during the ask. */
function isTrue(scene, player, ask, code) {
  const { run, service, watcher, shape } = scene;
  const during = (spans) => spans.overlaps(ask.startMs + 1, run.nowMs);
  const target = ask.way === "rematch" ? watcher.of(ask.code).successor : ask.code;
  const { facts, init } = watcher.of(target ?? "none");
  const isNewcomer = !player.claim && ask.way !== "watch" && ask.code !== undefined;
  const holdsRematchSeat =
    ask.way === "rematch" && ask.seat >= 0 && run.nowMs < watcher.of(ask.code).sinceMs("ended") + REMATCH_HOLD_MS;
  switch (code) {
    case "aborted":
      return ask.isAborted;
    case "update_needed":
      return ask.page.rules !== service.release.rules;
    case "busy":
      return during(service.troubles);
    case "unreachable":
      return during(service.troubles) || during(player.absences);
    case "replaced":
      return player.secondTabs.overlaps(ask.startMs, run.nowMs);
    case "rate_limited":
      return player.asksInLastMinute > CREATES_PER_MINUTE;
    case "bad_token":
      if ([...watcher.histories.values()].some((one) => one.hasLapsedUnnoticed(player.id, ask.startMs))) return true;
      // Another tab's leave may have been on its way.
      return during(player.absences) || (during(player.secondTabs) && player.quitAtMs.size > 0);
    case "not_found":
      return ask.code !== undefined && !service.match(ask.code).exists;
    case "ended":
      return ask.code !== undefined && (during(facts.ended) || !target);
    case "full":
      return isNewcomer && !holdsRematchSeat && (during(facts.full) || !target);
    case "locked":
      // A match that a deploy has passed by takes no newcomers.
      if (!player.claim && (ask.wasOutdated || ask.page.rules !== service.release.rules)) return true;
      return (
        isNewcomer &&
        !holdsRematchSeat &&
        (!!init?.queue || !target || (shape.seats.dropIn === false && during(facts.started)))
      );
    case "bad_party":
      return ask.way === "party" && (scene.party === "disagrees" || (!shape.teams && shape.seats.max === 2));
    default:
      return false;
  }
}

export function checkRefusal(scene, player, ask, { code, message, stack }) {
  const describe = () => `${player.id}'s ${ask.way} was refused with ${code}: ${code ? message : stack}`;
  scene.run.count(`refused: ${code}`);
  scene.run.check(`a refusal of ${ask.way} is true`, isTrue(scene, player, ask, code), describe);
}

/** Runs whenever a player hears from a queue. Nobody who could be matched goes on waiting. */
export function checkQueue({ run, service, shape, players }, player) {
  const { state, queue } = player.search;
  const hasWaited = ({ search, absences }, ms) =>
    search?.state === state &&
    search.sinceMs < run.nowMs - ms &&
    search.page.rules === service.release.rules &&
    ![absences, service.troubles].some((spans) => spans.overlaps(run.nowMs - ms - MATCHED_WITHIN_MS, run.nowMs));
  if (state === "gathering") {
    const isStuck = [player, player.friend].every((one) => hasWaited(one, MATCHED_WITHIN_MS));
    run.check("a party gathers or is told why not", !isStuck, () => `${player.id} and a friend are still gathering.`);
  } else if (state === "searching") {
    const alone = players.filter(({ search, friend }) => search?.queue === queue && !friend);
    const near = alone.filter((one) => one.region === player.region && hasWaited(one, MATCHED_WITHIN_MS));
    const far = alone.filter((one) => hasWaited(one, WORLDWIDE_AFTER_MS + MATCHED_WITHIN_MS));
    const fit = near.length > far.length ? near : far;
    run.check(
      "those who fit are matched",
      fit.length < shape.seats.max,
      () => `${fit.map(({ id }) => id)} still wait.`,
    );
  }
}

export function checkList({ run, service, watcher }, askedAtMs, items) {
  for (const { code } of items) {
    const history = watcher.of(code);
    const isOverdue = (fact, lagMs) => {
      const sinceMs = history.sinceMs(fact);
      return sinceMs < askedAtMs - lagMs && !service.troubles.overlaps(sinceMs - LISTING_LAG_MS, run.nowMs);
    };
    run.check("no listing outlives its match", !isOverdue("ended", LISTING_LAG_MS), () => `${code} has ended.`);
    run.check("an empty room is not listed", !isOverdue("unattended", LISTING_LAG_MS), () => `${code} is empty.`);
    run.check("a private match is not listed", history.init.public, () => `${code} is private.`);
  }
}
