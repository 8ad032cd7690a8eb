// Draws each chart on the page, and draws it again, as the reader left it, when its room changes.

// What the reader has set: the controls' values, and the selections.
function readerState(drawing) {
  if (!drawing) return { signals: [], data: [] };
  const { view, vgSpec } = drawing;
  const controls = (vgSpec.signals ?? []).filter((signal) => signal.bind);
  const selections = (vgSpec.data ?? []).filter((table) => table.name.endsWith("_store"));
  return {
    signals: controls.map(({ name }) => [name, view.signal(name)]),
    data: selections.map(({ name }) => [name, view.data(name)]),
  };
}

async function restore(view, state) {
  for (const [name, value] of state.signals) view.signal(name, value);
  const fresh = (row) => Object.fromEntries(Object.entries(row)); // without Vega's hidden id
  for (const [name, rows] of state.data) view.data(name, rows.map(fresh));
  await view.runAsync();
}

// A slider `age` shows the parameter `age_label`, if the chart has one, in place of its number.
function labelSliders(holder, { view, vgSpec }) {
  for (const slider of holder.querySelectorAll("input[type=range]")) {
    const name = `${slider.name}_label`;
    if (!vgSpec.signals.some((signal) => signal.name === name)) continue;
    const readout = document.createElement("span");
    slider.nextElementSibling.replaceWith(readout);
    const show = (_, text) => (readout.textContent = slider.ariaValueText = text);
    view.addSignalListener(name, show);
    show(name, view.signal(name));
  }
}

async function draw(figure, room) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const holder = figure.querySelector("div");
  const state = readerState(figure.drawing);
  delete spec.$schema;
  let layout = firstLayout(spec, room);
  for (let attempt = 0; attempt < 6; attempt++) {
    figure.drawing?.finalize();
    const patch = (compiled) => fitText(compiled, layout);
    const options = { mode: "vega-lite", renderer: "svg", actions: false, patch, expressionFunctions };
    figure.drawing = await vegaEmbed(holder, arranged(spec, layout), options);
    await restore(figure.drawing.view, state);
    const excess = holder.querySelector("svg").getAttribute("width") - room;
    if (excess <= 0) break;
    layout = tighterLayout(spec, layout, excess);
  }
  labelSliders(holder, figure.drawing);
}

function roomIn(figure) {
  const fold = figure.closest("details"); // in which a figure may have no width until it is shown
  return (fold ? fold.clientWidth - 12 : figure.clientWidth) - 9; // less the padding
}

async function drawAll() {
  for (const figure of document.querySelectorAll("figure.chart")) {
    const room = roomIn(figure);
    if (room === Number(figure.dataset.room) || room < 200) continue;
    figure.style.minHeight = `${figure.offsetHeight}px`; // so that the page does not jump
    try {
      await draw(figure, room);
      figure.dataset.state = "drawn";
    } catch (error) {
      figure.dataset.state = "failed";
      figure.querySelector("div").textContent = figure.getAttribute("aria-label");
      console.error(error);
    }
    figure.style.minHeight = "";
    figure.dataset.room = room;
  }
}

// A finger cannot hover, and is wider than a dot: a tap shows the tooltip of the nearest mark.
function showNearestTooltip(event) {
  const reach = 16;
  const { clientX: x, clientY: y } = event;
  let nearest = null;
  let least = Infinity;
  for (const mark of event.currentTarget.querySelectorAll(".role-mark > *")) {
    if (!mark.__data__?.tooltip || mark.__data__.opacity === 0) continue;
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    if (x < left - reach || x > right + reach || y < top - reach || y > bottom + reach) continue;
    const distance = Math.hypot(x - (left + right) / 2, y - (top + bottom) / 2);
    if (distance < least) [nearest, least] = [mark.__data__, distance];
  }
  event.currentTarget.drawing?.view.tooltip()(null, event, nearest, nearest?.tooltip);
}

function hideTooltip() {
  document.getElementById("vg-tooltip-element")?.classList.remove("visible");
}

for (const figure of document.querySelectorAll("figure.chart")) {
  figure.addEventListener("click", showNearestTooltip);
}
addEventListener("touchstart", hideTooltip, { passive: true });

var chartsDrawn = drawAll();

function redraw() {
  if (!matchMedia("print").matches) chartsDrawn = chartsDrawn.then(drawAll);
}
addEventListener("resize", redraw);
// A sidebar is still sliding in or out when the window has its new size.
addEventListener("transitionend", ({ target }) => target.matches("[id$=-sidebar]") && redraw());
