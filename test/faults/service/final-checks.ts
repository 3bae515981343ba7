// The checks that follow the last player's visit: listings, results and ratings, and that nothing is left behind.
import { matchShardOf, playerShardOf } from "../../../src/matchmaking/registry/services.ts";
import { GAME } from "./game.ts";
import { CREATES_PER_MINUTE } from "./service.ts";

/** The docs give a listing with no news 190 s. */
const LISTING_LAPSES_MS = 200_000;

export async function checkListingsLapse({ run, service }) {
  await run.sleep(LISTING_LAPSES_MS);
  for (const [name, host] of service.others) {
    if (!name.startsWith("Lobby")) continue;
    const { items } = host.target().list({ options: {} }, "", 100);
    const codes = items.map(({ code }) => code);
    run.check("nothing stays listed when all have gone", codes.length === 0, () => `${name} lists ${codes}.`);
  }
}

/** Call it once the faults are long over. A match in memory may have an update on its way, so it is left out. */
export function checkRegistry({ run, service, players }) {
  for (const [code, host] of service.matches) {
    if (host.object?.match) continue;
    const room = host.storedRoom;
    const [listed] = service.matchIndex(matchShardOf(code)).target().findMatches(GAME, { search: code }, "~", 1);
    const people = room && !room.ended ? room.seats.filter(({ player }) => player !== null).length : undefined;
    const describe = () => `${code} has ${people} players, and is listed with ${listed?.players}.`;
    run.check("the index agrees with each match", listed?.players === people, describe);
    for (const { id } of players.filter((player) => host.seats(player.id))) {
      const records = service.playerIndex(playerShardOf(id)).target().matchesStoring(id);
      const isRecorded = records.some((record) => record.code === code);
      run.check("every seat has its record", isRecorded, () => `${id} has none of ${code}.`);
    }
  }
}

/** Call it once no task is left, which is after every match's last alarm. */
export function checkAtRest(scene) {
  const { run, service, watcher, players } = scene;
  for (const [code, host] of service.matches) {
    run.check("a match deletes itself", !host.exists, () => `${code} has data and no alarm.`);
    if (watcher.of(code).sinceMs("started") < Infinity && watcher.of(code).board.length > 0)
      run.check("a result reaches onResult", service.results.has(code), () => `${code} has none.`);
  }
  for (const player of players) {
    const { items } = service.ledger.target().history(player.id, Number.MAX_SAFE_INTEGER, 100);
    for (const report of service.results.values()) {
      if (!report.players.some((one) => one.player === player.id)) continue;
      const past = items.filter(({ code }) => code === report.code);
      run.check(
        "a result is recorded once",
        past.length === 1,
        () => `${player.id} has ${past.length} of ${report.code}.`,
      );
      if (past[0]?.ratingChange != null) checkRating(scene, player, report, past[0].ratingChange);
    }
    const records = service.playerIndex(playerShardOf(player.id)).target().matchesStoring(player.id);
    run.check("no record outlives its match", records.length === 0, () => `${player.id} has ${records[0].code}.`);
    checkCreations(scene, player);
  }
  for (const report of service.results.values()) if (report.outcome === "finished") checkLeavers(scene, report);
}

function checkRating({ run }, player, { code, players }, change) {
  const me = players.find((one) => one.player === player.id);
  const side = players.filter((one) => one === me || (me.team !== null && one.team === me.team && !one.left));
  const hasLost = me.left || !side.some(({ rank }) => rank === 1);
  const isLast = me.left || me.team !== null || players.every(({ rank, left }) => left || rank <= me.rank);
  if (hasLost && isLast)
    run.check("a loss never raises a rating", change <= 0, () => `${player.id} lost ${code}, and got ${change}.`);
  if (player.friend) {
    const hasRival = players.some((one) => ![null, player.id, player.friend.id].includes(one.player));
    run.check("a party is not rated against itself", hasRival, () => `${player.id} got ${change} from ${code}.`);
  }
}

function checkLeavers({ run, service, watcher }, { code, players }) {
  const { leftAtMs } = watcher.of(code);
  // A crash can undo a departure, which then happens again later.
  if (service.match(code).life > 0) return;
  const leavers = players.filter(({ left }) => left).sort((a, b) => leftAtMs.get(a.player) - leftAtMs.get(b.player));
  for (const [at, later] of leavers.slice(1).entries()) {
    const earlier = leavers[at];
    if (leftAtMs.get(earlier.player) === leftAtMs.get(later.player)) continue;
    run.check(
      "a later leaver is placed higher",
      later.rank < earlier.rank,
      () => `${code} ranks ${later.player} ${later.rank}.`,
    );
  }
}

/** The limit is a bucket that starts full. */
function checkCreations({ run, service, watcher }, player) {
  // Each release of the Worker has its own bucket, and a Lobby's is in its memory.
  if (service.release.version > 1 || service.matchmakingOutages.overlaps(0, Infinity)) return;
  const made = [...watcher.histories.values()].filter(({ maker, init }) => maker?.player === player.id && !init.queue);
  if (made.length < 2) return;
  const allowed = CREATES_PER_MINUTE * (1 + (made.at(-1).maker.atMs - made[0].maker.atMs + 5000) / 60_000);
  run.check("every new match counts", made.length <= allowed, () => `${player.id} made ${made.length} matches.`);
}
