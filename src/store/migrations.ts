import type { Database } from "./database.ts";

/** Entry n takes a store from format n to n + 1. They are only ever added, and use none of today's types. */
export const MIGRATIONS: ((db: Database) => void)[] = [createFormat1, oneModelOfARun];

function createFormat1(db: Database): void {
  db.exec(`
    CREATE TABLE runs (
      id TEXT PRIMARY KEY, batch TEXT NOT NULL, suite TEXT NOT NULL, origin TEXT NOT NULL, status TEXT NOT NULL,
      stop_reason TEXT NOT NULL, started_at TEXT NOT NULL, ended_at TEXT, manifest TEXT NOT NULL);
    CREATE INDEX runs_by_suite ON runs (suite);
    CREATE INDEX runs_by_batch ON runs (batch);
    CREATE TABLE trials (
      run TEXT NOT NULL REFERENCES runs (id), name TEXT NOT NULL, reuse_key TEXT, finished_at TEXT NOT NULL,
      summary TEXT NOT NULL, detail TEXT NOT NULL, PRIMARY KEY (run, name));
    CREATE INDEX trials_by_reuse_key ON trials (reuse_key, finished_at) WHERE reuse_key IS NOT NULL;
    CREATE TABLE notes (
      run TEXT NOT NULL REFERENCES runs (id), trial TEXT NOT NULL, note TEXT NOT NULL, PRIMARY KEY (run, trial));
    CREATE TABLE hand_grades (
      run TEXT NOT NULL REFERENCES runs (id), trial TEXT NOT NULL, passed INTEGER NOT NULL, PRIMARY KEY (run, trial));
    CREATE TABLE improvements (id TEXT, suite TEXT, origin TEXT, state TEXT);
    CREATE TABLE improvement_trials (improvement TEXT, name TEXT, summary TEXT, detail TEXT);
    CREATE TABLE trigger_runs (id TEXT, suite TEXT, run TEXT);
    CREATE TABLE probes (run TEXT, probe TEXT);`);
}

// Of format 1's JSON, only what the migration reads. The rest is carried over as it is.
type Fields = Record<string, unknown>;
type OldSkill = { name: string; hash?: string };
type OldQuery = { query: string; shouldTrigger: boolean };
type OldManifest = { skills: OldSkill[]; tasks: Fields[]; baseline: { version: unknown; skills: OldSkill[] } | null };
type OldRun = { id: string; status: string; stopReason: unknown; startedAt: string; endedAt: string | null };
type OldProbe = OldQuery & Fields & { outcome: string; others: string[]; tools: string[] };
type OldTriggerRun = OldRun & Fields & { skills: OldSkill[]; rivals: string[]; queries: OldQuery[] };
type OldImprovement = OldRun & {
  goal: string;
  settings: Fields;
  manifest: OldManifest;
  allotment: { search: string[]; confirm: string[] };
  spent: { tokens: number; cost: number | null };
};

/** Trigger runs and improvements become runs like any other, and a run's skills get arms and roles. */
function oneModelOfARun(db: Database): void {
  db.exec(`
    ALTER TABLE runs ADD kind TEXT NOT NULL DEFAULT 'eval';
    ALTER TABLE runs ADD queue TEXT;
    ALTER TABLE runs ADD search TEXT;
    ALTER TABLE runs ADD spent_tokens REAL NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD spent_cost REAL DEFAULT 0;
    UPDATE trials SET reuse_key = NULL WHERE reuse_key IS NOT NULL;
    UPDATE trials SET name = json_quote('confirm ' || json_extract(name, '$')) WHERE json_extract(summary, '$.confirmation');`);
  for (const row of db.all<{ id: string; manifest: string }>("SELECT id, manifest FROM runs")) {
    const { skills, baseline, sequential, ...rest }: OldManifest & Fields = JSON.parse(row.manifest);
    if (sequential) Object.assign(rest, { stopping: stoppingOf(db, row.id, Number(rest.tasks[0]?.trials)) });
    const arms = [armOf("with", skills), ...(baseline ? [armOf("baseline", baseline.skills)] : [])];
    const manifest = { ...rest, kind: "eval", arms, baseline: baseline && { version: baseline.version } };
    db.run("UPDATE runs SET manifest = ? WHERE id = ?", JSON.stringify(manifest), row.id);
  }
  moveTriggerRuns(db);
  moveImprovements(db);
  db.exec("DROP TABLE probes; DROP TABLE trigger_runs; DROP TABLE improvement_trials; DROP TABLE improvements");
}

