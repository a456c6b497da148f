// The library's messages name the flags of the command line. On the page they name its fields and buttons.

/** Keep these as the forms in web/results/start.tsx and web/playground/save-test.tsx have them. */
const FIELDS: Record<string, string> = {
  agent: "Agent",
  model: "Model",
  judge: "Judge",
  "user-model": "Judge",
  proposer: "Proposer",
  trials: "Trials",
  "max-trials": "Most trials",
  "max-cost": "Most to spend",
  turn: "From",
  expect: '"A right result"',
  sequential: '"Look for a small effect"',
  rivals: '"Offer the other skills too"',
};
const FIELD = `--(${Object.keys(FIELDS).join("|")})(?![\\w-])`;
const OF_STUDIO = /--(allow-host|allow-build-network|mount|env|sandbox|store)(?![\w-])/;
const OF_COMMANDS =
  /--(allow-verifier-host|allow-secrets|include|record-mocks|fresh|margin|max-tokens|skill|skills|no-holdout|validate|force|add|resume|command)(?![\w-])/;

const NO_KEY =
  "Put ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY in a file named .env in the skill's folder, and try again.";
const EMBEDDED = ' With no account, enter "local" under Model: a small open model is downloaded and runs here.';

export function inScreenWords(text: string): string {
  const said = text
    .replace(/Set ANTHROPIC_API_KEY, [^.]*, or pass --[^.]*\./, NO_KEY)
    .replace(/ With no account, --model local [^.]*\./, EMBEDDED)
    .replace(', or let "pericia pack --target" adapt a copy', "")
    .replace("Leave out --resume to start", "Start")
    .replace(/(Pass|Add) --resume/, "Press Resume")
    .replace("with --description", 'with the goal "Better triggering"')
    .replace(new RegExp(`(?:Pass|Choose with) ${FIELD} `, "g"), (_, flag) => `Set ${FIELDS[flag]} to `)
    .replace(new RegExp(`${FIELD} (?=\\d|\\S+/)`, "g"), (_, flag) => `${FIELDS[flag]} set to `)
    .replace(new RegExp(`(with )?${FIELD}`, "g"), (_, isWith, flag) => `${isWith ? "under " : ""}${FIELDS[flag]}`);
  const [own, other] = [said.match(OF_STUDIO)?.[0], said.match(OF_COMMANDS)?.[0]];
  if (own) return `${said} ${own} is given to "pericia studio" as it starts.`;
  return other ? `${said} ${other} is only on the command line.` : said;
}
