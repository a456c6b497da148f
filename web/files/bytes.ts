export function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
}

/** The browser saves it, and never opens it as a page. */
export function download(path: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const LARGEST_UPLOAD = 32 * 1024 * 1024;

/** Throws a `Failure`. */
export async function base64Of(file: Blob & { name?: string }): Promise<string> {
  if (file.size > LARGEST_UPLOAD)
    throw { message: `${file.name} is over the limit of 32 MB.`, next: "Copy it into the folder yourself." };
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject({ message: `${file.name} could not be read.`, next: "Choose it again." });
    reader.readAsDataURL(new Blob([file]));
  });
  return String(reader.result).split(",")[1] ?? "";
}