/** The one rule by which a sequential run of format 1 stopped. */
function stoppingOf(db: Database, run: string, cap: number): Fields {
  const zs = [3.481, 3.152, 2.951, 2.794, 2.661, 2.545, 2.441, 2.345, 2.257, 2.174];
  const futilities = [0, 0, 0.119, 0.382, 0.631, 0.873, 1.117, 1.371, 1.657, 2.174];
  const sql = `SELECT min(json_extract(summary, '$.index')) AS first FROM trials
    WHERE run = ? AND json_extract(summary, '$.confirmation')`;
  return {
    looks: zs.map((z, i) => ({ trials: (cap * (i + 1)) / zs.length, z, futility: futilities[i] })),
    taskTrials: 0,
    firstConfirmation: db.all<{ first: number | null }>(sql, run)[0]?.first ?? cap,
  };
}

function moveTriggerRuns(db: Database): void {
  for (const row of db.all<{ suite: string; run: string }>("SELECT suite, run FROM trigger_runs ORDER BY rowid")) {
    const old: OldTriggerRun = JSON.parse(row.run);
    const { agent, trials, maxCalls, threshold, ci, notices } = old;
    const task = { trials, agent, skillsDir: "", sandbox: { kind: "os", version: "not recorded" }, judges: [] };
    const rivals = old.rivals.map((name) => ({ name, role: "rival" }));
    insertRun(db, old, row.suite, "", {
      kind: "triggers",
      pericia: "0.1.0",
      suite: { file: row.suite, hash: "" },
      tasks: old.queries.map((query) => queryTask(task, query)),
      arms: [armOf("with", [...old.skills, ...rivals])],
      settings: {},
      maxCalls,
      threshold,
      ci,
      notices,
    });
    const subjects = old.skills.map(({ name }) => name);
    for (const { probe } of db.all<{ probe: string }>(
      "SELECT probe FROM probes WHERE run = ? ORDER BY rowid",
      old.id,
    )) {
      const found: OldProbe = JSON.parse(probe);
      // Confirmations were numbered afresh.
      const index = Number(found.index) + (found.confirmation ? Number(trials) : 0);
      insertTrial(db, old, { ...trialOfProbe(found, subjects), arm: "with", index, confirmation: found.confirmation });
    }
  }
}

function moveImprovements(db: Database): void {
  type Row = { suite: string; origin: string; state: string };
  for (const row of db.all<Row>("SELECT suite, origin, state FROM improvements ORDER BY rowid")) {
    const old: OldImprovement = JSON.parse(row.state);
    const { id, goal, settings, manifest, allotment, spent, ...search } = old;
    const queries = [...new Set([...allotment.search, ...allotment.confirm])].map((name) => ({
      query: name.slice("load: ".length),
      shouldTrigger: name.startsWith("load"),
    }));
    const tasks = goal === "description" ? queries.map((query) => queryTask(manifest.tasks[0], query)) : manifest.tasks;
    const arms = [armOf("original", manifest.skills)];
    insertRun(db, old, row.suite, row.origin, { ...manifest, kind: "improve", goal, settings, tasks, arms });
    const state = JSON.stringify({ ...search, split: allotment });
    db.run(
      "UPDATE runs SET search = ?, spent_tokens = ?, spent_cost = ? WHERE id = ?",
      state,
      spent.tokens,
      spent.cost,
      id,
    );

    // One at a time, since the details of a long search do not fit in memory together.
    const rowids = db.all<{ n: number }>(
      "SELECT rowid AS n FROM improvement_trials WHERE improvement = ? ORDER BY n",
      id,
    );
    for (const { n } of rowids) {
      const [trial] = db.all<{ summary: string; detail: string }>(
        "SELECT * FROM improvement_trials WHERE rowid = ?",
        n,
      );
      const { stage, version, task, index, error }: Fields = JSON.parse(trial?.summary ?? "");
      const detail = JSON.parse(trial?.detail ?? "");
      const record = "query" in detail ? trialOfProbe(detail, [manifest.skills[0]?.name ?? ""]) : detail;
      insertTrial(db, old, {
        ...record,
        task,
        arm: version,
        index,
        error,
        confirmation: stage === "confirm" || undefined,
      });
    }
  }
}

