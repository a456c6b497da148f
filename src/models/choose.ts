import { PericiaError } from "../base/error.ts";
import { suggest } from "../base/suggest.ts";
import { allOf } from "../base/text.ts";
import {
  CLOUDS,
  type Credentials,
  HOSTED,
  type HostedProvider,
  hasCredential,
  isCloud,
  PROVIDERS,
} from "./providers.ts";

const KNOWN = [...HOSTED, ...CLOUDS, "local"] as const;

export interface ModelName {
  provider: (typeof KNOWN)[number];
  /** Empty for the embedded default. */
  name: string;
}

/** Reads `provider/model`. A provider alone means its default, and a vendor's own model needs no provider. */
export function parseModel(written: string): ModelName {
  const [first = "", ...rest] = written.replace(/^gemini(?=\/|$)/, "google").split("/");
  const provider = KNOWN.find((known) => known === first);
  if (!provider) {
    const vendor = rest.length === 0 ? vendorOf(written) : undefined;
    if (vendor) return { provider: vendor, name: written };
    throw new PericiaError(
      "usage",
      `The model "${written}" names no known provider.`,
      `Write it as provider/model. ${suggest(first, KNOWN)}`,
    );
  }
  const usual = provider === "local" ? "" : isCloud(provider) ? undefined : PROVIDERS[provider].defaultModel;
  const name = rest.join("/") || usual;
  if (name !== undefined) return { provider, name };
  const [who, lister] = isCloud(provider) ? [provider, "account"] : ["A compatible server", "server"];
  const next = `Pass it as ${provider}/<name>, as your ${lister} lists it.`;
  throw new PericiaError("usage", `${who} needs a model's name.`, next);
}

export function vendorOf(model: string): HostedProvider | undefined {
  return HOSTED.find((provider) => PROVIDERS[provider].models?.test(model));
}

export function modelId({ provider, name }: ModelName): string {
  return name ? `${provider}/${name}` : provider;
}

/** The default model of the one provider that has a credential. `flag` is how the user would choose instead. */
export function modelFromCredentials(credentials: Credentials, flag: "--model" | "--judge" | "--user-model"): string {
  const present = HOSTED.filter((provider) => hasCredential(provider, credentials));
  const role = { "--model": "the agent", "--judge": "the judge", "--user-model": "the simulated user" }[flag];
  const [only] = present;
  if (only && present.length === 1) return modelId(parseModel(only));
  if (only) {
    const message = `There are credentials for ${allOf(present)}, so it is not clear which model ${role} should use.`;
    throw new PericiaError("usage", message, `Choose with ${flag} ${only}/<model>, or set it in pericia.yaml.`);
  }
  if (credentials.isWorkers) {
    const next = `Start them with ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY set. A key on this machine is not sent to them.`;
    throw new PericiaError("usage", `The workers have no key, so there is no model for ${role}.`, next);
  }
  const embedded =
    flag === "--model" ? " With no account, --model local downloads a small open model and runs it here." : "";
  const next = `Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or pass ${flag} provider/model.${embedded}`;
  throw new PericiaError("usage", `There is no model for ${role}.`, next);
}
