import { createRequire } from "node:module";
import type * as PriceTable from "@pydantic/genai-prices";
import { z } from "zod";
import { strict } from "../config/check.ts";
import { addUsage, type Usage } from "../trial/trajectory.ts";
import { vendorOf } from "./choose.ts";

/** Each provider's name in the table. */
const LISTED_AS = new Map(
  Object.entries({
    anthropic: "anthropic",
    openai: "openai",
    google: "google",
    bedrock: "aws",
    vertex: "google",
    azure: "azure",
  }),
);

const perMillion = z.number().min(0);

/** Dollars for a million tokens, by model, for those that the table lacks. Cached input costs as input unless given. */
export const pricesSchema = z.record(
  z.string(),
  strict({ input: perMillion, output: perMillion, cached: perMillion.optional(), cache_write: perMillion.optional() }),
);
export type Prices = z.infer<typeof pricesSchema>;

/** The next step when a cap in dollars meets a model without a price. */
export function howToPrice(model: string): string {
  const example = `  prices:\n    ${JSON.stringify(model)}: { input: 3, output: 15, cached: 0.3 }`;
  return `Use --max-tokens instead of --max-cost, or put its price in pericia.yaml, in dollars for a million tokens:\n\n${example}`;
}

/** The cost of one request in dollars, or null when it is not known. A file is untrusted, so it cannot lower a list price. */
export function costOf(model: string | null, usage: Usage, prices: Prices = {}): number | null {
  if (model === null) return null;
  const price = [model, model.replace(/^.*?\//, "")]
    .map((name) => Object.hasOwn(prices, name) && prices[name])
    .find(Boolean);
  const listed = listCostOf(model, usage);
  if (listed !== null || !price) return listed;
  const { input, output, cached, cacheWrites = 0 } = usage;
  const inputCost = Math.max(0, input - cached - cacheWrites) * price.input;
  const cacheCost = cached * (price.cached ?? price.input) + cacheWrites * (price.cache_write ?? price.input);
  return (inputCost + cacheCost + output * price.output) / 1e6;
}

/**
 * The list price in dollars of one request to `provider/model` or a vendor's bare model name, or null when it is not
 * known. Some models charge more for a long prompt, so price each request and add those up, not the other way round.
 */
function listCostOf(model: string, usage: Usage): number | null {
  const [first = "", ...rest] = model.split("/");
  if (first === "local") return 0;
  const providerId = rest.length > 0 ? LISTED_AS.get(first) : vendorOf(first);
  // A compatible server may charge anything for a model of any name.
  if (!providerId) return null;
  // The table takes a tenth of a second to load, and many runs never need it.
  const { calcPrice }: typeof PriceTable = createRequire(import.meta.url)("@pydantic/genai-prices");
  const { input, output, cached, cacheWrites = 0 } = usage;
  const tokens = {
    input_tokens: Math.max(input, cached + cacheWrites),
    output_tokens: output,
    cache_read_tokens: cached,
    cache_write_tokens: cacheWrites,
  };
  return calcPrice(tokens, rest.join("/") || first, { providerId })?.total_price ?? null;
}

/** Adds up requests. One whose tokens or price are unknown makes the cost unknown, never smaller. */
export class Bill {
  private usage: Usage | null;
  private cost: number | null;

  /** It may go on from the total of another. */
  constructor(from?: ReturnType<Bill["total"]>) {
    this.usage = from?.usage ?? null;
    this.cost = from?.usage ? from.cost : 0;
  }

  add(usage: Usage | null, model: string, prices?: Prices): void {
    const cost = usage && costOf(model, usage, prices);
    this.usage = addUsage(this.usage, usage);
    this.cost = cost === null || this.cost === null ? null : this.cost + cost;
  }

  total(): { usage: Usage | null; cost: number | null } {
    return { usage: this.usage, cost: this.usage && this.cost };
  }
}
