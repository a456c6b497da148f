import { relative } from "node:path";
import { messageOf, PericiaError } from "../../base/error.ts";
import { count, oneLine, typedWord } from "../../base/text.ts";
import { readConfig } from "../../config/project.ts";
import type { Context } from "../../experiment/context.ts";
import { ANY_HOST, flaggedHosts } from "../../experiment/plan/network.ts";
import { trialVariables } from "../../experiment/plan/variables.ts";
import { ResourcePool } from "../../experiment/resources.ts";
import { callModel } from "../../models/call.ts";
import { modelFromCredentials, modelId, parseModel } from "../../models/choose.ts";
import { stallLimit } from "../../models/failure.ts";
import type { Model } from "../../models/open.ts";
import { Bill } from "../../models/prices.ts";
import { type Credentials, HOSTED, hasCredential, providerKeys } from "../../models/providers.ts";
import type { AgentProgram, SandboxKind } from "../../sandbox/sandbox.ts";
import { createRedactor } from "../../trial/redact.ts";
import { estimateDrafts } from "./estimate.ts";
import { asReply, type Files, fileFormat, filesIn, isPlainPath } from "./files.ts";
import { type DraftPurpose, KeptDraft } from "./kept.ts";

/** The first draft, and three repairs. */
const ROUNDS = 4;
/** A model on a CPU says nothing while it reads a long prompt. */
const TIME = { budgetMs: 900_000, stallMs: stallLimit(Infinity) };
export const NO_AUTHOR = "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or pass --model.";

interface DraftMessage {
  role: "user" | "assistant";
  content: string;
}

export interface AuthorRequest {
  /** `provider/model`, or a client such as `agent/claude`. */
  model?: string;
  /** Where drafted scripts run when they are checked. */
  sandbox?: SandboxKind;
  /** The hosts that they may reach. */
  allowHosts?: string[];
}

