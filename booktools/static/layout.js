// Lays a chart out for the room that it has. Shrinking the picture instead would make the text
// tiny. A `layout` is { room, stacked, across, panel }: the width on offer, whether the panels go
// one under another, how many stand side by side, and the greatest width of each.

const CHILDREN = ["layer", "hconcat", "vconcat", "concat"];
const NARROWEST_PANEL = 150;

// Every view in a Vega-Lite specification, outermost first.
function viewsOf(spec) {
  const children = [...CHILDREN.flatMap((key) => spec[key] ?? []), ...(spec.spec ? [spec.spec] : [])];
  return [spec, ...children.flatMap(viewsOf)];
}

// How many panels stand side by side. Where only the data could tell, the guess is two.
function panelsAcross(view) {
  const grid = view.facet ?? view.repeat ?? view.encoding ?? {};
  const wraps = view.concat || view.facet?.field || Array.isArray(view.repeat) || grid.facet;
  const columns = view.columns ?? grid.facet?.columns ?? view.concat?.length ?? 2;
  const own = view.hconcat?.length ?? (wraps ? columns : grid.column ? 2 : 1);
  const children = [...CHILDREN.flatMap((key) => view[key] ?? []), view.spec].filter(Boolean);
  return own * Math.max(1, ...children.map(panelsAcross));
}

function widestPanel(spec) {
  const widths = viewsOf(spec).map((view) => view.width).filter(Number.isFinite);
  return widths.length ? Math.max(...widths) : (spec.config?.view?.continuousWidth ?? 300);
}

// ---- Stacking

// A facet by row, by column or by both, as one field that names every panel.
function singleFacet(view, { row, column }) {
  if (!row || !column) return { ...(row ?? column), header: { ...(row ?? column).header, orient: "top" } };
  const value = ({ field }) => `datum[${JSON.stringify(field.replace(/\\(.)/g, "$1"))}]`;
  const rank = (facet) =>
    Array.isArray(facet.sort) ? `indexof(${JSON.stringify(facet.sort)}, ${value(facet)})` : "0";
  view.transform = [
    ...(view.transform ?? []),
    { calculate: `${value(row)} + ", " + ${value(column)}`, as: "_panel" },
    { calculate: `1000 * ${rank(row)} + ${rank(column)}`, as: "_rank" },
  ];
  return { field: "_panel", type: "nominal", title: null, sort: { field: "_rank", op: "min" } };
}

function stackView(view) {
  for (const key of ["hconcat", "concat"]) {
    if (view[key]) view.vconcat = view[key];
    delete view[key];
  }
  delete view.columns;
  const encoding = view.encoding ?? {};
  if (encoding.row || encoding.column) encoding.facet = singleFacet(view, encoding);
  delete encoding.row;
  delete encoding.column;
  if (view.facet && !view.facet.field) view.facet = singleFacet(view, view.facet);
  if (view.facet || view.repeat) view.columns = 1;
  if (encoding.facet) encoding.facet.columns = 1;
  if (view.facet || encoding.facet) {
    view.resolve = { ...view.resolve, axis: { x: "independent", y: "independent" } };
  }
}

// A panel that relied on its neighbour's axis gets a copy of it.
function repeatAxes(spec) {
  const isBare = (channel) => channel.axis === null || channel.axis?.labels === false;
  for (const name of ["x", "y"]) {
    const channels = viewsOf(spec).map((view) => view.encoding?.[name]).filter((c) => c?.field);
    for (const bare of channels.filter(isBare)) {
      const labelled = channels.find((other) => other.field === bare.field && !isBare(other));
      if (labelled) Object.assign(bare, { axis: labelled.axis, title: labelled.title });
    }
  }
}

// The Vega-Lite specification, with its panels placed and sized as `layout` says.
function arranged(original, layout) {
  const spec = structuredClone(original);
  const views = viewsOf(spec);
  if (layout.stacked) {
    views.forEach(stackView);
    if (views.some((view) => view.vconcat)) repeatAxes(spec);
  }
  if (layout.stacked || layout.panel < widestPanel(original)) {
    const size = { continuousWidth: layout.panel, discreteWidth: layout.panel };
    spec.config = { ...spec.config, view: { ...spec.config?.view, ...size } };
    for (const view of views.filter((each) => each.width)) {
      view.width = layout.stacked || view.width.step ? layout.panel : Math.min(view.width, layout.panel);
    }
  }
  return spec;
}

// ---- Text, which Vega never wraps

const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  ruler.font = `${font} sans-serif`;
  return ruler.measureText(text).width;
}

