import wrapAnsi from "wrap-ansi";
import { count, oneLine } from "../base/text.ts";
import type { Progress } from "../experiment/context.ts";
import { searchTrialName } from "../improve/progress.ts";
import { causeOf } from "../report/causes.ts";
import { Page, visible } from "../report/layout.ts";
import { decimal, duration } from "../report/numbers.ts";
import { describeAgent, subjectNames } from "../report/wording.ts";
import { total } from "../stats/lift.ts";
import type { Manifest, Run } from "../store/run.ts";
import type { TrialSummary } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";
import { terminalOf } from "./terminal.ts";

const BAR = 20;
const MARKS = { passed: "✓", failed: "✗", error: "!" } as const;

/** A line for each trial as it ends, or for each suite where there are several. In a terminal, a status line is below them. */
export class ProgressDisplay {
  private readonly stream: NodeJS.WriteStream;
  private readonly running = new Set<string>();
  /** The runs that have begun, by their ids. */
  private readonly runs = new Map<string, { run: Run; done: number; total: number }>();
  private batch: readonly Run[] = [];
  private hasManySuites = false;
  private ended = 0;
  private since = 0;
  private status = "";
  private lastTenth = "";
  private ticker: NodeJS.Timeout | undefined;

  constructor(stream: NodeJS.WriteStream) {
    this.stream = stream;
  }

  show(progress: Progress): void {
    switch (progress.type) {
      case "notice":
        this.print(progress.text);
        return;
      case "download":
        this.showDownload(progress);
        return;
      case "batch":
        this.batch = progress.runs;
        this.hasManySuites = new Set(ofSuites(progress.runs).map(({ manifest }) => manifest.suite.file)).size > 1;
        this.runs.clear();
        this.ended = 0;
        if (this.hasManySuites) this.print(describeBatch(ofSuites(progress.runs), progress.parallel));
        return;
      case "run": {
        const { run, parallel } = progress;
        this.since ||= Date.now();
        this.ticker ??= setInterval(() => this.showCounts(), 1000).unref();
        this.runs.set(run.id, { run, done: 0, total: 0 });
        if (run.manifest.kind === "neighbours") this.print(`Probing the neighbours of ${subjectOf(run.manifest)}.`);
        else if (run.manifest.kind !== "improve" && !this.hasManySuites) this.print(describeStart(run, parallel));
        return;
      }
      case "planned":
        Object.assign(this.runs.get(progress.run) ?? {}, { done: progress.done, total: progress.total });
        break;
      case "started":
        this.running.add(this.labelOf(progress.run) + trialName(progress.slot));
        break;
      case "trial":
        this.showTrial(progress.run, progress.trial);
        break;
      case "ended":
        if (this.showEnd(progress.run)) return;
    }
    this.showCounts();
  }

  print(text: string): void {
    this.write(new Page(terminalOf(this.stream)).text(text).toString());
  }

  close(): void {
    clearInterval(this.ticker);
    this.ticker = undefined;
    this.running.clear();
    this.setStatus("");
  }

  /** What tells a run's trials from those of the others in its batch. */
  private labelOf(id: string): string {
    const manifest = this.runs.get(id)?.run.manifest;
    if (manifest?.kind === "neighbours") return "neighbours: ";
    if (!manifest || (!this.hasManySuites && ofSuites(this.batch).length < 2)) return "";
    const [agent = ""] = manifest.tasks.map((task) => describeAgent(task.agent));
    return `${this.hasManySuites ? subjectOf(manifest) : agent}: `;
  }

  private showTrial(id: string, trial: TrialSummary): void {
    const state = this.runs.get(id);
    if (!state) return;
    this.running.delete(this.labelOf(id) + trialName(trial));
    state.done++;
    if ((this.hasManySuites || state.run.manifest.kind === "neighbours") && !trial.error) return;
    const line = `${`${state.done}/${state.total}`.padStart(7)} ${this.labelOf(id)}${describeTrial(trial, state.run.manifest)}`;
    this.write(`${this.fit(line)}\n`);
  }

  /** Whether that was the last run. */
  private showEnd(id: string): boolean {
    const state = this.runs.get(id);
    this.ended++;
    if (state && this.hasManySuites) {
      const place = `${this.ended}/${this.batch.length}`.padStart(7);
      this.write(`${this.fit(`${place} ${this.labelOf(id)}${count(state.done, "trial")}`)}\n`);
    }
    if (this.ended < this.batch.length) return false;
    this.close();
    if (this.since) this.write("\n");
    this.since = 0;
    return true;
  }

  private showCounts(): void {
    const shares = [...this.runs.values()].map(({ done, total }) => (total > 0 ? Math.min(1, done / total) : 0));
    const share = total(shares) / Math.max(this.batch.length, shares.length);
    if (this.since)
      this.setStatus(`${bar(share)} ${duration(Date.now() - this.since)}  ${[...this.running].join(", ")}`);
  }

