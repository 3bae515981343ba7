// The binding is written once, against the types of the 3D package. It uses only what the 2D package has too.
import type * as Rapier from "@dimforge/rapier3d-deterministic";

export type Api = typeof Rapier;
export type {
  Collider,
  ColliderDesc,
  EventQueue,
  ImpulseJoint,
  JointData,
  RigidBody,
  RigidBodyDesc,
  Rotation,
  Vector,
  World,
} from "@dimforge/rapier3d-deterministic";