// `text` as it is if it fits in `width` px, or else broken into lines between its words.
function wrapText(text, width, font) {
  const given = [text ?? ""].flat();
  if (given.every((line) => textWidth(line, font) <= width)) return text;
  const lines = [];
  for (const word of given.join(" ").split(/ +/)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer, font) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

function legendColumns(labels, width) {
  const entries = labels.map((label) => textWidth(label, "12px") + 30);
  if (entries.reduce((sum, entry) => sum + entry, 0) <= width) return 0; // one row
  return Math.max(1, Math.floor(width / Math.max(...entries)));
}

// Labels come from the data and titles can follow a slider, so Vega calls these as it draws.
const expressionFunctions = { wrapText, legendColumns, lineCount: (text) => [text].flat().length };

function wrapped(text, width, font = "12px") {
  return { signal: `wrapText(${text.signal ?? JSON.stringify(text)}, ${width}, "${font}")` };
}

// The properties of an axis's or a legend's labels, which the caller may change.
function labelsOf(guide) {
  return (((guide.encode ??= {}).labels ??= {}).update ??= {});
}

function fitAxis(axis, { panel, across, room }) {
  axis.labelSeparation ??= 6; // or "30" and "40" may touch, and read as "3040"
  const isUpright = axis.orient === "left" || axis.orient === "right";
  if (axis.title && !isUpright) axis.title = wrapped(axis.title, panel + 20);
  const labels = labelsOf(axis);
  const label = { signal: labels.text?.signal ?? "datum.label" };
  const band = `abs(bandwidth("${axis.scale}"))`;
  if (isUpright) {
    // Two lines need 22 px. Where a row is thinner, its label stays on one.
    const step = `abs(span(range("${axis.scale}"))) / length(domain("${axis.scale}"))`;
    labels.text = wrapped(label, `${step} >= 20 ? ${(0.3 * room) / across} : 1000`, "11px");
    labels.lineHeight = { value: 10 };
    labels.dy = { signal: `5 - 5 * lineCount(${labels.text.signal})` };
  } else if (axis.labelAngle === 0) {
    labels.text = wrapped(label, `${band} || ${panel} / length(domain("${axis.scale}"))`, "11px");
  }
}

function fitLegend(legend, width) {
  if (legend.title) legend.title = wrapped(legend.title, width, "bold 12px");
  if (legend.gradientLength) return;
  const scale = legend.fill ?? legend.stroke ?? legend.shape ?? legend.strokeDash;
  const labels = labelsOf(legend);
  labels.text = wrapped({ signal: labels.text?.signal ?? "datum.label" }, width - 20);
  legend.labelLimit = 0;
  if (!scale || legend.direction !== "horizontal") return;
  const fitting = `legendColumns(domain("${scale}"), ${width})`;
  const most = legend.columns || 100;
  legend.columns = { signal: `${fitting} ? min(${fitting}, ${most}) : ${legend.columns ?? 0}` };
}

function fitTitle(title, width) {
  if (!title || title.orient === "left" || title.orient === "right") return;
  const font = title.style === "guide-label" ? "12px" : "bold 14px";
  if (title.text) title.text = wrapped(title.text, width, font);
  if (title.subtitle) title.subtitle = wrapped(title.subtitle, width);
}

// Wraps the titles, labels and legends of a compiled Vega specification, in place.
function fitText(spec, layout) {
  const groupsOf = (group) => [group, ...(group.marks ?? []).flatMap(groupsOf)];
  for (const group of groupsOf(spec)) {
    if (typeof group.title === "string") group.title = { text: group.title };
    const isOuter = group === spec;
    fitTitle(group.title, isOuter ? layout.room - 12 : layout.panel + 20);
    for (const axis of group.axes ?? []) fitAxis(axis, layout);
    const legendRoom = layout.panel * (isOuter ? layout.across : 1);
    for (const legend of group.legends ?? []) fitLegend(legend, legendRoom);
  }
  if (layout.stacked) {
    const legend = { ...spec.config?.legend, layout: { direction: "vertical" } };
    spec.config = { ...spec.config, legend };
  }
  return spec;
}

// ---- Choosing a layout

const AXIS = 66; // the room that a y axis and the margins usually take

function stackedLayout(spec, room) {
  return { room, stacked: true, across: 1, panel: Math.min(room - AXIS, Math.max(widestPanel(spec), 280)) };
}

// Panels stay side by side as long as each keeps 200 px, or all of a smaller width of its own.
// Thumbnails, whose places in a grid mean something, stay there however small they become.
function settled(spec, layout) {
  if (spec.usermeta?.thumbnails) return { ...layout, panel: Math.floor(layout.panel) };
  const isCramped = layout.panel < Math.min(widestPanel(spec), 200);
  const shouldStack = !layout.stacked && (layout.room < 400 || (isCramped && layout.across > 1));
  if (shouldStack) return stackedLayout(spec, layout.room);
  return { ...layout, panel: Math.floor(Math.max(layout.panel, Math.min(widestPanel(spec), NARROWEST_PANEL))) };
}

function firstLayout(spec, room) {
  const across = panelsAcross(spec);
  return settled(spec, { room, stacked: false, across, panel: (room - AXIS) / across });
}

// The layout to try when this one came out `excess` px too wide.
function tighterLayout(spec, layout, excess) {
  const panel = layout.stacked ? layout.panel : Math.min(layout.panel, widestPanel(spec));
  return settled(spec, { ...layout, panel: panel - excess / layout.across - 1 });
}
