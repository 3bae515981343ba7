// The projects that `edgetick init` can write.

export interface Template {
  /** The folders of templates/ that make up the project, in order. */
  readonly layers: readonly string[];
  /** What it needs beside edgetick. */
  readonly packages?: readonly string[];
  readonly scripts?: Readonly<Record<string, string>>;
}

export const TEMPLATES = {
  realtime: { layers: ["common", "ticking", "realtime"] },
  lockstep: { layers: ["common", "ticking", "lockstep"] },
  turns: { layers: ["common", "turns"] },
  physics: { layers: ["common", "ticking", "physics"], packages: ["@dimforge/rapier2d-deterministic"] },
  backend: {
    layers: ["common", "backend"],
    scripts: { migrate: "edgetick exec wrangler d1 migrations apply DB --remote" },
  },
} satisfies Record<string, Template>;

export type TemplateName = keyof typeof TEMPLATES;
