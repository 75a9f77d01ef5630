// A link cites a whole frame. The lines of it that matter are found by the words that they share with the claim.

const QUOTED_SHARE = 0.8; // A line with this share of its words in the claim is quoted by it.
const RELATED_SHARE = 0.4; // If none is quoted, the closest line needs this share.
const MIN_SHARED_WORDS = 2; // One word in common is chance, unless it is the whole claim.
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

const wordsOf = (text) => new Set([...WORDS.segment(text.toLowerCase())].filter((part) => part.isWordLike).map((part) => part.segment));

function matchingLines(lines, claim) {
  const claimed = wordsOf(claim);
  const matches = lines
    .map((line) => {
      const words = [...wordsOf(line)];
      const shared = words.filter((word) => claimed.has(word)).length;
      return { line, shared, share: shared / words.length };
    })
    .filter(({ shared }) => shared >= Math.min(MIN_SHARED_WORDS, claimed.size || 1))
    .sort((a, b) => b.shared * b.share - a.shared * a.share);
  const quoted = matches.filter(({ share }) => share >= QUOTED_SHARE);
  const closest = matches.filter(({ share, shared }) => share >= RELATED_SHARE || shared === claimed.size).slice(0, 1);
  return (quoted.length ? quoted : closest).map(({ line }) => line);
}

/** Returns the frame's lines that the evidence is cited for, the closest first. `claim` is the clicked text, if known. */
export function citedLines(report, frame, cited, claim) {
  const citesThis = ({ evidence }) => evidence.join() === cited.join();
  const claims = [
    claim,
    report.insights.find(citesThis)?.text,
    report.topics.find(citesThis)?.summary,
    report.correlations.find(({ said, evidence }) => said && evidence.every((id) => cited.includes(id)))?.shown,
  ];
  const lines = frame.text.split("\n");
  return claims.filter(Boolean).map((text) => matchingLines(lines, text)).find((found) => found.length) ?? [];
}
