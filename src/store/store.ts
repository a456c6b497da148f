import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { oneLine } from "../base/text.ts";
import {
  type Slot,
  type TrialRecord,
  type TrialSummary,
  trialDetailSchema,
  trialSummarySchema,
} from "../trial/record.ts";
import { slotKey, trialName } from "../trial/slot.ts";
import { Database, type SqlValue } from "./database.ts";
import { locateStore, originOf, prepareStore, type StoreLocation } from "./location.ts";
import { Locks } from "./locks.ts";
import { MIGRATIONS } from "./migrations.ts";
import {
  type Manifest,
  manifestSchema,
  type Note,
  noteSchema,
  type Run,
  type RunHeader,
  type RunKind,
  type RunStatus,
  statusSchema,
} from "./run.ts";
import { type SearchState, searchStateSchema } from "./search.ts";

/** Runs of one kind, or of any. */
export interface RunFilter<Kind extends RunKind> {
  kind?: Kind;
  /** The suite's file. */
  suite?: string;
  /** An id, or its start or end. */
  id?: string;
  batch?: string;
  limit?: number;
}

/** Sorts by time, and is short enough to type. */
export function newId(): string {
  const time = new Date().toISOString().replace(/[-:]/g, "").replace("T", "-").slice(0, 15);
  return `${time}-${randomBytes(3).toString("hex")}`;
}

/** Opens the store for the length of `use`. It gives undefined where nothing was ever stored. */
export function withStore<T>(where: { cwd: string; store?: string }, use: (store: Store) => T): T | undefined {
  const store = Store.existing(locateStore(where.store, where.cwd));
  try {
    return store && use(store);
  } finally {
    store?.close();
  }
}

/** Runs, their trials, and what people have said of them. Any number of processes may use one store at once. */
export class Store {
  readonly location: StoreLocation;
  private readonly db: Database;
  private readonly locks: Locks;

  static create(location: StoreLocation): Store {
    prepareStore(location);
    return new Store(location);
  }

  /** Undefined where nothing was ever stored. */
  static existing(location: StoreLocation): Store | undefined {
    return existsSync(location.database) ? new Store(location) : undefined;
  }

  private constructor(location: StoreLocation) {
    this.location = location;
    this.locks = new Locks(location);
    this.db = Database.open(location.database, MIGRATIONS);
  }

  /** Records a new run, which is this process's until `end`. */
  begin<Kind extends RunKind>(batch: string, manifest: Manifest<Kind>, search?: SearchState): Run<Kind> {
    const id = newId();
    const startedAt = new Date().toISOString();
    this.hold(id);
    const columns = "id, batch, kind, suite, origin, started_at, manifest, search, status, stop_reason";
    const values = [id, batch, manifest.kind, manifest.suite.file, originOf(this.location), startedAt];
    const sql = `INSERT INTO runs (${columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'running', 'null')`;
    this.db.run(sql, ...values, JSON.stringify(manifest), search ? JSON.stringify(search) : null);
    return { id, batch, status: "running", stopReason: null, startedAt, endedAt: null, manifest, trials: [] };
  }

  /** Takes an unfinished run over, with the settings that it now has. */
  reopen<Kind extends RunKind>(header: RunHeader<Kind>): Run<Kind> {
    prepareStore(this.location);
    this.hold(header.id);
    const sql = "UPDATE runs SET status = 'running', stop_reason = 'null', ended_at = NULL, manifest = ? WHERE id = ?";
    this.db.run(sql, JSON.stringify(header.manifest), header.id);
    return this.withTrials({ ...header, status: "running", stopReason: null, endedAt: null });
  }

  end(id: string, status: Exclude<RunStatus, "running">, reason: string | null = null): void {
    const sql = "UPDATE runs SET status = ?, stop_reason = ?, ended_at = ?, queue = NULL WHERE id = ?";
    this.db.run(sql, status, JSON.stringify(reason), new Date().toISOString(), id);
    this.locks.release(id);
  }

  /** Newest first. */
  headers<Kind extends RunKind>({ kind, suite, id, batch, limit }: RunFilter<Kind> = {}): RunHeader<Kind>[] {
    const sql = `SELECT id, batch, status, stop_reason, started_at, ended_at, manifest FROM runs
      WHERE (?1 IS NULL OR kind = ?1) AND (?2 IS NULL OR suite = ?2) AND (?3 IS NULL OR batch = ?3)
        AND (?4 IS NULL OR instr(id, ?4) = 1 OR substr(id, -length(?4)) = ?4)
      ORDER BY started_at DESC, rowid DESC LIMIT ?5`;
    type Row = Record<"id" | "batch" | "status" | "stop_reason" | "started_at" | "manifest", string>;
    const values = [kind ?? null, suite ?? null, batch ?? null, id ?? null, limit ?? -1];
    return this.db.all<Row & { ended_at: string | null }>(sql, ...values).map((row) => ({
      id: row.id,
      batch: row.batch,
      status: this.locks.statusOf(row.id, this.read(statusSchema, JSON.stringify(row.status), row.id)),
      stopReason: this.read(z.string().nullable(), row.stop_reason, row.id),
      startedAt: row.started_at,
      endedAt: row.ended_at,
      manifest: this.read(manifestSchema, row.manifest, row.id) as Manifest<Kind>,
    }));
  }

