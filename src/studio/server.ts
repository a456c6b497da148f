import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { messageOf, PericiaError } from "../base/error.ts";
import { type Api, aboutOf, createApi } from "./api.ts";
import { guards } from "./guards.ts";
import { Jobs } from "./jobs.ts";
import { failureFrom } from "./operation.ts";
import { pageOf } from "./page.ts";
import { Playground } from "./playground.ts";
import { Project, type ProjectOptions } from "./project.ts";
import { Reviewer } from "./review/reviewer.ts";
import { VIEWERS } from "./viewers.ts";

/** Room for an upload of 32 MB in base64. */
const LARGEST_REQUEST = 48 * 1024 * 1024;

export interface StudioOptions extends ProjectOptions {
  /** The default is any free one. */
  port?: number;
}

export interface Studio {
  /** It holds the token, and whoever has that can edit the project's skills and spend on its models. */
  url: string;
  /** Stops the studio's runs, which can be resumed, and ends its chats. */
  close(): Promise<void>;
}

/** Serves the studio for the skills below `cwd`, on loopback. */
export async function startStudio({ port = 0, ...options }: StudioOptions): Promise<Studio> {
  const project = new Project(options);
  const [jobs, playground, reviewer] = [new Jobs(project), new Playground(project), new Reviewer(project)];
  const token = randomBytes(24).toString("base64url");
  const app = createApp(project, createApi(project, jobs, playground, reviewer), token);
  // Providers' clients run in this process too, and must keep Node's own Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (cause) {
    const next = "Choose another with --port, or leave it out to get a free one.";
    throw new PericiaError("usage", `Port ${port} cannot be used: ${messageOf(cause)}.`, next, { cause });
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close();
      server.closeAllConnections();
      await Promise.all([jobs.close(), playground.close(), reviewer.close()]);
    },
  };
}

function createApp(project: Project, api: Api, token: string): Hono {
  const operations = new Map(Object.entries(api));
  const about = aboutOf(project);
  const page = pageOf("studio", `${about.project} · Pericia`, about, VIEWERS);
  const safe = (value: unknown) => JSON.stringify(project.redactor.value(value ?? null));
  const asJson = { "Content-Type": "application/json" };
  const inputOf = (request: Request) => request.json().catch(() => undefined) as Promise<never>;

  return new Hono()
    .use(guards(token))
    .use(
      bodyLimit({
        maxSize: LARGEST_REQUEST,
        onError: (c) => c.json({ message: "The request is over 48 MB.", next: "Send less." }, 413),
      }),
    )
    .get("/", (c) => c.html(page.html, 200, { "Content-Security-Policy": page.policy }))
    .post("/api/:name", async (c) => {
      const perform = operations.get(c.req.param("name"));
      return perform
        ? c.body(safe(await perform(await inputOf(c.req.raw), c.req.raw.signal)), 200, asJson)
        : c.notFound();
    })
    .onError((error, c) => {
      const isUsage = error instanceof PericiaError && error.code === "usage";
      return c.body(safe({ ...failureFrom(error), isRefusal: isUsage }), isUsage ? 400 : 500, asJson);
    });
}
