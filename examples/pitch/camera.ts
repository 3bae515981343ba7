// A chase camera that keeps the ball in view, and a broadcast camera for spectators and the goal replay.
import * as THREE from "three";
import { HALF_LENGTH, HALF_WIDTH } from "./arena.ts";
import type { Car } from "./models.ts";
import { type Vector, axesOf, subtract } from "./vectors.ts";

const { clamp, damp } = THREE.MathUtils;
const CHASE = { behind: 7.5, above: 3.4 };

export class Camera extends THREE.PerspectiveCamera {
  /** Whether it looks past the car at the ball, or the way that the car points. */
  followsBall = true;
  #heading = 0;
  readonly #aim = new THREE.Vector3();

  /** `seconds` is the time since the last frame. With Infinity it cuts straight there. */
  chase(car: Car, ball: Vector | undefined, seconds: number): void {
    const target = this.followsBall ? ball : undefined;
    const way = target ? subtract(target, car.position) : axesOf(car.rotation).forward;
    const turn = Math.atan2(way.z, way.x) - this.#heading;
    // A flipping car points everywhere.
    if (target || !car.flipTicks) this.#heading += damp(0, Math.atan2(Math.sin(turn), Math.cos(turn)), 6, seconds);
    const ahead = new THREE.Vector3(Math.cos(this.#heading), 0, Math.sin(this.#heading));
    const place = this.position.copy(car.position).addScaledVector(ahead, -CHASE.behind);
    // It stays inside the walls, and climbs by as much as they push it in.
    const [x, z] = [clamp(place.x, -HALF_LENGTH - 5, HALF_LENGTH + 5), clamp(place.z, -HALF_WIDTH - 3, HALF_WIDTH + 3)];
    place.set(x, place.y + CHASE.above + Math.hypot(place.x - x, place.z - z) / 2, z);
    // Looking between the car and the ball keeps both on the screen.
    const towards = (point: Vector): THREE.Vector3 => new THREE.Vector3().subVectors(point, place).normalize();
    const look = towards(car.position).addScaledVector(target ? towards(target) : ahead, 1.8);
    this.#aim.lerp(look.normalize(), damp(0, 1, 14, seconds));
    this.lookAt(place.clone().add(this.#aim));
    this.#zoom(car.boosting ? 72 : 64, seconds);
  }

  /** Watches the ball from a place of its own. */
  watch(from: Vector, ball: Vector, seconds: number): void {
    this.position.lerp(from, damp(0, 1, 2, seconds));
    this.#aim.lerp(new THREE.Vector3().subVectors(ball, this.position).normalize(), damp(0, 1, 7, seconds));
    this.lookAt(this.position.clone().add(this.#aim));
    this.#zoom(48, seconds);
  }

  /** Call this after `chase` or `watch`, which put it straight again. */
  shake(radians: number): void {
    this.rotateX((Math.random() - 0.5) * radians).rotateY((Math.random() - 0.5) * radians);
  }

  #zoom(degrees: number, seconds: number): void {
    // A phone held upright needs a taller view to see as far to each side.
    this.fov = damp(this.fov, degrees * clamp(1 / Math.sqrt(this.aspect), 1, 1.35), 5, seconds);
    this.updateProjectionMatrix();
  }
}
