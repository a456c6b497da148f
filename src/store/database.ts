import { chmodSync, copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Libsql from "libsql";
import { messageOf, PericiaError } from "../base/error.ts";

/** libsql aborts the process on a boolean or a buffer, and cuts text at a NUL. Free text goes in as JSON. */
export type SqlValue = string | number | null;

/** One SQLite file. Every failure is a `PericiaError` that names it. */
export class Database {
  private readonly file: string;
  private readonly db: Libsql.Database;
  /** A statement holds native memory until it is collected, so one for each trial would add up. */
  private readonly statements = new Map<string, Libsql.Statement>();
  private onClose: (() => void) | undefined;
  private isClosed = false;

  /** Opens `file` in the latest format. An older one that cannot be written is migrated in a copy, for reading only. */
  static open(file: string, migrations: readonly ((db: Database) => void)[]): Database {
    const database = new Database(file, file);
    try {
      return database.migrate(migrations);
    } catch (error) {
      database.close();
      if (!/read-?only|unable to open/i.test(messageOf(error))) throw error;
    }
    const folder = mkdtempSync(join(tmpdir(), "pericia-store-"));
    const path = join(folder, "runs.db");
    copyFileSync(file, path);
    chmodSync(path, 0o600);
    const copy = new Database(file, path);
    copy.onClose = () => rmSync(folder, { recursive: true, force: true });
    copy.migrate(migrations).exec("PRAGMA query_only = ON");
    return copy;
  }

  private constructor(file: string, path: string) {
    this.file = file;
    this.db = this.guarded(() => new Libsql(path));
    // The rollback journal stays: this SQLite is older than a fix for corruption in WAL mode.
    this.exec("PRAGMA busy_timeout = 30000; PRAGMA synchronous = FULL");
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.guarded(() => this.db.prepare(sql).all(values) as Row[]);
  }

  run(sql: string, ...values: SqlValue[]): void {
    const write = () => {
      const statement = this.statements.get(sql) ?? this.db.prepare(sql);
      this.statements.set(sql, statement);
      statement.run(values);
    };
    this.guarded(() => (this.db.inTransaction ? write() : this.transaction(write)));
  }

  exec(script: string): void {
    this.guarded(() => this.db.exec(script));
  }

  /** All that `work` writes, or nothing. */
  transaction<T>(work: () => T): T {
    return this.guarded(() => {
      this.db.exec("BEGIN IMMEDIATE");
      try {
        const result = work();
        this.db.exec("COMMIT");
        return result;
      } finally {
        // On a full disk SQLite has rolled back already, and saying so again would hide the cause.
        if (this.db.inTransaction) this.db.exec("ROLLBACK");
      }
    });
  }

  close(): void {
    this.isClosed = true;
    // The file stays open for as long as a statement is held.
    this.statements.clear();
    this.db.close();
    this.onClose?.();
  }

  private migrate(migrations: readonly ((db: Database) => void)[]): this {
    const format = () => this.all<{ user_version: number }>("PRAGMA user_version")[0]?.user_version ?? 0;
    if (format() > migrations.length) {
      const next = "Upgrade Pericia, or choose another folder with --store.";
      throw new PericiaError("usage", `The store ${this.file} was written by a newer Pericia.`, next);
    }
    if (format() === migrations.length) return this;
    this.transaction(() => {
      for (const migration of migrations.slice(format())) migration(this);
      this.exec(`PRAGMA user_version = ${migrations.length}`);
    });
    return this;
  }

  private guarded<T>(work: () => T): T {
    // libsql would abort the process.
    if (this.isClosed) throw new TypeError(`The store ${this.file} was used after it was closed.`);
    try {
      return work();
    } catch (cause) {
      if (cause instanceof PericiaError) throw cause;
      const isDamaged = /not a database|malformed/.test(messageOf(cause));
      const fix = isDamaged
        ? "Move it away to start afresh"
        : "Check that it can be written and that the disk has room";
      const message = `The store ${this.file} cannot be used: ${messageOf(cause)}.`;
      throw new PericiaError("unavailable", message, `${fix}, or choose another folder with --store.`, { cause });
    }
  }
}

/** Holds `file` until the returned function is called or this process dies. Undefined if another holds it. */
export function tryLock(file: string, waitMs: number): (() => void) | undefined {
  let db: Libsql.Database | undefined;
  try {
    db = new Libsql(file);
    db.exec(`PRAGMA busy_timeout = ${waitMs}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);
  } catch (error) {
    db?.close();
    if (/locked|busy/i.test(messageOf(error))) return undefined;
    const next = "Check that the store can be written and that the disk has room.";
    throw new PericiaError("unavailable", `${file} cannot be locked: ${messageOf(error)}.`, next, { cause: error });
  }
  return () => {
    // A commit would write to the file, and the disk may be full.
    db.exec("ROLLBACK");
    db.close();
  };
}