/** A required sibling was only in the arm with the skill, so it counts as part of the subject. */
function armOf(name: string, skills: OldSkill[]) {
  return {
    name,
    skills: skills.map((skill) => ({ role: "subject", hash: "", dir: "", description: "", files: {}, ...skill })),
  };
}

function taskNameOf({ query, shouldTrigger }: OldQuery): string {
  return `${shouldTrigger ? "load" : "skip"}: ${query}`;
}

function queryTask(task: Fields | undefined, query: OldQuery): Fields {
  return { ...task, name: taskNameOf(query), query, passAt: null, inputHash: "", gradingHash: "", loadChecks: [] };
}

/** A probe kept only the names of its tools and the start of its last message. */
function trialOfProbe(probe: OldProbe, subjects: string[]): Fields {
  const { outcome, listed, usage, cost } = probe;
  const isRight = (outcome === "fired") === probe.shouldTrigger;
  return {
    task: taskNameOf(probe),
    status: outcome === "error" ? "error" : isRight ? "passed" : "failed",
    reward: outcome === "error" ? null : Number(isRight),
    error: outcome === "error" ? { source: "agent", message: probe.error } : undefined,
    loaded: outcome === "fired" ? subjects : [],
    alsoLoaded: probe.others,
    listed,
    grades: [],
    missing: [],
    refused: [],
    replaced: [],
    toolCalls: probe.tools.length,
    usage,
    cost,
    judgeUsage: null,
    judgeCost: null,
    agentMs: 0,
    modelVersion: null,
    prompt: probe.query,
    trajectory: probe.tools.map((name) => ({ type: "tool", name, input: null, output: "", failed: false })),
    finalMessage: probe.said,
    changes: [],
    outside: [],
  };
}

function insertRun(
  db: Database,
  run: OldRun,
  suite: string,
  origin: string,
  manifest: Fields & { kind: string },
): void {
  const { id, status, stopReason, startedAt, endedAt } = run;
  const columns = "id, batch, suite, origin, status, stop_reason, started_at, ended_at, manifest, kind";
  const values = [id, id, suite, origin, status, JSON.stringify(stopReason), startedAt, endedAt];
  const sql = `INSERT INTO runs (${columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  db.run(sql, ...values, JSON.stringify(manifest), manifest.kind);
}

function insertTrial(db: Database, run: OldRun, record: Fields): void {
  const {
    prompt,
    trajectory,
    finalMessage,
    changes,
    outside,
    finishedAt = run.endedAt ?? run.startedAt,
    ...rest
  } = record;
  const name = `${rest.confirmation ? "confirm " : ""}${rest.task}/${rest.arm}/${rest.index}`;
  const [summary, detail] = [
    { ...rest, finishedAt },
    { prompt, trajectory, finalMessage, changes, outside },
  ];
  const values = [JSON.stringify(name), String(finishedAt), JSON.stringify(summary), JSON.stringify(detail)];
  db.run("INSERT INTO trials VALUES (?, ?, NULL, ?, ?, ?)", run.id, ...values);
}
