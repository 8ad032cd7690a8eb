// What a reader would find wrong with the page as it is now laid out: { kind: [examples] }.
() => {
  const article = document.querySelector("article");
  const all = (selector, within = article) =>
    [...within.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const box = (each) => each.getBoundingClientRect();
  const name = (each) => (each.closest("figure")?.ariaLabel ?? each.textContent).slice(0, 60);
  const overflows = (each) => each.scrollWidth > each.clientWidth + 1;
  const isPhone = innerWidth < 500;

  const charts = all("figure.chart");
  const isEmpty = (chart) =>
    chart.dataset.state != "drawn" ||
    !chart.querySelector(".role-mark > *") ||
    /NaN/.test(chart.querySelector("svg").innerHTML);
  const xAxes = (chart) =>
    all(".role-axis", chart).filter((axis) => axis.firstChild.__data__.orient == "bottom");
  const labelsOf = (axis) =>
    all(".role-axis-label text", axis).filter((text) => text.__data__.opacity && text.textContent);
  const touch = (axis) => {
    const labels = labelsOf(axis).filter((text) => !text.__data__.angle);
    const boxes = labels.map(box).sort((a, b) => a.left - b.left);
    return boxes.some((each, i) => i && each.left - boxes[i - 1].right < 1);
  };
  // The groups that hold a panel's marks: a facet's cells, or the parts of a concatenation.
  const panels = (chart) =>
    all(".role-scope > g", chart).filter((g) => /cell$|concat_\d+_group$/.test(g.__data__.mark.name));
  const lacksAxis = (chart) => {
    const labelled = xAxes(chart).filter((axis) => labelsOf(axis).length).length;
    const plots = panels(chart).filter((panel) => !panels(panel).length);
    return labelled > 0 && labelled < plots.length;
  };
  const isFullSize = (chart) => !JSON.parse(chart.querySelector("script").textContent).usermeta?.thumbnails;
  const isNarrow = (axis) => box(axis.querySelector(".role-axis-domain") ?? article).width < 150;

  const isClipped = (each) => overflows(each) && getComputedStyle(each).overflowX != "visible";
  const align = (cell) => getComputedStyle(cell).textAlign.replace("start", "left");
  const isAskew = (table) => {
    const [header, row] = ["thead", "tbody"].map((part) => table.querySelector(`${part} tr`));
    return header && row && align(header.lastElementChild) != align(row.lastElementChild);
  };

  // WCAG's contrast of an element's text with the nearest colour behind it.
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const luminance = (rgb) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => sum + weight * (rgb[i] / 255) ** 2.2, 0.05);
  const ground = (each) => {
    const rgb = channels(getComputedStyle(each).backgroundColor);
    return rgb[3] === 0 && each.parentElement ? ground(each.parentElement) : rgb;
  };
  const isFaint = (each) => {
    const ratio = luminance(channels(getComputedStyle(each).color)) / luminance(ground(each));
    return Math.max(ratio, 1 / ratio) < 4;
  };

  const faults = {
    "page scrolls sideways": document.documentElement.scrollWidth > innerWidth ? [article] : [],
    "empty chart": charts.filter(isEmpty),
    "chart too wide": charts.filter(overflows),
    "ticks run together": charts.flatMap(xAxes).filter(touch),
    "narrow plot": isPhone ? charts.filter(isFullSize).flatMap(xAxes).filter(isNarrow) : [],
    "panel with no x axis": isPhone ? charts.filter(isFullSize).filter(lacksAxis) : [],
    "legend cut short": all(".role-legend text").filter((text) => text.textContent.endsWith("…")),
    "cut off with no sign": all(":is(div, pre, span, figure):not([data-more], mjx-container *)").filter(isClipped),
    "equation number cut": all(".equation .number").filter((n) => box(n).right > box(article).right),
    "sentence cut": all("pre .sentence").filter((s) => box(s).right > box(s.parentElement).right),
    "header not over its column": all("table").filter(isAskew),
    "faint text": all("p, td, th, summary, .sentence, .vega-bind-name").filter(isFaint),
  };
  const found = Object.entries(faults).filter(([, examples]) => examples.length);
  return Object.fromEntries(found.map(([kind, examples]) => [kind, examples.slice(0, 4).map(name)]));
}
