// What every page needs: signs of scrolling, drawers that close, downloads, and light print.

const root = document.documentElement;

// ---- Whatever scrolls sideways says so (see [data-more] in book.css)

const SCROLLERS = [
  ".cell_output .text_html",
  ".pst-scrollable-table-container",
  "div.highlight pre",
  "figure.chart",
  ".math",
];

function markHiddenSides(box) {
  const left = box.scrollLeft > 1;
  const right = box.scrollWidth - box.clientWidth - box.scrollLeft > 1;
  const sides = [left && "left", right && "right"].filter(Boolean).join(" ");
  if (sides) box.dataset.more = sides;
  else delete box.dataset.more;
}

// An equation that is a little too wide is set smaller. Past that, it scrolls.
function fitEquation(box) {
  box.style.fontSize = "";
  const formula = box.querySelector("mjx-math");
  const share = box.clientWidth / (formula?.offsetWidth + 4);
  if (share < 1) box.style.fontSize = `${Math.max(share, 0.75)}em`;
}

function refit() {
  document.querySelectorAll("div.math").forEach(fitEquation);
  document.querySelectorAll(`article :is(${SCROLLERS})`).forEach(markHiddenSides);
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  // The article changes size when a chart is drawn, a fold opens or the window is resized.
  const observer = new ResizeObserver(() => requestAnimationFrame(refit));
  for (const box of document.querySelectorAll("article, article pre")) observer.observe(box);
});
addEventListener("scroll", ({ target }) => target.dataset?.more && markHiddenSides(target), true);

// ---- A link to a place on the page arrives there, though the charts above it grow

addEventListener("load", async () => {
  let hasMoved = false;
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, () => (hasMoved = true), { once: true, passive: true });
  }
  await Promise.all([window.chartsDrawn, window.MathJax?.startup?.promise]);
  const isNewVisit = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  if (isNewVisit && !hasMoved) document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
});

// ---- A drawer closes when one of its links is followed

addEventListener("click", ({ target }) => target.closest("a[href]")?.closest("dialog")?.close());

// ---- Download saves the page's source
// Opened as a file, a page may neither fetch another file nor save it by a link. It may run a
// script, so the build wraps each source in one that calls saveSource.

function saveSource(name, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

addEventListener("click", (event) => {
  const link = event.target.closest("a.btn-download-source-button");
  if (!link) return;
  event.preventDefault();
  document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
});

// ---- Paper is white, whatever the theme

let screenTheme;
addEventListener("beforeprint", () => {
  screenTheme ??= root.dataset.theme;
  root.dataset.theme = "light";
});
addEventListener("afterprint", () => {
  root.dataset.theme = screenTheme ?? root.dataset.theme;
  screenTheme = undefined;
});
