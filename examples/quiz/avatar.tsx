import type { ReactNode } from "react";
import type { Hat } from "./game.ts";

const [GOLD, WHITE, INK] = ["#ffc933", "#f6f3ff", "#1b1040"];

/** Each hat is a few filled paths. */
const HAT_SHAPES: Record<Hat, (readonly [fill: string, path: string])[]> = {
  none: [],
  party: [
    ["#ff5fa2", "M50 8 68 50Q50 57 32 50Z"],
    [GOLD, "M44 22 60 31 63 39 41 29ZM37 38 62 52 50 54 34 45ZM44 8a6 6 0 1 0 12 0a6 6 0 1 0-12 0"],
  ],
  chef: [
    [WHITE, "M31 53V36C12 32 20 8 37 15 42 2 58 2 63 15 80 8 88 32 69 36V53Z"],
    ["#cfc8e8", "M31 43H69V46H31Z"],
  ],
  top: [
    ["#6a6f94", "M30 10H70L67 46H80Q84 54 76 54H24Q16 54 20 46H33Z"],
    ["#ff4d6a", "M32 36H68L67 45H33Z"],
  ],
  viking: [
    ["#fff1cf", "M30 50Q2 44 10 12 16 34 36 36ZM70 50Q98 44 90 12 84 34 64 36Z"],
    ["#aab4cc", "M24 54a26 27 0 0 1 52 0Z"],
    ["#b9772f", "M22 49H78V57H22ZM46 26H54V50H46Z"],
  ],
  wizard: [
    ["#5f7cff", "M10 52 32 45Q40 10 70 2 58 20 68 45L90 52Q50 63 10 52Z"],
    [GOLD, "M50 26l3 7h7l-6 5 2 7-6-4-6 4 2-7-6-5h7Z"],
  ],
  crown: [
    [GOLD, "M26 54 20 20 37 34 50 12 63 34 80 20 74 54Z"],
    ["#ff4d6a", "M50 36l5 7-5 7-5-7ZM34 42l3 4-3 4-3-4ZM66 42l3 4-3 4-3-4Z"],
  ],
};
const MOUTHS = { calm: "M43 87Q50 92 57 87", happy: "M38 84Q50 102 62 84Z", sad: "M41 92Q50 83 59 92" };

export type Mood = keyof typeof MOUTHS;

export function Avatar({ seat, hat, mood = "calm" }: { seat: number; hat: Hat; mood?: Mood }): ReactNode {
  return (
    <svg className={`avatar ${mood}`} viewBox="0 0 100 110" data-hat={hat} aria-hidden>
      {/* Steps of 150 degrees give twelve seats twelve hues, with neighbours far apart. */}
      <rect x="15" y="45" width="70" height="63" rx="30" fill={`hsl(${165 + seat * 150} 85% 68%)`} />
      <path d="M38 70v5M62 70v5" stroke={INK} strokeWidth="8" strokeLinecap="round" />
      <path
        d={MOUTHS[mood]}
        fill={mood === "happy" ? INK : "none"}
        stroke={INK}
        strokeWidth="3"
        strokeLinecap="round"
      />
      {HAT_SHAPES[hat].map(([fill, path]) => (
        <path key={path} d={path} fill={fill} />
      ))}
    </svg>
  );
}
