import { count } from "../../base/text.ts";
import { costOf } from "../../models/prices.ts";
import { dollars } from "../../report/numbers.ts";
import { estimateTokens } from "../../skill/tokens.ts";

/** A guess, which the estimate says that it is. */
const TOKENS_OF_A_DRAFT = 6000;

/** What drafting may take. Each repair is sent the request again, with every draft so far. */
export function estimateDrafts(model: string, request: string, mostDrafts: number): string {
  const asked = estimateTokens(Buffer.from(request));
  function describe(drafts: number): string {
    const output = drafts * TOKENS_OF_A_DRAFT;
    const input = drafts * asked + (output * (drafts - 1)) / 2;
    const cost = costOf(model, { input, output, cached: 0 });
    const tokens = count(Number((input + output).toPrecision(2)), "token");
    return `${count(drafts, "draft")}, ${tokens}, ${cost === null ? "an unknown price" : dollars(cost)}`;
  }
  return [
    `Estimate for ${model}, supposing ${count(TOKENS_OF_A_DRAFT, "token")} a draft:`,
    `  least:  ${describe(1)}`,
    `  most:   ${describe(mostDrafts)}`,
    "A judge that checks the draft costs more, and so, a little, do queries that are asked for again.",
  ].join("\n");
}
