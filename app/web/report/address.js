// The report's address, which holds the tab and the player's time, so that a copy of it opens the same view.

const SAME_MOMENT_S = 1; // For this long after a link's time, the address keeps that time.

/** `now` returns the links of the open tab. */
export function reportAddress(player, now, signal) {
  let moment = null;

  /** The evidence stays in the address for as long as the player is within it. */
  function hash() {
    const links = now();
    const time = Math.max(Math.round(10 * player.time) / 10, 0);
    if (!moment) return time ? links.address(time) : links.tabAddress();
    const played = player.time - moment.time;
    if (Math.abs(played) < SAME_MOMENT_S) return links.address(moment.time, moment.cited);
    const sources = [...links.segmentsIn(moment.cited), ...links.framesIn(moment.cited)];
    return links.address(time, played > 0 && sources.some(({ end }) => end > time) ? moment.cited : []);
  }

  // Addresses replace each other in the history, so that Back leaves the report.
  function write() {
    if (location.hash.split("?")[0] === now().base) history.replaceState(null, "", hash());
  }

  // Browsers record every address, so it is not written during playback. Going to the address bar fires "blur".
  player.addEventListener("settled", write);
  addEventListener("blur", write, { signal });
  return { write, cite: (given) => (moment = given), full: () => new URL(hash(), location).href };
}
