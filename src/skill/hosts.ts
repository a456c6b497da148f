import { PericiaError } from "../base/error.ts";
import { suggest } from "../base/suggest.ts";
import { allOf } from "../base/text.ts";
import { SPECIFIED_KEYS } from "./specification.ts";

export const HOST_IDS = [
  "claude-code",
  "claude-api",
  "claude-ai",
  "codex",
  "openai-api",
  "gemini-cli",
  "opencode",
] as const;
export type HostId = (typeof HOST_IDS)[number];

/** What a product that loads skills demands beyond the specification. An absent field demands nothing. */
export interface Host {
  id: HostId;
  title: string;
  /** Frontmatter keys that it acts on, beside the specification's. */
  extraKeys?: readonly string[];
  /** Whether any other key makes it refuse the skill. Otherwise the key is ignored. */
  refusesOtherKeys?: boolean;
  reservedWords?: readonly string[];
  asciiName?: boolean;
  /** The markup that it refuses in a description. */
  refusedMarkup?: "tags" | "angle brackets";
  limits?: { files?: number; bytes?: number; fileBytes?: number };
  oneSkillFile?: boolean;
  skipsLinkedSkillFile?: boolean;
  /** The folders in which it looks for skills only one level deep. */
  flatFolders?: readonly string[];
  /** How many characters of `keys`, taken together, reach the model. `unconfirmed` where its docs disagree. */
  descriptionCut?: { length: number; keys: readonly string[]; unconfirmed?: boolean };
  /** Whether it fills in `$1` and runs !`command` before the model reads the body. */
  rendersBody?: boolean;
  /** For a host without network: the Python modules that it has beside the standard library. */
  pythonModules?: readonly string[];
  /** Only a program on the user's machine has one. */
  search?: Search;
}

/** Where a program looks for skills. */
export interface Search {
  /** The version that was seen to do this. */
  version: string;
  /** Where one name wins over another, the earlier folder has it. `~/` is the home folder; the rest are a project's. */
  folders: readonly string[];
  /** The variable that moves one of the user's folders, with that folder. */
  movedBy: readonly [variable: string, folder: string];
  /** When it also looks in the folders above the working one. It never looks past the root of a git repository. */
  climbs: "never" | "in a repository" | "always";
  /** How many levels below each of `folders` a skill's own folder may lie. */
  depth: number;
  skipsDotFolders?: boolean;
}

const MB = 1024 * 1024;
const ANTHROPIC_UPLOAD = {
  refusesOtherKeys: true,
  reservedWords: ["anthropic", "claude"],
  asciiName: true,
  oneSkillFile: true,
};

const CLAUDE_CODE_KEYS =
  "when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort context " +
  "agent background hooks paths shell";

/** The packages that the code execution tool's docs list, by import name, then those that they cannot run without. */
const CLAUDE_API_MODULES =
  "pandas numpy scipy sklearn statsmodels matplotlib mpl_toolkits seaborn pyarrow openpyxl xlsxwriter xlrd PIL pptx docx " +
  "pypdf pdfplumber pypdfium2 pdf2image pdfkit tabula reportlab cairo img2pdf sympy mpmath tqdm dateutil pytz joblib " +
  "lxml pdfminer pikepdf packaging six typing_extensions";

const FACTS: Record<HostId, Omit<Host, "id">> = {
  "claude-code": {
    title: "Claude Code",
    extraKeys: CLAUDE_CODE_KEYS.split(" "),
    descriptionCut: { length: 1536, keys: ["description", "when_to_use"] },
    rendersBody: true,
    flatFolders: [".claude/skills"],
    search: {
      version: "2.1.358",
      folders: ["~/.claude/skills", ".claude/skills"],
      movedBy: ["CLAUDE_CONFIG_DIR", "~/.claude"],
      climbs: "always",
      depth: 1,
    },
  },
  "claude-api": {
    title: "the Claude API",
    ...ANTHROPIC_UPLOAD,
    refusedMarkup: "tags",
    limits: { bytes: 30 * MB },
    pythonModules: CLAUDE_API_MODULES.split(" "),
  },
  "claude-ai": {
    title: "claude.ai",
    ...ANTHROPIC_UPLOAD,
    refusedMarkup: "angle brackets",
    limits: { files: 200, bytes: 30 * MB },
    descriptionCut: { length: 200, keys: ["description"], unconfirmed: true },
  },
  codex: {
    title: "Codex",
    skipsLinkedSkillFile: true,
    search: {
      version: "0.177.4",
      folders: [".agents/skills", ".codex/skills", "~/.agents/skills", "~/.codex/skills"],
      movedBy: ["CODEX_HOME", "~/.codex"],
      climbs: "in a repository",
      depth: 6,
      skipsDotFolders: true,
    },
  },
  "openai-api": { title: "the OpenAI API", oneSkillFile: true, limits: { files: 500, fileBytes: 25 * MB } },
  "gemini-cli": {
    title: "Gemini CLI",
    flatFolders: [".gemini/skills", ".agents/skills"],
    search: {
      version: "0.72.0",
      folders: [".agents/skills", ".gemini/skills", "~/.agents/skills", "~/.gemini/skills"],
      movedBy: ["GEMINI_CLI_HOME", "~"],
      climbs: "never",
      depth: 1,
      skipsDotFolders: true,
    },
  },
  opencode: {
    title: "OpenCode",
    search: {
      version: "1.19.5",
      folders: (
        ".agents/skills .claude/skills .opencode/skills .opencode/skill ~/.agents/skills ~/.claude/skills " +
        "~/.config/opencode/skills ~/.config/opencode/skill ~/.opencode/skills ~/.opencode/skill"
      ).split(" "),
      movedBy: ["XDG_CONFIG_HOME", "~/.config"],
      climbs: "always",
      depth: Infinity,
    },
  },
};

export const HOSTS: readonly Host[] = HOST_IDS.map((id) => ({ id, ...FACTS[id] }));

/** The hosts that find skills on this machine. To the others, skills are uploaded. */
export const LOCAL_HOST_IDS = HOSTS.flatMap(({ id, search }) => (search ? id : []));

/** The two clients whose program is named differently from the product. Either name will do wherever one is asked for. */
export const HOST_OF_PROGRAM: Readonly<Record<string, HostId>> = { claude: "claude-code", gemini: "gemini-cli" };

/** The hosts that a user named. "all" means every one. */
export function hostsNamed(names: readonly string[]): Host[] {
  const ids = names
    .map((name) => name.trim().toLowerCase().replace(".", "-"))
    .map((id) => (Object.hasOwn(HOST_OF_PROGRAM, id) ? String(HOST_OF_PROGRAM[id]) : id));
  const known = [...HOST_IDS, "all"];
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new PericiaError("usage", `There is no host "${unknown}".`, suggest(unknown, known));
  return HOSTS.filter((host) => ids.includes(host.id) || ids.includes("all"));
}

/** "Codex, Gemini CLI and OpenCode". */
export function titlesOf(hosts: readonly Pick<Host, "title">[]): string {
  return allOf(hosts.map(({ title }) => title));
}

export function keysUnknownTo(host: Host, frontmatter: Record<string, unknown>): string[] {
  return Object.keys(frontmatter).filter((key) => !SPECIFIED_KEYS.includes(key) && !host.extraKeys?.includes(key));
}

/** What a host that renders the body runs: a code span after a free-standing `!`, or a block opened with one. */
export const LOAD_TIME_COMMAND = /!(?<!\S!)`[^`]{1,2000}`|```!/g;
