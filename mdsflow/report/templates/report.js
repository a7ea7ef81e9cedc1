// Draws the figures at the width of the window, and ties the controls to them.

const ZOOM_STEP = 1.5; // of each press of a button
const RESIZE_DELAY = 150; // milliseconds
const FIGURES_OF_A_VIEW = ["map", "shepard", "object_stress", "rater_stress"];
const HALO = { "paint-order": "stroke", stroke: "#fff", "stroke-width": 3, "stroke-opacity": 0.8, "stroke-linejoin": "round" };

const byId = (id) => document.getElementById(id);
const data = await readData(byId("data"));
const form = byId("controls");
const controls = form.elements;
const map = new MapView(data, controls, updateMap);
const drawn = {};
let queue = Promise.resolve();
let waitingParameters = {};
let pointed = -1;
let isOutlineChosen = data.settings.outline !== null; // until it is, each colouring brings its usual one

// The data of many objects are compressed, and written in base 64.
async function readData({ type, textContent }) {
  if (type === "application/json") return JSON.parse(textContent);
  const text = atob(textContent);
  const bytes = new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Changes to the drawings wait for one another, and the body is marked as ready when the last has ended.
function enqueue(job) {
  delete document.body.dataset.ready;
  const done = queue.then(job).catch(console.error).then(() => {
    if (done === queue) document.body.dataset.ready = "true";
  });
  queue = done;
}

async function draw(name) {
  const element = byId(name);
  const options = { renderer: "svg", actions: false };
  let spec;
  if (name === "map") {
    map.fit(element.clientWidth);
    spec = map.specification();
    options.patch = (compiled) => map.withLabelLayout(compiled);
  } else if (data.figures[name].concat) {
    spec = structuredClone(data.figures[name]); // its labels are placed for its own size
  } else {
    spec = withParameters(structuredClone(data.figures[name]), { view: map.view });
    spec.width = element.clientWidth;
    spec.autosize = { type: "fit-x", contains: "padding" };
  }
  element.style.minHeight = `${element.clientHeight}px`; // so that the page does not jump meanwhile
  drawn[name]?.finalize();
  drawn[name] = await vegaEmbed(element, spec, options);
  element.style.minHeight = "";
  if (name === "map") finishMap();
}

function redraw(names) {
  enqueue(() => Promise.all(names.map(draw)));
}

// Sets parameters of the map as it is drawn. While it is busy, only the last value of each is kept.
function updateMap(parameters) {
  Object.assign(waitingParameters, parameters);
  enqueue(async () => {
    const changes = Object.entries(waitingParameters);
    waitingParameters = {};
    if (!changes.length) return;
    for (const [name, value] of changes) drawn.map.view.signal(name, value);
    await drawn.map.view.runAsync();
    finishMap();
  });
}

// Shows the region of the object under the pointer, or of none.
function pointAt(object) {
  const index = object && map.hasRegions ? object.index : -1;
  if (index === pointed) return;
  pointed = index;
  enqueue(() => drawn.map.view.signal("pointed", pointed).runAsync());
}

function finishMap() {
  // As attributes and not in the page's style, so that a saved SVG has them too.
  for (const labels of byId("map").querySelectorAll(".names_marks")) {
    for (const [name, value] of Object.entries(HALO)) labels.setAttribute(name, value);
  }
  byId("map").classList.toggle("zoomed", map.zoomed !== null);
  byId("tip").hidden = true;
  pointAt(null);
  byId("methods").textContent = (map.isChecked("regions") ? data.methodsWithRegions : data.methods)[map.view];
  const settings = map.settings();
  byId("figure-yaml").textContent = figureYaml(settings, data.defaults);
  byId("figure-command").textContent = figureCommand(settings, data);
}

// `axes` are counted from 1. In one dimension the second is the order of the objects.
function showView(axes) {
  const count = data.views[map.view];
  const names = Array.from({ length: count }, (_, axis) => `${map.parameter("method")} ${axis + 1}`);
  if (map.isLine) names.push("order");
  [controls.xAxis, controls.yAxis].forEach((control, side) => {
    control.replaceChildren(...names.map((name, axis) => new Option(name, axis)));
    control.value = map.isLine ? side : axes[side] - 1;
    control.disabled = map.isLine;
  });
  for (const span of document.querySelectorAll(".view")) span.textContent = `${count} dimension${count > 1 ? "s" : ""}`;
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = Number(part.dataset.view) !== map.view;
  if (controls.regions) controls.regions.disabled = !map.hasRegions;
}

function showOutline() {
  if (!controls.outline) return;
  const column = data.columns[map.chosen("colour")];
  if (!isOutlineChosen) controls.outline.value = column.usualOutline;
  controls.outline.disabled = !column.hasGroups || map.isLine;
}

function search() {
  const text = controls.search.value.trim();
  const found = map.search(text);
  const among = data.isSampled ? " among the points" : "";
  let message = `${found.length.toLocaleString("en")} objects${among} match.`;
  if (found.length === 0) message = `No object${among} matches “${text}”.`;
  if (found.length === 0 && data.isSampled) message += " To draw one outside the sample, name it with --highlight.";
  if (found.length === 1) message = `Found ${found[0].label}.`;
  controls.found.value = text ? message : "";
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("change", ({ target: { name } }) => {
  if (name === "search") return;
  if (name === "outline") isOutlineChosen = true;
  if (["view", "xAxis", "yAxis"].includes(name)) map.zoomed = null;
  if (name === "view") showView(data.defaults.axes);
  showOutline();
  redraw(name === "view" ? FIGURES_OF_A_VIEW.filter((figure) => figure in data.figures) : ["map"]);
});
controls.search.addEventListener("input", search);
controls.zoomIn.addEventListener("click", () => map.zoomBy(ZOOM_STEP));
controls.zoomOut.addEventListener("click", () => map.zoomBy(1 / ZOOM_STEP));
controls.zoomReset.addEventListener("click", () => map.zoomTo(null));

const mapSvg = () => byId("map").querySelector("svg");
controls.saveSvg.addEventListener("click", () => enqueue(() => download(svgFile(mapSvg()), "map.svg")));
controls.savePng.addEventListener("click", () => enqueue(async () => download(await pngFile(mapSvg()), "map.png")));
followPointer(byId("map"), byId("tip"), map, pointAt);

window.addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});

let pageWidth = document.body.clientWidth;
let resizeTimer;
window.addEventListener("resize", () => {
  if (document.body.clientWidth === pageWidth) return;
  pageWidth = document.body.clientWidth;
  clearTimeout(resizeTimer);
  resizeTimer = setTimeout(() => redraw(Object.keys(data.figures)), RESIZE_DELAY);
});

if (controls.outline && isOutlineChosen) controls.outline.value = data.settings.outline;
showView(data.settings.axes);
showOutline();
redraw(Object.keys(data.figures));
