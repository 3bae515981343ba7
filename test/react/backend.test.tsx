// useJoin against a server with a backend.
import { createClient } from "edgetick/client";
import { useJoin } from "edgetick/react";
import { act } from "react";
import { expect, test } from "vitest";
import { CLUB_ENV, clubs } from "../worker/club.ts";
import { hosted } from "../worker/hosted.ts";
import { render } from "./render.tsx";

const server = hosted({
  env: CLUB_ENV,
  source: `
    import { createServer } from "../../src/cloudflare/index.ts";
    import { backends, clubs } from "./club.ts";
    const server = createServer({ games: Object.values(clubs), backends });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});

test("useJoin shows a backend's refusal, and joins when the data changes", async () => {
  const client = createClient(server.url, { identity: "client" });
  const joins: Promise<unknown>[] = [];
  function Page({ data }: { data: object }) {
    const { match, error } = useJoin(
      (signal) => {
        const joining = client.quickPlay(clubs.open, { data, signal });
        joins.push(joining);
        return joining;
      },
      [data],
    );
    return match ? `level ${match.confirmed.levels[0]}` : `${error?.code}: ${error?.message}`;
  }
  const page = await render(<Page data={{ refuse: "Level too low." }} />);
  await act(() => Promise.allSettled(joins));
  expect(page.text()).toBe("refused: Level too low.");
  await page.show(<Page data={{ level: 5 }} />);
  await act(() => Promise.allSettled(joins));
  expect(page.text()).toBe("level 15");
});
