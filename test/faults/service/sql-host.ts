// Hosts a Lobby or a Ledger. As on the platform, nothing leaves it until its writes are confirmed, and a crash undoes them.
import { migrateTables } from "../../../src/matchmaking/storage/migrations.ts";
import { nodeSql } from "../../matchmaking/node-sql.ts";
import { Host } from "./host.ts";

const HIBERNATE_AFTER_MS = 10_000;
/** Making tables and preparing statements would be most of a seed's cost, so each seed borrows these and rolls back. */
const databases = new Map();

export class SqlHost extends Host {
  runningRelease;
  #start;
  #database;
  #instance;
  #activeAtMs = 0;
  /** The transaction that is not yet confirmed, and what waits for it. */
  #unconfirmed = null;
  #alarmAtMs = null;
  #storedAlarmAtMs = null;
  #isInAlarm = false;
  #cancelAlarm = () => {};

  /** `start(release, ports)` makes the Lobby or the Ledger. */
  constructor(run, service, name, migrations, start) {
    super(run, service, name);
    this.#start = start;
    if (!databases.has(name)) migrateTables(databases.set(name, nodeSql()).get(name), name, migrations);
    this.#database = databases.get(name);
    this.#database.query("BEGIN");
  }

  get sql() {
    return this.#database;
  }

  dispose() {
    this.#database.query("ROLLBACK");
  }

  target() {
    const { run, service } = this;
    if (this.#instance && !this.isAnswering && run.nowMs - this.#activeAtMs > HIBERNATE_AFTER_MS) {
      run.count("Lobby or Ledger hibernated");
      this.#instance = undefined;
      this.life++;
    }
    this.#activeAtMs = run.nowMs;
    if (!this.#instance) this.#instance = this.#start((this.runningRelease = service.release), this.#ports());
    return this.#instance;
  }

  whenOutputOpens(send) {
    if (this.#unconfirmed) this.#unconfirmed.waiting.push(send);
    else send();
  }

  loseMemory(landed) {
    if (this.#unconfirmed && !landed) {
      this.run.count("Lobby's or Ledger's write lost");
      this.#database.query("ROLLBACK TO unconfirmed");
      this.#alarmAtMs = this.#storedAlarmAtMs;
    }
    if (this.#unconfirmed) this.#endWrite();
    this.#alarmAtMs = this.#storedAlarmAtMs;
    this.#instance = this.runningRelease = undefined;
    this.#isInAlarm = false;
  }

  scheduleAlarm() {
    this.#cancelAlarm();
    if (this.#alarmAtMs === null || this.isDown || this.#isInAlarm) return;
    if (this.name.startsWith("Lobby") && !this.service.areLobbiesRunning) return;
    this.#cancelAlarm = this.run.clock.at(this.#alarmAtMs + this.service.alarmDelayMs, async () => {
      this.#alarmAtMs = null;
      this.#isInAlarm = true;
      await this.target().alarm();
      this.#isInAlarm = false;
      this.#beginWrite();
      this.scheduleAlarm();
    });
  }

  #beginWrite() {
    if (this.#unconfirmed) return;
    this.#database.query("SAVEPOINT unconfirmed");
    const cancel = this.run.after(this.service.timeWrite(this), () => this.#endWrite().forEach((send) => send()));
    this.#unconfirmed = { cancel, waiting: [] };
  }

  /** Returns what was waiting for the write. */
  #endWrite() {
    const { cancel, waiting } = this.#unconfirmed;
    cancel();
    this.#unconfirmed = null;
    this.#database.query("RELEASE unconfirmed");
    // An alarm stays stored until its handler has finished, so a crash in the middle runs it again.
    if (!this.#isInAlarm || this.#alarmAtMs !== null) this.#storedAlarmAtMs = this.#alarmAtMs;
    return waiting;
  }

  #ports() {
    const { run, service, life } = this;
    const database = this.#database;
    return {
      clock: { now: Date.now, setTimer: (delayMs, task) => run.after(delayMs, () => this.life === life && task()) },
      alarm: {
        get: async () => this.#alarmAtMs,
        set: async (atMs) => {
          this.#beginWrite();
          this.#alarmAtMs = atMs;
          this.scheduleAlarm();
        },
      },
      sql: {
        ...database,
        query: (statement, ...values) => {
          if (!/^\s*SELECT|IF NOT EXISTS/.test(statement)) this.#beginWrite();
          return database.query(statement, ...values);
        },
        scan: (statement) => database.query(statement),
        transaction: (work) => {
          this.#beginWrite();
          database.query("SAVEPOINT work");
          try {
            work();
          } catch (error) {
            database.query("ROLLBACK TO work");
            throw error;
          } finally {
            database.query("RELEASE work");
          }
        },
      },
      entropy: { uint32: run.entropy, uuid: run.uuid },
      log: console,
      restartFor: this.restartFor,
      services: service.servicesFor(this),
    };
  }
}