export interface DraftRequest {
  /** What is being drafted, as in "the suite". */
  subject: string;
  system: string;
  prompt: string;
  /** The file that comes first, and that a reply means if it names none. */
  main: string;
  /** Set where an unfinished draft can be taken up again, as `kept`. */
  purpose?: DraftPurpose;
  kept?: KeptDraft;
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
  /** The hosts that the user has granted. */
  readonly hosts: Set<string>;
  private readonly refused = new Set<string>();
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
    this.hosts = new Set(flaggedHosts(request.allowHosts ?? []).map(({ host }) => host));
  }

  /** Gives a faultless draft to `deliver`. Any other stays in the store, since it was paid for. */
  async draft<T>(commission: DraftRequest, deliver: (files: Files) => T): Promise<T> {
    const { kept = new KeptDraft(this.pool.context.cwd), purpose } = commission;
    try {
      const delivered = deliver(await this.revise(commission, kept));
      kept.remove();
      return delivered;
    } catch (error) {
      if (!kept.place) throw error;
      const dir = purpose && typedWord(relative(this.pool.context.cwd, purpose.skill) || ".");
      const command = `pericia init ${dir} --resume${purpose?.mode === "replace" ? " --force" : ""}`;
      const where = `The last draft is in ${kept.place}.${dir ? ` To finish it, edited or as it is: ${command}` : ""}`;
      if (this.pool.signal.aborted) this.pool.notice(where);
      if (this.pool.signal.aborted) throw error;
      const next = `${error instanceof PericiaError ? `${error.next}\n` : ""}${where}`;
      throw new PericiaError("unavailable", messageOf(error), next, { cause: error });
    }
  }

  /** Which of these hosts the user has not granted, by a flag or when asked. They are asked once for each. */
  async ungranted(wanted: readonly string[]): Promise<string[]> {
    const open = [...new Set(wanted)].filter((host) => !this.hosts.has(host) && !this.hosts.has(ANY_HOST));
    const isNew = open.some((host) => !this.refused.has(host));
    const question = `The draft installs packages from ${open.join(", ")}. Allow that, in order to check it?`;
    const isGranted = isNew && (await this.pool.context.confirm?.(question));
    for (const host of open) (isGranted ? this.hosts : this.refused).add(host);
    return isGranted ? [] : open;
  }

  private async revise(commission: DraftRequest, kept: KeptDraft): Promise<Files> {
    const { subject, system, prompt, main, purpose } = commission;
    const notice = (text: string) => this.pool.notice(text);
    const messages: DraftMessage[] = [{ role: "user", content: `${prompt}\n\n${fileFormat(main)}` }];
    const files: Files = new Map();
    const earlier = asReply(kept.read());
    this.pool.context.onlyEstimate?.(estimateDrafts(this.model.id, system + prompt, ROUNDS));
    notice(earlier ? `Going on with the draft in ${kept.place}.` : `Drafting ${subject} with ${this.model.id}.`);
    let lastFaults = "";
    for (let round = earlier ? 0 : 1; ; round++) {
      const reply = round === 0 ? { text: earlier, cutShort: false } : await this.ask(system, messages);
      const before = asReply(files);
      const sent = filesIn(reply.text, main);
      const faults = accept(sent, files, commission);
      if (files.size > 0) {
        kept.save(files, purpose);
        faults.push(...(await commission.faultsOf(files).catch(faultsInError)));
      }
      if (faults.length === 0) return files;
      if (reply.cutShort) faults.push("The reply was cut off. Send each file once, and keep it short.");
      const list = (most: number) => faults.map((fault) => `- ${oneLine(fault, most)}`).join("\n");
      // A model that answers a list of faults with the same draft would only do so again.
      const isStuck = round > 1 && before === asReply(files) && list(2000) === lastFaults;
      if (round === ROUNDS || isStuck) {
        const message = `After ${round} drafts ${subject} still has faults, so it was not written:\n${list(400)}`;
        throw new PericiaError("unavailable", message, "Try a stronger --model, or finish it by hand.");
      }
      lastFaults = list(2000);
      notice(`The draft has ${count(faults.length, "fault")}, and goes back for repair:\n${list(150)}`);
      const request = `The draft has these faults:\n${lastFaults}\n\nSend again, in full, only the files that change, each between "=== FILE: its/path ===" and "=== END ===". One with no text is taken back.`;
      // A reply that was cut off has often gone round in a loop, which the model would take up again.
      const said = reply.cutShort ? asReply(sent) : reply.text;
      messages.push({ role: "assistant", content: said || "(nothing)" }, { role: "user", content: request });
    }
  }

  /** One reply, which goes on the bill. The model is told no secret. */
  async ask(system: string, conversation: readonly DraftMessage[]): Promise<{ text: string; cutShort: boolean }> {
    const { id } = this.model;
    const { text: redact } = createRedactor(this.secrets);
    const messages = conversation.map(({ role, content }) => ({ role, content: redact(content) }));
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

/** Puts the files that may be written among `files`, and gives the faults of the others. */
function accept(sent: Files, files: Files, { refusal }: DraftRequest): string[] {
  const faults = sent.size === 0 ? ["The reply holds no file."] : [];
  for (const [path, text] of sent) {
    const why = isPlainPath(path) ? (refusal(path) ?? clash(path, files)) : "It is not a plain relative path.";
    if (text.trim() === "") files.delete(path);
    else if (why) faults.push(`${path} was not accepted. ${why}`);
    else files.set(path, text);
  }
  return faults;
}

/** Bad input here is the model's. */
function faultsInError(error: unknown): string[] {
  if (!(error instanceof PericiaError) || error.code !== "usage") throw error;
  return [`${error.message} ${error.next}`];
}

export async function withAuthor<T>(
  id: string,
  credentials: Credentials,
  request: AuthorRequest,
  context: Context,
  work: (author: Author) => Promise<T>,
): Promise<T> {
  const pool = new ResourcePool(context);
  try {
    return await work(await Author.open(id, credentials, pool, request));
  } finally {
    await pool.close();
  }
}
