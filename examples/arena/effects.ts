// Beams, sparks and explosions. They come from events, and are no part of the world.
import type { EventInfo } from "edgetick/client";
import { DAMAGE } from "./game.ts";
import { DRAWN, PICKUP_COLOURS, type Pen, type Source, circle, colourOf, streak } from "./look.ts";
import type { Point } from "./map.ts";

/** A hidden tab hears events and draws nothing, so the oldest effects make way. */
const MAX_EFFECTS = 200;

/** `age` runs from 0 to 1. */
type Paint = (pen: Pen, age: number) => void;

export interface Effects {
  draw(pen: Pen): void;
  /** From 1, when the followed ship has just been hit, down to 0. */
  pain(): number;
}

export function createEffects(source: Source, followed: () => number): Effects {
  const effects = new Set<{ startMs: number; lifeMs: number; paint: Paint }>();
  let hurtAtMs = -Infinity;

  function add(lifeMs: number, paint: Paint, info: Partial<EventInfo>): void {
    const effect = { startMs: performance.now(), lifeMs, paint };
    effects.add(effect);
    if (effects.size > MAX_EFFECTS) effects.delete(effects.values().next().value!);
    // This page's own shots fire their events at once, ahead of the server. If the server then disagrees, say because
    // the target had dodged, the effect is taken back. A replay predicts nothing, so it has no `onCancel`.
    info.onCancel?.(() => effects.delete(effect));
  }

  source.on("beam", (shot, info) => add(450, beam(shot, colourOf(shot.seat)), info), DRAWN);
  source.on("collected", (at, info) => add(400, ring(at, PICKUP_COLOURS[at.kind], 60), info), DRAWN);
  source.on(
    "explosion",
    (at, info) => {
      add(500, ring(at, "#fff", 110), info);
      add(900, sparks(at, colourOf(at.seat), 36, 170), info);
    },
    DRAWN,
  );
  source.on(
    "hit",
    (hit, info) => {
      add(300, sparks(hit, colourOf(hit.victim, 75), 8, 50), info);
      // Only the rail is lag-compensated, so only its predicted hits are sure enough to announce.
      if (hit.by === followed() && hit.weapon === "rail") add(700, risingText(hit, String(DAMAGE.rail)), info);
      if (hit.victim === followed()) hurtAtMs = performance.now();
    },
    DRAWN,
  );

  return {
    pain: () => Math.max(0, 1 - (performance.now() - hurtAtMs) / 300),
    draw(pen) {
      for (const effect of effects) {
        const age = (performance.now() - effect.startMs) / effect.lifeMs;
        pen.globalAlpha = Math.max(0, 1 - age);
        if (age < 1) effect.paint(pen, age);
        else effects.delete(effect);
      }
      pen.globalAlpha = 1;
    },
  };
}

function easeOut(age: number): number {
  return 1 - (1 - age) ** 3;
}

function beam({ x, y, heading, length }: Point & { heading: number; length: number }, colour: string): Paint {
  return (pen, age) => {
    pen.strokeStyle = colour;
    streak(pen, x, y, heading, length, 14 * (1 - age));
    pen.strokeStyle = "#fff";
    streak(pen, x, y, heading, length, 5 * (1 - age));
  };
}

function ring({ x, y }: Point, colour: string, radius: number): Paint {
  return (pen, age) => {
    pen.strokeStyle = colour;
    pen.lineWidth = 6 * (1 - age);
    circle(pen, x, y, radius * easeOut(age));
    pen.stroke();
  };
}

function sparks({ x, y }: Point, colour: string, count: number, reach: number): Paint {
  const flights = Array.from({ length: count }, () => [Math.random() * 2 * Math.PI, Math.random() * reach] as const);
  return (pen, age) => {
    pen.strokeStyle = colour;
    for (const [heading, length] of flights) {
      const flown = length * easeOut(age);
      streak(pen, x + Math.cos(heading) * flown, y + Math.sin(heading) * flown, heading, 12 * (1 - age), 3);
    }
  };
}

function risingText({ x, y }: Point, text: string): Paint {
  return (pen, age) => {
    pen.fillStyle = "#fff";
    pen.font = "700 18px system-ui";
    pen.fillText(text, x + 24, y - 16 - 40 * easeOut(age));
  };
}