  private showDownload({ label, done, total }: Progress & { type: "download" }): void {
    const share = total > 0 ? done / total : 0;
    const line = `${bar(share)} ${Math.floor(share * 100)}% ${label}`;
    const tenth = `${Math.floor(share * 10)} ${label}`;
    if (tenth !== this.lastTenth && (!this.stream.isTTY || share >= 1)) this.print(line);
    this.lastTenth = tenth;
    this.setStatus(share >= 1 ? "" : line);
  }

  private setStatus(text: string): void {
    const status = this.stream.isTTY && text ? this.fit(text) : "";
    if (status !== this.status) this.stream.write(`\r\x1b[2K${status}`);
    this.status = status;
  }

  private write(lines: string): void {
    this.stream.write(this.status ? `\r\x1b[2K${lines}${this.status}` : lines);
  }

  private fit(text: string): string {
    const flat = visible(text).replace(/[\n\t]/g, " ");
    if (!this.stream.isTTY) return flat;
    return (
      wrapAnsi(flat, terminalOf(this.stream).width - 1, { hard: true, wordWrap: false, trim: false }).split("\n")[0] ??
      ""
    );
  }
}

function bar(share: number): string {
  return "█".repeat(Math.round(Math.min(1, share) * BAR)).padEnd(BAR, "░");
}

function ofSuites(runs: readonly Run[]): Run[] {
  return runs.filter(({ manifest }) => manifest.kind !== "neighbours");
}

function subjectOf({ arms }: Manifest): string {
  return subjectNames(arms[0]?.skills ?? [], arms[0]?.plugin);
}

function verbOf({ manifest, trials }: Run): string {
  const verbs = {
    eval: "Evaluating",
    triggers: "Probing",
    validate: "Checking the graders of",
    improve: "Improving",
    neighbours: "Probing",
  };
  return trials.length > 0 ? "Resuming" : verbs[manifest.kind];
}

function describeSetup(tasks: Manifest["tasks"], withAgents = true): string {
  const all = (pick: (task: (typeof tasks)[number]) => string | string[]) =>
    [...new Set(tasks.flatMap(pick))].join(", ");
  const judges = all((task) => task.judges);
  const who = `Agent: ${all((task) => describeAgent(task.agent))}.${judges && ` Judge: ${judges}.`} `;
  return `${withAgents ? who : ""}Sandbox: ${all((task) => task.sandbox.kind)}.`;
}

function describeBatch(runs: readonly Run[], parallel: number): string {
  const [first] = runs;
  const tasks = runs.flatMap(({ manifest }) => manifest.tasks);
  const suites = count(new Set(runs.map(({ manifest }) => manifest.suite.file)).size, "suite");
  const size =
    first?.manifest.kind === "triggers" ? count(tasks.length, "query", "queries") : count(tasks.length, "task");
  return `${first && verbOf(first)} ${suites} with ${size}, ${parallel} at a time.\n${describeSetup(tasks, first?.manifest.kind !== "validate")}`;
}

function describeStart(run: Run, parallel: number): string {
  const { id, manifest } = run;
  const { tasks, kind } = manifest;
  if (kind === "validate") return `${verbOf(run)} ${count(tasks.length, "task")}. ${describeSetup(tasks, false)}`;
  const stopsEarly = kind === "eval" ? manifest.stopping : kind === "triggers" && manifest.leastTrials;
  const times = `${stopsEarly ? "up to " : ""}${[...new Set(tasks.map((task) => task.trials))].join(", ")}`;
  const against =
    kind === "eval" &&
    manifest.baseline &&
    (manifest.baseline.version === null ? " and without" : ` and with ${manifest.baseline.version}`);
  const size =
    kind === "eval"
      ? `${count(tasks.length, "task")} × ${times} with the skill${against || ""}`
      : `${count(tasks.length, "query", "queries")} × ${times}`;
  return [
    `${verbOf(run)} ${subjectOf(manifest)} (run ${id})`,
    describeSetup(tasks),
    `${size}, ${parallel} at a time.`,
  ].join("\n");
}

export function describeTrial(trial: TrialSummary, manifest?: Manifest): string {
  const { status, reward, error, limit, loaded, confirmation, reusedFrom, agentMs } = trial;
  const query = manifest?.kind === "triggers" && manifest.tasks.find(({ name }) => name === trial.task)?.query;
  if (query && !error)
    return `${MARKS[status]} ${loaded?.length ? "loaded    " : "not loaded"}  ${oneLine(query.query, 56)}`;
  if (manifest?.kind === "validate")
    return `${error ? "!" : " "} ${trial.task}: ${trial.arm === "with" ? "the solution" : "doing nothing"} ${error ? "ended in an error" : status}`;
  const name = manifest?.kind === "improve" ? searchTrialName(trial) : trialName(trial);
  const facts = [
    reward !== null && decimal(reward),
    reusedFrom ? "reused" : duration(agentMs),
    loaded?.length && "loaded",
    confirmation && "to confirm",
    (error || limit) && oneLine(error?.message ?? causeOf(trial).cause, 160),
  ];
  return `${MARKS[status]} ${oneLine(name, 200)}  ${facts.filter(Boolean).join("  ")}`;
}
