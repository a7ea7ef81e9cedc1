// Draws the figures at the width of the window, and ties the controls to their parameters.
(() => {
  "use strict";
  const { figures, views, doubts, colourings } = JSON.parse(document.getElementById("data").textContent);
  const form = document.getElementById("controls");
  const controls = form.elements;
  const drawn = {};
  let queue = Promise.resolve();

  const ZOOM = { name: "zoom", select: { type: "interval", zoom: "wheel![event.shiftKey]" }, bind: "scales" };

  function parameters() {
    const { column, grouped } = colouring();
    const values = { column, grouped, search: controls.search.value };
    for (const name of ["view", "xAxis", "yAxis"]) values[name] = Number(controls[name].value);
    for (const box of form.querySelectorAll("[type=checkbox]")) values[box.name] = box.checked;
    return values;
  }

  function colouring() {
    return colourings[controls.colour ? Number(controls.colour.value) : 0];
  }

  function prepareMap(spec, width) {
    const [outlines, points] = spec.layer;
    const { color, shape } = colouring();
    outlines.encoding.color = color;
    Object.assign(points.encoding, { color }, shape && { shape });
    if (shape) color.legend.columns = shape.legend.columns = Math.max(1, Math.floor(color.legend.columns * width / 560));
    points.params = [ZOOM];
    spec.height = Math.round(Math.min(views[controls.view.value] === 1 ? 200 : 560, 0.9 * width));
  }

  // Vega-Lite cannot ask for Vega's label layout, so it is added to the compiled figure.
  function layOutLabels(compiled) {
    compiled.marks.find((mark) => mark.name === "names_marks").transform = [{
      type: "label",
      size: { signal: "[width, height]" },
      anchor: ["right", "left", "top", "bottom", "top-right", "top-left", "bottom-right", "bottom-left"],
      offset: [6, 6, 6, 6, 6, 6, 6, 6],
      sort: { field: "datum.priority" },
      avoidMarks: figures.map.data.values.length <= 150 ? ["points_marks"] : [],
    }];
    return compiled;
  }

  async function draw(name) {
    const element = document.getElementById(name);
    const spec = structuredClone(figures[name]);
    const values = parameters();
    for (const param of spec.params || []) if (param.name in values) param.value = values[param.name];
    spec.width = element.clientWidth - (name === "map" ? 75 : 0);
    if (name === "map") prepareMap(spec, spec.width);
    else spec.autosize = { type: "fit-x", contains: "padding" };
    drawn[name]?.finalize();
    const patch = name === "map" ? layOutLabels : undefined;
    drawn[name] = await vegaEmbed(element, spec, { renderer: "svg", actions: false, patch });
  }

  function redraw(names) {
    delete document.body.dataset.ready;
    const turn = queue = queue.then(() => Promise.all(names.map(draw))).catch(console.error).then(() => {
      if (turn === queue) document.body.dataset.ready = "true";
    });
  }

  function showView() {
    const view = Number(controls.view.value);
    const count = views[view];
    ["xAxis", "yAxis"].forEach((name, usual) => {
      const axes = Array.from({ length: Math.max(count, usual + 1) }, (_, axis) => axis);
      controls[name].replaceChildren(...axes.map((axis) => new Option(axis < count ? `MDS ${axis + 1}` : "none", axis)));
      controls[name].value = usual;
    });
    for (const span of document.querySelectorAll(".view")) span.textContent = `${count} dimension${count > 1 ? "s" : ""}`;
    for (const table of document.querySelectorAll("[data-view]")) table.hidden = Number(table.dataset.view) !== view;
    document.getElementById("doubt").textContent = doubts[view];
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("change", ({ target }) => {
    if (target.name === "view") showView();
    if (target.name !== "search") redraw(target.name === "view" ? ["map", "shepard", "object_stress"] : ["map"]);
  });
  controls.search.addEventListener("input", () => {
    queue = queue.then(() => drawn.map.view.signal("search", controls.search.value).runAsync());
  });

  let width = document.body.clientWidth;
  let timer;
  window.addEventListener("resize", () => {
    if (document.body.clientWidth === width) return;
    width = document.body.clientWidth;
    clearTimeout(timer);
    timer = setTimeout(() => redraw(Object.keys(figures)), 150);
  });
  showView();
  redraw(Object.keys(figures));
})();
