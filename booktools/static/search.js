// Searches PASSAGES, which booktools/search.py writes, and links to the passage itself.

const MOST_RESULTS = 40;
const BONUS = { term: 15, name: 12, heading: 5, text: 0, code: -3 };

// Words without case or accents. "3.3" is one word, and the "cl" of "cl.learn" is none.
function wordsOf(text) {
  const plain = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/\d+(?:\.\d+)+|[\p{L}\d]+/gu) ?? []).filter((word) => word !== "cl");
}

// Numbers must match in full. Other words need only begin alike, and a plural finds its singular.
function matches(word, wanted) {
  if (/^\d/.test(wanted)) return word === wanted;
  return word.startsWith(wanted) || `${word}s` === wanted;
}

function score(passage, query) {
  const title = wordsOf(passage.title);
  const text = wordsOf(passage.text);
  const holdsAll = (words) => query.every((wanted) => words.some((word) => matches(word, wanted)));
  const phraseAt = (words, start) => query.every((wanted, i) => matches(words[start + i] ?? "", wanted));
  const isEntry = passage.kind !== "text" && passage.kind !== "code";
  if (isEntry && holdsAll(title)) {
    const isWhole = title.join(" ") === query.join(" ");
    const place = isWhole ? 100 : phraseAt(title, 0) ? 60 : 40;
    return place + BONUS[passage.kind] - title.length / 10;
  }
  if (!holdsAll(text)) return 0;
  const phrases = text.filter((_, start) => phraseAt(text, start)).length;
  return 10 + 3 * Math.min(phrases, 3) + (holdsAll(title) ? 5 : 0) + BONUS[passage.kind] / 3;
}

// The best passage under each title, best first.
function search(query) {
  const scored = PASSAGES.map((passage) => ({ ...passage, score: score(passage, query) }));
  const best = new Map();
  for (const passage of scored.filter((p) => p.score > 0).sort((a, b) => b.score - a.score)) {
    const place = `${passage.page}/${passage.title}`;
    if (!best.has(place)) best.set(place, passage);
  }
  return [...best.values()];
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// About forty words around the first that was asked for, with each such word marked.
function excerpt(text, query) {
  const isWanted = (piece) => wordsOf(piece).some((w) => query.some((wanted) => matches(w, wanted)));
  const pieces = text.split(" ");
  const start = pieces.length > 40 ? Math.max(0, pieces.findIndex(isWanted) - 12) : 0;
  const shown = pieces.slice(start, start + 40);
  const marked = shown.flatMap((piece) => [isWanted(piece) ? element("mark", piece) : piece, " "]);
  return element("p", start ? "… " : "", ...marked, start + 40 < pieces.length ? "…" : "");
}

function showResults(asked) {
  const query = wordsOf(asked);
  const found = query.length ? search(query) : [];
  const items = found.slice(0, MOST_RESULTS).map((passage) => {
    const link = Object.assign(element("a", passage.title), { href: passage.url });
    const page = passage.page === passage.title ? "" : element("small", passage.page);
    return element("li", link, page, excerpt(passage.text, query));
  });
  let count = `${found.length} ${found.length === 1 ? "place" : "places"} found.`;
  if (found.length > MOST_RESULTS) count += ` These are the best ${MOST_RESULTS}.`;
  if (!found.length) count = "Nothing found. Try fewer words, or the glossary.";
  const results = asked.trim() ? [element("p", count), element("ol", ...items)] : [];
  document.getElementById("passages").replaceChildren(...results);
}

const field = document.querySelector(".bd-search-container input");
field.value = new URLSearchParams(location.search).get("q") ?? "";
field.addEventListener("input", () => {
  history.replaceState(null, "", `?${new URLSearchParams({ q: field.value })}`);
  showResults(field.value);
});
showResults(field.value);
if (!field.value) field.focus();
