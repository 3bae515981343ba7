// The goal replay. A view never changes once it is made, so keeping the last few seconds of them is all that it takes.
import type { View } from "edgetick";
import * as THREE from "three";
import { type Pitch, REPLAY } from "./game.ts";
import type { Ball, Car } from "./models.ts";

/** The replay shows this much play before the goal, and takes its last stretch slowly. */
const LEAD_UP_SECONDS = 3;
const SLOW = { seconds: 0.6, speed: 0.4 };

/** All that moves. */
export interface Bodies {
  readonly cars: Iterable<Car>;
  readonly balls: Iterable<Ball>;
}

export class GoalReplay {
  #tape: { readonly time: number; readonly view: View<Pitch> }[] = [];
  #startedAt: number | null = null;

  /** Takes each live view. During a replay it gives what to draw instead, unless this page missed the goal. */
  frame(view: View<Pitch>, time: number): Bodies | undefined {
    if (view.phase !== "replay") this.#startedAt = null;
    if (view.phase === "play" && view.balls.size > 0) {
      this.#tape = this.#tape.filter((kept) => kept.time < time && kept.time > time - LEAD_UP_SECONDS);
      this.#tape.push({ time, view });
    }
    const goalTime = this.#tape.at(-1)?.time ?? -Infinity;
    if (view.phase !== "replay" || Math.abs(time - goalTime) > 2 * (REPLAY.afterSeconds + REPLAY.seconds)) return;

    const elapsed = time - (this.#startedAt ??= time);
    const slowFor = Math.max(0, elapsed - (LEAD_UP_SECONDS - SLOW.seconds));
    return this.#at(goalTime - LEAD_UP_SECONDS + elapsed - slowFor * (1 - SLOW.speed));
  }

  /** Slow motion needs the moments between the kept views. */
  #at(time: number): Bodies {
    const index = this.#tape.findLastIndex((kept) => kept.time <= time);
    const [from, to] = [this.#tape[index], this.#tape[index + 1]];
    if (!from || !to) return (from ?? to)!.view;
    const share = (time - from.time) / (to.time - from.time);
    return {
      cars: [...from.view.cars].map((car) => blend(car, to.view.cars.get(car.id), share)),
      balls: [...from.view.balls].map((ball) => blend(ball, to.view.balls.get(ball.id), share)),
    };
  }
}

function blend<Body extends Car | Ball>(from: Body, to: Body = from, share: number): Body {
  const [start, end] = [from, to].map(({ rotation: { x, y, z, w } }) => new THREE.Quaternion(x, y, z, w));
  const position = new THREE.Vector3().lerpVectors(from.position, to.position, share);
  return { ...from, position, rotation: start!.slerp(end!, share) };
}
