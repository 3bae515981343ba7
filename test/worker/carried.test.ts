// A real anchor in workerd. The pages are in this process, so their direct links are function calls.
import { createPeerClient } from "edgetick/peer";
import { verifyReplay } from "edgetick/testing";
import { expect, test, vi } from "vitest";
import { rules } from "./carried-game.ts";
import { tablesWith } from "./every-table.ts";
import { eventually, hosted } from "./hosted.ts";

vi.mock("../../client/peer/webrtc/webrtc-network.ts", () => {
  const ends = [];
  class WebRtcNetwork {
    link(isCaller, _iceServers, listener) {
      const end = { listener, far: null };
      const id = ends.push(end) - 1;
      const toFar = (name) => (bytes) => setImmediate(() => end.far?.listener?.[name](bytes));
      if (isCaller) setImmediate(() => listener.signal(String(id)));
      return {
        bufferedBytes: 0,
        signal(text) {
          [end.far, ends[text].far] = [ends[text], end];
          for (const one of [end, end.far]) setImmediate(() => one.listener?.opened());
        },
        send: toFar("message"),
        sendDatagram: toFar("datagram"),
        close() {
          end.listener = null;
          toFar("closed")(undefined);
        },
      };
    }
  }
  return { WebRtcNetwork };
});

const server = hosted({
  source: 'export * from "./carried-worker.ts"; export { default } from "./carried-worker.ts";',
});

let people = 0;
function person(name) {
  const id = `account-${++people}-x`;
  return { id, name, client: createPeerClient(server.url, { name, token: id }) };
}

const onAPage = (...matches) =>
  eventually(() => matches.forEach(({ topology }) => expect(topology.kind).toBe("player")));

async function quickPlay(...names) {
  const players = names.map(person);
  const matches = [];
  for (const { client } of players) matches.push(await server.keep(client.quickPlay(rules)));
  await onAPage(...matches);
  return { players, matches };
}

test("a queue's match plays on a page, is unrated and untrusted, and has a replay and a rematch", async () => {
  const players = ["Ada", "Bo", "Cy"].map(person);
  const matches = await Promise.all(players.map(({ client }) => server.keep(client.queue(rules))));
  await onAPage(...matches);
  expect(await server.control("inspect", matches[0].code)).toMatchObject({ topology: "player" });
  await matches[1].command("say", { text: "hello" });
  await matches[2].command("win");
  await eventually(() => expect(matches.map(({ status }) => status)).toEqual(["ended", "ended", "ended"]));
  expect(verifyReplay(rules, await matches[0].replay())).toMatchObject({ ok: true });
  await eventually(async () =>
    expect(await server.control("results")).toMatchObject([{ trusted: false, rated: false }]),
  );
  expect((await players[0].client.leaderboard(rules)).items).toEqual([]);
  await onAPage(...(await Promise.all(matches.map((match) => server.keep(match.rematch())))));
});

test("an anchor that has hibernated still lets a newcomer in, and moves the match", async () => {
  const { matches } = await quickPlay("Ada", "Bo");
  const { code } = matches[0];
  await matches[1].command("say", { text: "before" });
  await server.object("Match", `carried/${code}`).evict();
  const late = await server.keep(person("Cy").client.quickPlay(rules));
  expect(late).toMatchObject({ code, topology: { kind: "player" } });
  const { seat } = late.topology;
  matches[seat].leave();
  await eventually(() => expect(late.topology).not.toEqual({ kind: "player", seat }));
  await late.command("say", { text: "after" });
  expect(late.confirmed.said).toEqual(["Ada", "Bo", "before", "Cy", "after"]);
  await late.command("win");
});

test("a ban closes the authority's seat, and the others play on", async () => {
  const { players, matches } = await quickPlay("Ada", "Bo", "Cy");
  const { seat } = matches[0].topology;
  const other = matches[(seat + 1) % 3];
  await server.control("ban", players[seat].id, { reason: "Cheating." });
  await eventually(() => expect(matches[seat].error?.code).toBe("banned"));
  await eventually(() => expect(other.roster).toHaveLength(2));
  await other.command("win");
});

test("a forgotten player's name does not come back from a page, and no answered command is lost", async () => {
  const { players, matches } = await quickPlay("Ada", "Bo", "Zebulon");
  await matches[1].command("say", { text: "kept" });
  await server.control("forget", players[2].id);
  await matches[1].command("win");
  expect(matches[1].confirmed.said).toContain("kept");
  expect(tablesWith(server.workerd.storage, players[2].id, "Zebulon")).toEqual([]);
});