  /** The runs that one command began, in their order. */
  batch<Kind extends RunKind>({ batch, manifest }: Pick<RunHeader<Kind>, "batch" | "manifest">): RunHeader<Kind>[] {
    return this.headers<Kind>({ kind: manifest.kind, batch }).reverse();
  }

  withTrials<Kind extends RunKind>(header: RunHeader<Kind>): Run<Kind> {
    const rows = this.db.all<{ summary: string }>("SELECT summary FROM trials WHERE run = ? ORDER BY rowid", header.id);
    return { ...header, trials: rows.map((row) => this.read(trialSummarySchema, row.summary, header.id)) };
  }

  trial(run: string, slot: Slot): TrialRecord | undefined {
    const sql = "SELECT summary, detail FROM trials WHERE run = ? AND name = ?";
    const [row] = this.db.all<{ summary: string; detail: string }>(sql, run, JSON.stringify(slotKey(slot)));
    return (
      row && { ...this.read(trialSummarySchema, row.summary, run), ...this.read(trialDetailSchema, row.detail, run) }
    );
  }

  /** Saves a trial in place of any other in its slot. With a `reuseKey`, later runs can find it. */
  saveTrial(run: string, record: TrialRecord, reuseKey: string | null = null): TrialSummary {
    const { prompt, trajectory, finalMessage, changes, outside, toolLists, ...summary } = record;
    const parts = [summary, { prompt, trajectory, finalMessage, changes, outside, toolLists }].map((part) =>
      JSON.stringify(part),
    );
    const sql = "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?)";
    this.detachRemarks(run, record);
    this.db.run(sql, run, JSON.stringify(slotKey(record)), reuseKey, record.finishedAt, ...parts);
    return summary;
  }

  /**
   * Other runs' trials that were saved under `reuseKey` since a time: the newest run's first, each in its planned order.
   * The order in which they ended would put slow failures together.
   */
  reusable(reuseKey: string, since: Date, except: string): (TrialSummary & { run: string })[] {
    const sql = `SELECT run, summary FROM trials JOIN runs ON id = run WHERE reuse_key = ? AND finished_at > ? AND run != ?
      ORDER BY started_at DESC, run, json_extract(summary, '$.index') LIMIT 1000`;
    const rows = this.db.all<{ run: string; summary: string }>(sql, reuseKey, since.toISOString(), except);
    return rows.map(({ run, summary }) => ({ ...this.read(trialSummarySchema, summary, run), run }));
  }

  /** Keeps other runs' trials under `reuseKey` from being reused again. */
  retire(reuseKey: string, except: string): void {
    this.db.run("UPDATE trials SET reuse_key = NULL WHERE reuse_key = ? AND run != ?", reuseKey, except);
  }

  /** Adds one reply to what a run has spent. An unknown cost makes the total unknown. */
  addSpending(run: string, tokens: number, cost: number | null): void {
    const sql = "UPDATE runs SET spent_tokens = spent_tokens + ?, spent_cost = spent_cost + ? WHERE id = ?";
    this.db.run(sql, tokens, cost, run);
  }

  /** Every reply that a run has paid for, also in trials that were cut off or run again. */
  spending(run: string): { tokens: number; cost: number | null } {
    return { tokens: this.column(run, "spent_tokens") ?? 0, cost: this.column(run, "spent_cost") };
  }

  search(run: string): SearchState {
    return this.read(searchStateSchema, this.column<string>(run, "search") ?? "null", run);
  }

  saveSearch(run: string, search: SearchState): void {
    this.db.run("UPDATE runs SET search = ? WHERE id = ?", JSON.stringify(search), run);
  }

  /** The queue on which a run may have trials that nobody collected. It is forgotten when the run ends. */
  queueOf(run: string): string | null {
    return this.column(run, "queue");
  }

  saveQueue(run: string, address: string): void {
    this.db.run("UPDATE runs SET queue = ? WHERE id = ?", address, run);
  }

