import { createClient } from "edgetick/client";
import { describe, expect, test } from "vitest";
import { game as cards } from "../../examples/cards/game.ts";
import { rulesOnPlayer } from "../../examples/flag/rules.ts";
import { rules as skirmish } from "../../examples/skirmish/rules.ts";
import { hasChromium } from "../support/browser.ts";
import {
  eventually,
  follow as click,
  leaving,
  playing,
  press,
  useExamplePages,
  waiting,
} from "../support/example-pages.ts";

const { url, open } = useExamplePages();
const MARKUP = "<script>x()</script> 名前";

describe.runIf(hasChromium)("the front page", () => {
  test("Play takes the name into a public match, which others find in the list to join or watch", async () => {
    const host = await open("/");
    await host.getByLabel("Your name").fill(MARKUP);
    await click(host, "Play now");
    const { code } = await playing(host);

    const guest = await open("/");
    expect(await guest.locator("#matches bdi").textContent()).toBe(MARKUP);
    await click(guest, "Watch");
    expect(await playing(guest)).toEqual({ code, seat: -1 });
    await click(guest, "Leave");
    await click(guest, "Join");
    expect(await playing(guest)).toEqual({ code, seat: expect.toSatisfy((seat) => seat > 0) });
  });

  test("Invite makes an unlisted match, whose code finds its game however it is typed; a wrong code says so", async () => {
    const host = await open("/#cards");
    await click(host, "Invite friends");
    await waiting(host);
    const code = await host.getByTitle("Join code").textContent();
    expect((await createClient(url()).list(cards)).items.map((item) => item.code)).not.toContain(code);

    const friend = await open("/");
    const type = async (text) => {
      await friend.getByLabel("Join code").fill(text);
      await friend.keyboard.press("Enter");
    };
    for (const wrong of ["ZZZZZZ", ".."]) {
      await type(wrong);
      await friend.getByText("no match with that code").waitFor();
    }
    await type(` ${code.slice(0, 3)}-${code.slice(3)}. `.toLowerCase());
    await waiting(friend);
    expect(friend.url()).toBe(`${url()}/cards/?code=${code}`);

    // The quiz's own form finds it too.
    await friend.goto(`${url()}/quiz/`);
    await type(code);
    await friend.waitForURL(`${url()}/cards/?code=${code}`);
  });

  test("a code that is typed under the wrong place leads to the right one, which warns of addresses", async () => {
    const { code } = await leaving(createClient(url()).create(rulesOnPlayer.game));
    const friend = await open("/#flag/player");
    await friend.getByText("Players learn each other's IP addresses.").waitFor();
    await click(friend, "On the edge");
    await friend.getByText("The server runs the match").waitFor();
    await friend.getByLabel("Join code").fill(code);
    await friend.keyboard.press("Enter");
    expect((await playing(friend)).code).toBe(code);
  });

  test.each(["cards", "skirmish"])(
    "a search for %s shows its wait, and Cancel takes it out of the queue",
    async (name) => {
      const page = await open(`/#${name}`);
      await click(page, "Ranked queue");
      await page.getByText(/for [1-3] s, with 1 in the queue/).waitFor();
      await press(page, "Cancel");
      await page.waitForURL(`${url()}/#${name}`);
      const next = new AbortController();
      let queued;
      const onStatus = ({ waiting: count }) => ((queued = count), next.abort());
      const search = createClient(url()).queue({ cards, skirmish }[name], { onStatus, signal: next.signal });
      await expect(search).rejects.toMatchObject({ code: "aborted" });
      expect(queued).toBe(1);
    },
  );

  test("a ranked match shows the rating's change, marks the player's row, and is in their history", async () => {
    // In skirmish a player who leaves has lost, which makes for a short match.
    const page = await open("/#skirmish");
    await page.getByLabel("Your name").fill(MARKUP);
    await click(page, "Ranked queue");
    await page.getByText("with 1 in the queue").waitFor();

    const rival = await leaving(createClient(url(), { name: "Rival" }).queue(skirmish, { name: "ranked" }));
    expect((await playing(page)).code).toBe(rival.code);
    rival.leave();
    await page.getByRole("heading", { name: "You win!" }).waitFor();
    await page.getByText(/Your rating is [\d.]+ \(\+[\d.]+\)/).waitFor();
    await click(page, "Leave");
    await eventually(() => page.locator("#leaderboard bdi").allTextContents()).toEqual([MARKUP, "Rival"]);
    expect(await page.locator("#leaderboard .mine bdi").allTextContents()).toEqual([MARKUP]);

    await click(page, "Your matches and replays");
    await page.getByText(/^Won · rating \+\d/).waitFor();
    expect(await page.locator("#matches bdi").allTextContents()).toEqual([MARKUP, "Rival"]);
    await click(page, "Replay");
    await page.getByRole("heading", { name: `${MARKUP} wins` }).waitFor();
  });

  test("in a waiting room the host sees who is ready, and can lock and kick", async () => {
    const page = await open("/#cards");
    await click(page, "Invite friends");
    await page.getByRole("heading", { name: "Waiting room" }).waitFor();
    const code = await page.getByTitle("Join code").textContent();
    const guest = await leaving(createClient(url(), { name: MARKUP }).join(cards, code));
    await guest.setReady(true);
    await page.getByRole("listitem").filter({ hasText: MARKUP }).getByText("ready").waitFor();
    await press(page, "Lock");
    await page.getByText("The room is locked").waitFor();
    await expect(createClient(url()).join(cards, code)).rejects.toMatchObject({ code: "locked" });
    await press(page, "Kick");
    await eventually(() => guest.error?.code).toBe("kicked");
  });

  test("each game's links and lists are its own", async () => {
    await leaving(createClient(url(), { name: "Dealer" }).create(cards, { public: true }));
    const page = await open("/");
    for (const name of ["flag", "arena", "skirmish", "cards"]) {
      const listed = page.waitForResponse(`**/games/${name}/leaderboard*`);
      await page.locator(`nav a[href="#${name}"]`).click();
      expect((await listed).status()).toBe(200);
      for (const id of ["play", "invite", "host", "ranked", "replay", "history", "playground"]) {
        const href = await page.locator(`#${id}`).getAttribute("href");
        expect(href).toContain(name);
        expect((await fetch(new URL(href, url()))).status).toBe(200);
      }
    }
    await eventually(() => page.locator("#matches bdi").allTextContents()).toEqual(["Dealer"]);
  });

  test("in the playground each frame is its own player of one match, across a reload and a new match too", async () => {
    const page = await open("/");
    await page.getByRole("link", { name: "Playground" }).click();
    await page.getByRole("button", { name: "Add a spectator" }).click();
    await eventually(() => page.frames().length).toBe(4);
    const seated = () => Promise.all(page.frames().slice(1).map(playing));
    const before = await seated();
    expect(before).toEqual([0, 1, -1].map((seat) => ({ code: before[0].code, seat })));
    await page.frames()[2].goto(page.frames()[2].url());
    expect(await seated()).toEqual(before);

    await click(page.frames()[2], "Leave");
    await Promise.all([page.waitForEvent("load"), click(page.frames()[2], "Find a match")]);
    await eventually(() => page.frames().length).toBe(4);
    const after = await seated();
    expect(after).toEqual([0, 1, -1].map((seat) => ({ code: after[0].code, seat })));
  });
});
