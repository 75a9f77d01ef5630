// Replacing a part of the page without moving the reader.

/** Returns a function that finds the element's counterpart after a redraw, by its `data-key` or its address. */
export function bookmark(element) {
  const name = ["data-key", "href"].find((attribute) => element?.hasAttribute(attribute));
  if (!name) return () => (element?.isConnected ? element : undefined);
  const selector = `[${name}="${CSS.escape(element.getAttribute(name))}"]`;
  const index = [...document.querySelectorAll(selector)].indexOf(element);
  return () => (element.isConnected ? element : (document.querySelectorAll(selector)[index] ?? document.querySelector(selector)));
}

/** Runs `redraw`, and then restores the focus, the open sections, and the height in the window of what was being read. */
export function keepingPlace(root, redraw) {
  const top = (element) => element.getBoundingClientRect().top;
  const inView = (element) => top(element) > 0 && top(element) < innerHeight;
  const anchors = [...root.querySelectorAll(".notes a, .slides a")].filter(inView).map((link) => [bookmark(link), top(link)]);
  const opened = [...root.querySelectorAll("details[open]")].map(bookmark);
  const focused = root.contains(document.activeElement) && bookmark(document.activeElement);
  const scrolled = scrollY;
  redraw();
  for (const find of opened) find()?.setAttribute("open", "");
  const [find, before] = anchors.find(([find]) => find()?.offsetParent) ?? [];
  scrollTo(0, find && scrolled ? scrollY + top(find()) - before : scrolled);
  if (focused) (focused() ?? root.querySelector(".panel:not([hidden])")).focus({ preventScroll: true });
}
