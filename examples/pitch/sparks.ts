// Particles, for boost trails, touches and goals. They are only drawn, so they need no fields.
import * as THREE from "three";
import type { Vector } from "./vectors.ts";

const MAX_SPARKS = 700;

interface Spark {
  readonly position: THREE.Vector3;
  readonly velocity: THREE.Vector3;
  readonly colour: THREE.Color;
  readonly size: number;
  readonly seconds: number;
  age: number;
}

export interface Burst {
  readonly count: number;
  readonly speed: number;
  readonly size: number;
  readonly seconds: number;
}

export class Sparks extends THREE.InstancedMesh {
  #sparks: Spark[] = [];

  constructor() {
    super(new THREE.OctahedronGeometry(1), new THREE.MeshBasicMaterial(), MAX_SPARKS);
    this.frustumCulled = false;
    // three.js must know before the first frame that each has a colour.
    this.setColorAt(0, new THREE.Color());
  }

  burst(at: Vector, colour: THREE.ColorRepresentation, { count, speed, size, seconds }: Burst): void {
    for (let made = 0; made < count && this.#sparks.length < MAX_SPARKS; made++) {
      this.#sparks.push({
        position: new THREE.Vector3().copy(at),
        velocity: new THREE.Vector3().randomDirection().multiplyScalar(speed * (0.3 + Math.random())),
        colour: new THREE.Color(colour).offsetHSL(0, 0, Math.random() * 0.3),
        size: size * (0.5 + Math.random()),
        seconds,
        age: 0,
      });
    }
  }

  advance(seconds: number): void {
    this.#sparks = this.#sparks.filter((spark) => (spark.age += seconds) < spark.seconds);
    const matrix = new THREE.Matrix4();
    this.#sparks.forEach((spark, index) => {
      const size = spark.size * (1 - spark.age / spark.seconds);
      spark.position.addScaledVector(spark.velocity.multiplyScalar(0.2 ** seconds), seconds);
      this.setMatrixAt(index, matrix.makeScale(size, size, size).setPosition(spark.position));
      this.setColorAt(index, spark.colour);
    });
    this.count = this.#sparks.length;
    this.instanceMatrix.needsUpdate = this.instanceColor!.needsUpdate = true;
  }
}
