// Saving what the page has fetched.
import { h } from "../dom.js";

const KEEP_MS = 60_000; // A browser may start to read the file some time after the click.

/** Saves a response's body under the name that the server gave it. */
export async function saveResponse(response) {
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("utf-8''")[1]);
  // With its own type, an HTML file could be opened as a page of this site.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
