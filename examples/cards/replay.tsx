import { createRoot } from "react-dom/client";
import { showReplay } from "../common/viewer.ts";
import { type News, addNews } from "./news.ts";
import { rules } from "./rules.ts";
import { Table, scoreOf, selectTable } from "./view.tsx";

const root = createRoot(document.querySelector("main")!);

showReplay(
  rules,
  (player) => {
    let news: readonly News[] = [];
    let shownTick = -1;
    for (const name of ["played", "drew", "skipped"] as const)
      player.on(name, (move) => (news = addNews(player.roster, move)(news)));

    return (view) => {
      if (player.tick === shownTick) return;
      // Events do not fire during a seek, so the old lines would be out of place.
      if (player.tick !== shownTick + 1) news = [];
      shownTick = player.tick;
      root.render(<Table table={selectTable(view)} roster={player.roster} seat={-1} news={news} />);
    };
  },
  scoreOf,
);
