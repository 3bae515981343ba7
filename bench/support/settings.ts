/** What the command line says to every section. */
export interface Settings {
  /** The folder of the public recordings: football.csv and traces/. */
  readonly data: string | undefined;
  /** Where plots go. */
  readonly images: string;
}
