// Documents are drawn by scripts of their own, each in a sandboxed frame. A page holds them as text until one is needed.

export const VIEWERS = ["pdf", "word", "sheet"] as const;
export type Viewer = (typeof VIEWERS)[number];

const EXTENSIONS: Record<Viewer, RegExp> = {
  pdf: /\.pdf$/i,
  word: /\.do[ct][xm]$/i,
  sheet: /\.xl[st][xm]$/i,
};

export function viewerOf(path: string): Viewer | undefined {
  return VIEWERS.find((viewer) => EXTENSIONS[viewer].test(path));
}
