// edgetick/rapier/3d. It needs the package @dimforge/rapier3d-deterministic.
import type * as Rapier from "@dimforge/rapier3d-deterministic";
import * as build from "#build-3d";
import type { ValueField } from "../core/schema/fields.ts";
import { t } from "../core/schema/t.ts";
import { makeSpace } from "./space.ts";
import type { Space } from "./types.ts";

type Scalar = ValueField<number>;
type Axes = { x: Scalar; y: Scalar; z: Scalar };

/** Rapier's module, as a declaration's functions get it. */
export type Rapier3d = Omit<typeof Rapier, "default">;

export interface Types3d {
  api: Rapier3d;
  vector: Rapier.Vector;
  torque: Rapier.Vector;
  world: Rapier.World;
  body: Rapier.RigidBody;
  bodyDesc: Rapier.RigidBodyDesc;
  collider: Rapier.Collider;
  colliderDesc: Rapier.ColliderDesc;
  joint: Rapier.ImpulseJoint;
  jointData: Rapier.JointData;
  fields: { position: Axes; rotation: ReturnType<typeof t.quat>; velocity: Axes; angularVelocity: Axes };
}

/** Rapier in 3D, for `rapier({ space })`. */
export const space: Space<Types3d> = makeSpace<Types3d>(3, build, (length, speed, turning) => ({
  position: { x: length, y: length, z: length },
  rotation: t.quat(),
  velocity: { x: speed, y: speed, z: speed },
  angularVelocity: { x: turning, y: turning, z: turning },
}));
