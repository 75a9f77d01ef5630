// Which captions belong to which recording, by the command line's rule.

const isCaptions = (file) => /\.(vtt|srt)$/i.test(file.name);
const stem = (name) => name.replace(/\.[^.]*$/, "");
const LANGUAGE = /\.([a-z]{2})(?:[-_]\w+)?$/i;

function captionsFor(file, captions, language) {
  const plain = captions.filter((other) => stem(other.name) === stem(file.name));
  const tagged = captions.filter((other) => !plain.includes(other) && stem(other.name).replace(LANGUAGE, "") === stem(file.name));
  const wanted = tagged.filter((other) => language.toLowerCase().startsWith(stem(other.name).match(LANGUAGE)[1].toLowerCase()));
  const fitting = language ? wanted : tagged;
  const chosen = plain.find((other) => /vtt$/i.test(other.name)) ?? plain[0] ?? (fitting.length === 1 ? fitting[0] : null);
  return { chosen, own: [...plain, ...tagged] };
}

/** A `{ file, captions }` for each job. Captions without a recording are a job of their own. */
export function paired(files, language) {
  const captions = files.filter(isCaptions);
  const alone = new Set(captions);
  const recordings = files
    .filter((file) => !isCaptions(file))
    .map((file) => {
      const { chosen, own } = captionsFor(file, captions, language.trim());
      for (const other of own) alone.delete(other);
      return { file, captions: chosen };
    });
  return [...recordings, ...[...alone].map((file) => ({ file }))];
}
