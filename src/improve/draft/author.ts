import { relative } from "node:path";
import type { ModelMessage } from "ai";
import { messageOf, PericiaError } from "../../base/error.ts";
import { count, oneLine } from "../../base/text.ts";
import { readConfig } from "../../config/project.ts";
import { trialVariables } from "../../experiment/plan/variables.ts";
import type { ResourcePool } from "../../experiment/resources.ts";
import { callModel } from "../../models/call.ts";
import { modelFromCredentials, modelId, parseModel } from "../../models/choose.ts";
import type { Model } from "../../models/open.ts";
import { Bill } from "../../models/prices.ts";
import { type Credentials, HOSTED, hasCredential, providerKeys } from "../../models/providers.ts";
import type { AgentProgram, SandboxKind } from "../../sandbox/sandbox.ts";
import { createRedactor } from "../../trial/redact.ts";
import { estimateDrafts } from "./estimate.ts";
import { FILE_FORMAT, type Files, filesIn, folderAside, isPlainPath, writeFiles } from "./files.ts";

/** The first draft, and three repairs. */
const ROUNDS = 4;
const TIME = { budgetMs: 900_000, stallMs: 180_000 };

export interface AuthorRequest {
  /** `provider/model`, or a client such as `agent/claude`. */
  model?: string;
  /** Where drafted scripts run when they are checked. */
  sandbox?: SandboxKind;
}

export interface DraftRequest {
  /** What is being drafted, as in "the suite". */
  subject: string;
  system: string;
  prompt: string;
  /** Why a file may not be written, if it may not. */
  refusal(path: string): string | undefined;
  /** What is wrong with a draft, in words for the model. It may change the files. */
  faultsOf(files: Files): Promise<string[]>;
}

/** The flag, then pericia.yaml, then the one credential. The embedded model is too weak to be chosen unasked. */
export function chooseAuthor(flag: string | undefined, credentials: Credentials, dir: string, cwd: string) {
  const config = readConfig([dir, cwd], cwd);
  // A client's short name for a model, such as sonnet, means nothing to a provider.
  const isUsable = config.model && !config.model.startsWith("local") && (config.agent ?? "builtin") === "builtin";
  const named = flag ?? (isUsable ? config.model : undefined);
  if (named !== undefined) return named.startsWith("agent/") ? named : modelId(parseModel(named));
  const hasAny = HOSTED.some((provider) => hasCredential(provider, credentials));
  return hasAny ? modelFromCredentials(credentials, "--model") : undefined;
}

/** A model that writes files, and is shown their faults until none is left. */
export class Author {
  readonly model: Model;
  readonly bill = new Bill();
  readonly pool: ResourcePool;
  readonly request: AuthorRequest;
  readonly keys: readonly string[];
  private readonly secrets: readonly string[];

  /** The sandbox is opened too, so that a machine without one is found out before anything is spent. */
  static async open(id: string, credentials: Credentials, pool: ResourcePool, request: AuthorRequest) {
    const { sandbox: kind = "os" } = request;
    const inContainer = kind === "docker";
    const sandbox = ({ mounts, programs }: { mounts: string[]; programs: AgentProgram[] }) =>
      pool.sandbox(kind, { mounts, hidden: [], container: inContainer ? { programs, network: false } : undefined });
    const model = await pool.model(id, credentials, { sandbox, inContainer });
    await sandbox({ mounts: [], programs: [] });
    return new Author(model, credentials, pool, request);
  }

  private constructor(model: Model, credentials: Credentials, pool: ResourcePool, request: AuthorRequest) {
    this.model = model;
    this.keys = providerKeys(credentials);
    this.secrets = [...this.keys, ...trialVariables(credentials, {}, []).secrets];
    this.pool = pool;
    this.request = request;
  }

  /** Gives a faultless draft to `deliver`. Any other is put aside in the store, since it was paid for. */
  async draft<T>(commission: DraftRequest, deliver: (files: Files) => T): Promise<T> {
    const files: Files = new Map();
    try {
      await this.revise(commission, files);
      return deliver(files);
    } catch (error) {
      if (files.size === 0 || this.pool.signal.aborted) throw error;
      const { cwd } = this.pool.context;
      const aside = folderAside(cwd);
      writeFiles(aside, files);
      const next = `${error instanceof PericiaError ? `${error.next}\n` : ""}The last draft is in ${relative(cwd, aside)}.`;
      throw new PericiaError("unavailable", messageOf(error), next, { cause: error });
    }
  }

  private async revise({ subject, system, prompt, refusal, faultsOf }: DraftRequest, files: Files): Promise<void> {
    const notice = (text: string) => this.pool.notice(text);
    const { text: redact } = createRedactor(this.secrets);
    const messages: ModelMessage[] = [{ role: "user", content: redact(prompt) }];
    this.pool.context.onlyEstimate?.(estimateDrafts(this.model.id, system + prompt, ROUNDS));
    notice(`Drafting ${subject} with ${this.model.id}.`);
    for (let round = 1; ; round++) {
      const reply = await this.ask(`${system}\n\n${FILE_FORMAT}`, messages);
      const sent = filesIn(reply.text);
      const faults = sent.size === 0 ? ["The reply holds no file between === FILE: path === and === END ===."] : [];
      for (const [path, text] of sent) {
        const why = isPlainPath(path) ? (refusal(path) ?? clash(path, files)) : "It is not a plain relative path.";
        if (text.trim() === "") files.delete(path);
        else if (why) faults.push(`${path} was not accepted. ${why}`);
        else files.set(path, text);
      }
      if (files.size > 0) faults.push(...(await faultsOf(files)));
      if (faults.length === 0) return;
      if (reply.cutShort) faults.push("The reply was cut off. Send the files that are missing.");
      const list = (most: number) => faults.map((fault) => `- ${oneLine(fault, most)}`).join("\n");
      if (round === ROUNDS) {
        const message = `After ${ROUNDS} drafts ${subject} still has faults, so it was not written:\n${list(400)}`;
        throw new PericiaError("unavailable", message, "Try a stronger --model, or finish it by hand.");
      }
      notice(`Draft ${round} has ${count(faults.length, "fault")}, and goes back for repair:\n${list(150)}`);
      const request = `The draft has these faults:\n${list(2000)}\n\nSend again, in full, only the files that change.`;
      messages.push(
        { role: "assistant", content: reply.text || "(nothing)" },
        { role: "user", content: redact(request) },
      );
    }
  }

  private async ask(system: string, messages: ModelMessage[]) {
    const { id } = this.model;
    const reply = await callModel(this.model, { system, messages, signal: this.pool.signal, ...TIME });
    if (reply.kind === "reply") {
      this.bill.add(reply.usage, id);
      return reply;
    }
    const cause = {
      context: `The material does not fit in the context of ${id}.`,
      late: `${id} took over 15 minutes.`,
    };
    const message = reply.kind === "failed" ? reply.message : cause[reply.kind];
    throw new PericiaError("unavailable", message, "Try again, or choose another model with --model.");
  }
}

/** Two paths that one folder cannot hold, at least where letter case is ignored. */
function clash(path: string, files: Files): string | undefined {
  const holds = (one: string, other: string) => `${other}/`.toLowerCase().startsWith(`${one}/`.toLowerCase());
  const other = [...files.keys()].find((one) => one !== path && (holds(one, path) || holds(path, one)));
  return other && `It clashes with ${other}.`;
}
