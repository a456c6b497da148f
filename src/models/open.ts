import type { LanguageModelV3 } from "@ai-sdk/provider";
import { reportingActivity } from "./activity.ts";
import { modelId, parseModel } from "./choose.ts";
import { connectTo } from "./clouds/index.ts";
import type { ModelWait } from "./failure.ts";
import { type Credentials, type Endpoint, endpointOf, isCloud } from "./providers.ts";
import { fetchThrough, proxyFor } from "./proxy.ts";

export interface Model {
  id: string;
  language: LanguageModelV3;
  /** Which weights, where that is known before any call. */
  version?: string;
  /** What to check when the provider refuses the key. */
  keyVariable?: string;
  /** It gives its reply all at once, and notices a stall by itself. */
  keepsOwnTime?: boolean;
  onRateLimit?(): void;
  onWait?(wait: ModelWait): void;
  close?(): Promise<void>;
}

export interface Download {
  label: string;
  done: number;
  total: number;
}

export interface ModelOptions {
  credentials: Credentials;
  cwd: string;
  signal: AbortSignal;
  onProgress(progress: Download): void;
  /** Called once for each request that the provider refuses for its rate limit. */
  onRateLimit?(): void;
  onWait?(wait: ModelWait): void;
}

/** Loads only the provider that is asked for. For `local/`, that may mean downloading weights. */
export async function openModel(
  id: string,
  { credentials, onRateLimit, onWait, ...options }: ModelOptions,
): Promise<Model> {
  const { provider, name } = parseModel(id);
  if (provider === "local") {
    const { DEFAULT_LOCAL_MODEL, openLocalModel } = await import("./local/index.ts");
    const weights = name || DEFAULT_LOCAL_MODEL;
    return {
      id: modelId({ provider, name: weights }),
      ...(await openLocalModel(weights, { env: credentials.shell, ...options })),
    };
  }
  if (isCloud(provider)) {
    const cloud = await connectTo(provider, credentials.shell);
    return { id, language: await cloud.model(name, reportingActivity(cloud.fetch)), onRateLimit, onWait };
  }
  const endpoint = endpointOf(provider, credentials);
  const fetch = reportingActivity(fetchThrough(proxyFor(new URL(endpoint.url), credentials.shell)));
  return {
    id,
    language: await hostedModel(endpoint, name, fetch),
    keyVariable: endpoint.key?.variable,
    onRateLimit,
    onWait,
  };
}

async function hostedModel(
  { provider, url: baseURL, key, headers }: Endpoint,
  name: string,
  fetch: typeof globalThis.fetch,
): Promise<LanguageModelV3> {
  const apiKey = key?.value;
  switch (provider) {
    case "anthropic": {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      return createAnthropic(
        key?.variable === "ANTHROPIC_AUTH_TOKEN"
          ? { baseURL, fetch, headers, authToken: apiKey }
          : { baseURL, fetch, headers, apiKey },
      )(name);
    }
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI({ baseURL, fetch, headers, apiKey })(name);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI({ baseURL, fetch, apiKey })(name);
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ name: provider, baseURL, fetch, apiKey, includeUsage: true })(name);
    }
  }
}
