// edgetick/rapier/2d. It needs the package @dimforge/rapier2d-deterministic.
import type * as Rapier from "@dimforge/rapier2d-deterministic";
import * as build from "#build-2d";
import type { ValueField } from "../core/schema/fields.ts";
import { t } from "../core/schema/t.ts";
import { makeSpace } from "./space.ts";
import type { Space } from "./types.ts";

type Scalar = ValueField<number>;
type Axes = { x: Scalar; y: Scalar };

/** Rapier's module, as a declaration's functions get it. */
export type Rapier2d = Omit<typeof Rapier, "default">;

export interface Types2d {
  api: Rapier2d;
  vector: Rapier.Vector;
  torque: number;
  world: Rapier.World;
  body: Rapier.RigidBody;
  bodyDesc: Rapier.RigidBodyDesc;
  collider: Rapier.Collider;
  colliderDesc: Rapier.ColliderDesc;
  joint: Rapier.ImpulseJoint;
  jointData: Rapier.JointData;
  fields: { position: Axes; rotation: Scalar; velocity: Axes; angularVelocity: Scalar };
}

/** Rapier in 2D, for `rapier({ space })`. */
export const space: Space<Types2d> = makeSpace<Types2d>(2, build, (length, speed, turning) => ({
  position: { x: length, y: length },
  rotation: t.angle(),
  velocity: { x: speed, y: speed },
  angularVelocity: turning,
}));
