// What a user's message is, by its words. It knows English and Spanish, and the user sees its choices before they count.

/** A `remark` shows no sign of any other kind. After finished work it is most often a correction. */
export type MessageKind = "request" | "follow-up" | "answer" | "correction" | "remark" | "question" | "assent";

const either = (...sources: RegExp[]) => new RegExp(sources.map(({ source }) => source).join("|"));

const PRAISE =
  "thanks?( you)?|ty|ok(ay)?|good|great|perfect|nice|cool|excellent|better|yes|yeah|yep|sure|right|correct|lgtm|done|gracias|vale|bien|perfecto|genial|si|listo";
const ASSENT = new RegExp(
  `^((${PRAISE}|no (thanks|need)|go (on|ahead)|continue|proceed|do it|sigue|continua|adelante|that('?s| is)( all| it)?|that works|looks|much|very|now|please|muy|muchas|ahora|esta|a lot)\\b\\W*)+$`,
);
const LEADING_PRAISE = new RegExp(`^((${PRAISE})\\b\\W*)+`);
/** These object to what was done, wherever in the conversation they stand. */
const OBJECTION = either(
  /\b(that|this|it|those|these|they)('s|'re| is| are| was| were| looks?) (still |all |just )?(wrong|incorrect|not (right|correct|what|how))/,
  /^(wrong|incorrect|not (quite|like|that|what|right))\b/,
  /\byou (forgot|missed|ignored|skipped|left out|broke|did ?n[o']t|have ?n[o']t|should ?(n[o']t )?have|were (not )?supposed|used the wrong)\b/,
  /\b(why did(n't)? you|i (said|told you|asked for|meant))\b/,
  /\b((esta|estan) mal|no es (asi|eso|correcto|lo que)|asi no|(te has|se te ha) olvidado|olvidaste|te (he dicho|dije)|deberias haber)\b/,
);
/** These do so only in a message that asks for no new work. */
const AMENDMENT = either(
  /^(no|nope|wait|stop|actually|but|hmm+|oops|almost|close(?= but|\W*([,.!]|$))|pero|espera|casi)\b/,
  /\b(wrong|incorrect|mistake|missing|instead|rather than|should(n't)?|must(n't)?|always|never|do ?n[o']t|try again|redo|leave out|(has|have|needs?) to be|(does|did) ?n[o']t work)\b|, not /,
  /\b(mal|incorrect[oa]|falta|en (vez|lugar) de|deben?|deberian?|siempre|nunca|tienen? que|otra vez)\b|, no /,
);
const FOLLOW_UP = /^(and|now|also|then|next|same|what about|how about|y|ahora|tambien|ademas|luego|lo mismo)\b\W*/;
const NEW_WORK = either(
  /^(please |por favor,? )?(can|could|would|will) you\b|^(i (need|want|would like)|i'd like|let's|help me|puedes|podrias|necesito|quiero)\b/,
  /^(please |por favor,? )?(write|create|generate|draft|build|prepare|summari[sz]e|list|show|find|explain|review|run|translate|convert|commit|push|open|implement|tell|give|send)\b/,
  /^(please |por favor,? )?(escribe|crea|genera|redacta|prepara|resume|lista|muestra|busca|explica|revisa|ejecuta|traduce|dime|dame|haz)\b/,
  /^(what|which|who|where|when|how|que|cual|quien|donde|cuando|como)\b.*\?/,
);
/** Any verb with its object, as in "Total the sales", unless it is one with which people ask for a change. */
const ORDER = /^[a-z]{3,} (the|an?|my|our|this|these|all|el|la|los|las|una?) /;
const CHANGE =
  /^(use|put|add|make|remove|drop|change|keep|include|exclude|round|sort|move|fix|ignore|skip|follow|apply|start|end|only|for|from|with|without|not|usa|pon|anade|quita|cambia|incluye|solo|para|con|sin) /;
const OF_EARLIER_WORK = /\b(it|those|them|the same|eso|esos|lo mismo)\b|\bthat( (in|to|into|as|for)\b|\W*$)/;
const CLIENT_COMMAND = /^\/[\w:-]+$/;
const STARTS_SKILL = /^[/$][a-z][\w:-]*\s/i;
const QUESTION = /^(?:[^.!\n]|\.\w){1,200}\?$/;
/** A question that asks for a change, or says what should have been. */
const LEADING_QUESTION = /\b(can|could|shall) (we|you)\b|n't\b|\b(why|instead|podemos|por que)\b|^no\b/;
const SHORT = 100;

function plain(text: string): string {
  const letters = text.slice(0, 1000).normalize("NFD").replace(/\p{M}/gu, "").replaceAll("’", "'");
  return letters
    .toLowerCase()
    .replace(/^[^\p{L}\p{N}]+/u, "")
    .trim();
}

/** `wasAsked`: the agent's last message ended on a question. */
export function kindOf(message: string, wasAsked: boolean): MessageKind {
  if (CLIENT_COMMAND.test(message)) return "assent";
  if (STARTS_SKILL.test(message)) return "request";
  const whole = plain(message);
  const text = whole.replace(LEADING_PRAISE, "");
  if (OBJECTION.test(text)) return "correction";
  if (wasAsked) return "answer";
  if (ASSENT.test(whole) || whole === "") return "assent";
  const rest = text.replace(FOLLOW_UP, "");
  const work = text.length < SHORT && OF_EARLIER_WORK.test(text) ? "follow-up" : "request";
  if (NEW_WORK.test(rest)) return work;
  if (rest === text && QUESTION.test(text) && !LEADING_QUESTION.test(text)) return "question";
  if (AMENDMENT.test(rest)) return "correction";
  if (ORDER.test(rest) && !CHANGE.test(rest)) return work;
  return rest === text && !/^(yes|yeah|yep|sure)\b/.test(whole) ? "remark" : "follow-up";
}

const AGAINST =
  /\b(do ?n[o']t|did ?n[o']t|should ?n[o']t|never|stop|no need to|without|no) (have |to |want |need |ask for |ask you to )*(us(e|ed|es|ing|ar)|load(ed|ing)?|cargues|the|that|this)\b|\bwrong skill|why did you (use|load)|nothing to do with|not (a job )?for (the|that|this)/;
const ONLY_ABOUT_LOADING = new Set(
  `no not n t don didn shouldn should have had you why did do please use used using load loaded forgot to the that this my our
  a for it here skill skills wrong is s there was need want ask i stop never try again with job nothing usa uses la el de esa esta para esto`.split(
    /\s+/,
  ),
);

const ONLY_DISSENT = new Set(
  `no nope not t s that this it is was isn doesn does didn did work works wrong incorrect right correct quite still what i
  want wanted asked for try again redo do fix please stop wait hmm eso esto esta mal es asi correcto otra vez`.split(
    /\s+/,
  ),
);

/** Whether a correction says more than that the work is wrong. */
export function saysWhatIsRight(correction: string): boolean {
  return (plain(correction).match(/[\p{L}\p{N}]+/gu) ?? []).some((word) => !ONLY_DISSENT.has(word));
}

/** What a message says of a skill: whether it objects to its use, and whether it says anything else. */
export function aboutSkill(message: string, name: string): { isAgainst: boolean; saysMore: boolean } | undefined {
  const [text, own] = [plain(message), plain(name)];
  const isNamed = /\bskills?\b/.test(text) || text.includes(`/${own}`) || (own.includes("-") && text.includes(own));
  if (!isNamed) return undefined;
  const words = text.replaceAll(own, " ").match(/[\p{L}\p{N}]+/gu) ?? [];
  const clause = text.split(/[.;!?]\s/).find((one) => /\bskills?\b/.test(one) || one.includes(own)) ?? "";
  // "You didn't use the skill" asks for it.
  const isAgainst = AGAINST.test(clause) && !/\b(you did ?n[o']t|why did ?n[o']t you)\b/.test(clause);
  return { isAgainst, saysMore: words.some((word) => !ONLY_ABOUT_LOADING.has(word)) };
}