  /** Whether the run was begun in this very folder. What a copied store says was allowed or proven is hearsay. */
  isNative(run: string): boolean {
    const origin = originOf(this.location);
    return origin !== "" && this.column(run, "origin") === origin;
  }

  /** Newest first, for one suite file or for all. */
  notes(suite?: string): Note[] {
    const sql = `SELECT run, note FROM notes JOIN runs ON id = run WHERE ?1 IS NULL OR suite = ?1
      ORDER BY notes.rowid DESC`;
    const rows = this.db.all<{ run: string; note: string }>(sql, suite ?? null);
    return rows.map(({ run, note }) => this.read(noteSchema, note, run));
  }

  /** Makes a trial's note from its present text, with no other write in between. An empty one is removed. */
  updateNote(run: string, trial: string, edit: (present: string) => Note): Note {
    const key = [run, JSON.stringify(trial)];
    return this.db.transaction(() => {
      const [row] = this.db.all<{ note: string }>("SELECT note FROM notes WHERE run = ? AND trial = ?", ...key);
      const note = edit(row ? this.read(noteSchema, row.note, run).text : "");
      if (note.text === "") this.db.run("DELETE FROM notes WHERE run = ? AND trial = ?", ...key);
      else this.db.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", ...key, JSON.stringify(note));
      return note;
    });
  }

  /** Whether a person passed each trial of a run that they graded, by the trial's name. */
  handGrades(run: string): Map<string, boolean> {
    const sql = "SELECT trial, passed FROM hand_grades WHERE run = ?";
    const rows = this.db.all<{ trial: string; passed: number }>(sql, run);
    return new Map(rows.map((row) => [this.read(z.string(), row.trial, run), row.passed === 1]));
  }

  /** Null takes the grade back. */
  saveHandGrade(run: string, trial: string, passed: boolean | null): void {
    const key = [run, JSON.stringify(trial)];
    if (passed === null) this.db.run("DELETE FROM hand_grades WHERE run = ? AND trial = ?", ...key);
    else this.db.run("INSERT OR REPLACE INTO hand_grades VALUES (?, ?, ?)", ...key, Number(passed));
  }

  /** The runs that have a note or a hand grade. */
  annotated(): string[] {
    return this.db
      .all<{ run: string }>("SELECT run FROM notes UNION SELECT run FROM hand_grades")
      .map(({ run }) => run);
  }

  remove(run: string): void {
    this.db.transaction(() => {
      this.db.run("DELETE FROM trials WHERE run = ?", run);
      this.db.run("DELETE FROM runs WHERE id = ?", run);
    });
  }

  /** Gives the room of deleted rows back to the disk. */
  compact(): void {
    this.db.exec("VACUUM");
  }

  /** It writes nothing, since the disk may be full. A run that nobody holds reads as interrupted. */
  close(): void {
    this.locks.releaseAll();
    this.db.close();
  }

  /** What a person said of one attempt must not pass to the attempt that takes its slot. */
  private detachRemarks(run: string, next: TrialSummary): void {
    const sql = "SELECT summary FROM trials WHERE run = ? AND name = ?";
    const [row] = this.db.all<{ summary: string }>(sql, run, JSON.stringify(slotKey(next)));
    const old = row && this.read(trialSummarySchema, row.summary, run);
    if (!old || (old.attempt !== undefined && old.attempt === next.attempt)) return;
    const name = trialName(old);
    const replaced = JSON.stringify({ finishedAt: old.finishedAt, error: old.error?.message });
    const move = "UPDATE notes SET trial = ?, note = json_set(note, '$.replaced', json(?)) WHERE run = ? AND trial = ?";
    this.db.run(move, JSON.stringify(`${name} ${old.finishedAt}`), replaced, run, JSON.stringify(name));
    this.saveHandGrade(run, name, null);
  }

  private column<Value extends SqlValue>(run: string, name: string): Value | null {
    return this.db.all<{ value: Value }>(`SELECT ${name} AS value FROM runs WHERE id = ?`, run)[0]?.value ?? null;
  }

  private read<Schema extends z.ZodType>(schema: Schema, json: string, run: string): z.output<Schema> {
    try {
      return schema.parse(JSON.parse(json));
    } catch (cause) {
      const why = oneLine(cause instanceof z.ZodError ? z.prettifyError(cause) : String(cause));
      const message = `Run ${run} in the store ${this.location.database} is damaged: ${why}`;
      const next = "Bring the store back from a copy, or choose another folder with --store.";
      throw new PericiaError("unavailable", message, next, { cause });
    }
  }

  private hold(id: string): void {
    if (this.locks.take(id)) return;
    throw new PericiaError("usage", `Run ${id} is still going.`, `Watch it with "pericia report ${id}".`);
  }
}
