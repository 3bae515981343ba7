/** What the command line says to every section. */
export interface Settings {
  /** The folder of the public recordings: football.csv and traces/. */
  readonly data: string | undefined;
  /** Where plots go. */
  readonly images: string;
}

/** Starts the output of a section that this machine cannot run. */
export const NOT_RUN = "Not run:";
