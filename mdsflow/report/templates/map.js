// The map on the screen: from the controls to its specification, its zoom, and the settings that make it again.

const AXIS_WIDTH = 74; // pixels beside each frame
const LEAST_PANEL_WIDTH = 170;
const MOST_MAP_HEIGHT = 560;
const MAP_ASPECT = 0.9; // height over width
const MOST_AVOIDED_POINTS = 150; // among more, labels would find no room if they could not cover points
const LABEL_SIDES = ["right", "left", "top", "bottom", "top-right", "top-left", "bottom-right", "bottom-left"];
const LABEL_GAP = 7; // pixels from a point's centre
const ZOOM_RANGE = [0.25, 10_000]; // times the size of the whole map. Further in, its coordinates' rounding shows
const LIMIT_DIGITS = 4; // of the visible span, in the limits that are written
const LINE_LAYERS = ["regions", "ellipses", "hulls", "spiders", "steps", "step_heads"];

class MapView {
  // `changed` is called with the parameters to set whenever the zoom or the search changes them.
  constructor(data, controls, changed) {
    this.data = data;
    this.controls = controls;
    this.changed = changed;
    this.rows = data.figures.map.data.values;
    this.objects = this.rows.filter((row) => row.kind === "object");
    this.panels = this.parameter("panelAxes").length;
    this.zoomed = data.settings.limits;
    this.highlighted = this.highlightedBySettings();
  }

  parameter(name) {
    return this.data.figures.map.params.find((param) => param.name === name).value;
  }

  get view() {
    return Number(this.controls.view.value);
  }

  get isLine() {
    return this.data.views[this.view] === 1;
  }

  get axes() {
    return [Number(this.controls.xAxis.value), Number(this.controls.yAxis.value)];
  }

  get hasRegions() {
    return this.parameter("regionExtents")[this.view].length > 0;
  }

  get outline() {
    return this.controls.outline?.value ?? "none";
  }

  // A column's place among the choices, where 0 is none.
  chosen(control) {
    return Number(this.controls[control]?.value ?? 0);
  }

  isChecked(control) {
    return this.controls[control]?.checked ?? false;
  }

  pointOf(row) {
    return this.axes.map((axis) => row.at[this.view][axis]);
  }

  detailsOf(object) {
    const { columnNames, columns } = this.data;
    const metadata = object.metadata.map((code, place) => [columnNames[place + 1], columns[place + 1].labels[code]]);
    const axes = this.isLine ? [0] : this.axes;
    return [...metadata, ...axes.map((axis) => [`${this.parameter("method")} ${axis + 1}`, object.at[this.view][axis]])];
  }

  // The limits that hold all that is drawn, as `map_frame.py` finds them for a file.
  wholeMap() {
    const shown = { object: true, target: true, arrow: this.isChecked("arrows"), species: this.isChecked("species") };
    const points = this.rows.filter((row) => shown[row.kind] && row.at[this.view]).map((row) => this.pointOf(row));
    if (this.outline === "ellipse" && !this.isLine) {
      const corners = this.data.columns[this.chosen("colour")].colouring.parameters.ellipseExtents[this.view];
      points.push(...corners.map((corner) => this.axes.map((axis) => corner[axis])));
    }
    const densityCorners = this.data.densityExtents?.[this.view] ?? [];
    const regionCorners = this.isChecked("regions") ? this.parameter("regionExtents")[this.view] : [];
    points.push(...[...densityCorners, ...regionCorners].map((corner) => this.axes.map((axis) => corner[axis])));
    const extent = extentOf(points);
    const [across, up] = spansOf(extent);
    const { margin, mostLines } = this.data.frame;
    const xMargin = margin * (across || up || 1);
    const yMargin = this.isLine ? Math.max(1, up / mostLines) : margin * (up || across || 1);
    return limitsAround(centreOf(extent), [across + 2 * xMargin, up + 2 * yMargin]);
  }

  limits() {
    return this.zoomed ?? this.wholeMap();
  }

  // The limits of the frame itself, which on equal axes reach further one way.
  visible() {
    const limits = this.limits();
    if (this.isLine) return limits;
    const { width, height } = this.size;
    const [across, up] = spansOf(limits);
    const unitsPerPixel = Math.max(across / width, up / height);
    return limitsAround(centreOf(limits), [unitsPerPixel * width, unitsPerPixel * height]);
  }

  zoomTo(limits) {
    this.zoomed = null;
    if (limits) {
      const digits = LIMIT_DIGITS - Math.floor(Math.log10(Math.min(...spansOf(limits))));
      this.zoomed = limits.map((limit) => Number(`${Math.round(limit * 10 ** digits)}e${-digits}`));
    }
    this.changed({ limits: this.limits() });
  }

  // `fixed` is the place in the frame that stays still, in shares of its width and height.
  zoomBy(factor, fixed = [0.5, 0.5]) {
    const visible = this.visible();
    const spans = spansOf(visible);
    const zoom = Math.max(...spansOf(this.wholeMap()).map((whole, axis) => whole / spans[axis]));
    if (factor > 1 ? zoom > ZOOM_RANGE[1] : zoom < ZOOM_RANGE[0]) return;
    const centre = centreOf(visible).map((old, axis) => old + (fixed[axis] - 0.5) * spans[axis] * (1 - 1 / factor));
    this.zoomTo(limitsAround(centre, spans.map((span) => span / factor)));
  }

  pan(from, [right, down]) {
    const [x, y] = centreOf(from);
    const [across, up] = spansOf(from);
    this.zoomTo(limitsAround([x - right * across / this.size.width, y + down * up / this.size.height], [across, up]));
  }

  highlightedBySettings() {
    const names = new Set(this.data.settings.highlight);
    return this.objects.filter((object) => names.has(this.data.objectNames[object.index]));
  }

  // Highlights the object of this name, or else all whose names hold it, and returns them.
  search(text) {
    const lower = (name) => name.trim().toLowerCase();
    const tests = [(name) => name.trim() === text, (name) => lower(name) === lower(text), (name) => lower(name).includes(lower(text))];
    const matches = tests.map((test) => this.objects.filter((object) => test(object.label)));
    this.highlighted = text ? matches.find((found) => found.length) ?? [] : this.highlightedBySettings();
    this.changed({ highlight: this.highlighted.map((object) => object.label) });
    if (text && this.highlighted.length) this.bringIntoView(extentOf(this.highlighted.map((object) => this.pointOf(object))));
    return this.highlighted;
  }

  bringIntoView(extent) {
    if (holds(this.visible(), extent)) return;
    const centred = limitsAround(centreOf(extent), spansOf(this.visible()));
    this.zoomTo(holds(centred, extent) ? centred : null);
  }

  // Sets the size of each frame: the stated one as far as there is room, and otherwise all the room.
  fit(room) {
    const { settings, frame } = this.data;
    const columns = Math.max(Math.min(frame.panelColumns, Math.floor(room / (LEAST_PANEL_WIDTH + AXIS_WIDTH))), 1);
    const width = Math.min(settings.width ?? Infinity, Math.floor(room / columns) - AXIS_WIDTH);
    const lines = spansOf(this.wholeMap())[1];
    let height = Math.min(MOST_MAP_HEIGHT, MAP_ASPECT * width);
    if (settings.height) height = settings.height * width / (settings.width ?? width);
    else if (this.isLine && lines <= frame.mostLines) height = frame.lineHeight * lines;
    this.size = { width, height: Math.round(height), columns };
  }

  hullCorners() {
    const column = this.chosen("colour") - 1;
    if (this.outline !== "hull" || column < 0) return [];
    const groups = new Map();
    for (const object of this.objects.slice(0, this.parameter("sampleSize"))) {
      const key = `${object.panel} ${object.metadata[column]}`;
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(object);
    }
    const corners = [...groups.values()].flatMap((group) => convexHull(group, (object) => this.pointOf(object)));
    return Array(this.panels).fill(corners.map((object) => object.index));
  }

  specification() {
    const spec = structuredClone(this.data.figures.map);
    const { columns } = this.data;
    const { colouring, lineColour, hasGroups } = structuredClone(columns[this.chosen("colour")]);
    const sharesLegend = hasGroups && this.chosen("shape") === this.chosen("colour");
    const { shaping } = structuredClone(columns[sharesLegend ? 0 : this.chosen("shape")]);

    const frame = spec.spec ?? spec;
    frame.width = this.size.width;
    frame.height = this.size.height;
    if (spec.facet) spec.columns = this.size.columns;
    for (const { name, encoding } of frame.layer) {
      if (name === "points") Object.assign(encoding, colouring.encoding, shaping.encoding);
      if (LINE_LAYERS.includes(name)) encoding.color = lineColour;
    }
    return withParameters(spec, {
      ...colouring.parameters,
      ...shaping.parameters,
      ...Object.fromEntries(["labels", "arrows", "species", "paths", "regions"].map((name) => [name, this.isChecked(name)])),
      view: this.view,
      panelAxes: Array(this.panels).fill(this.axes),
      panelColumns: this.size.columns,
      limits: this.limits(),
      outline: this.outline,
      hullCorners: this.hullCorners(),
      highlight: this.highlighted.map((object) => object.label),
    });
  }

  // Vega-Lite cannot ask for Vega's label layout, so it is added to the compiled figure.
  withLabelLayout(compiled) {
    const panel = compiled.marks.find((mark) => mark.name === "cell") ?? compiled;
    const avoided = ["points_marks", "target_places_marks"].filter((name) => panel.marks.some((mark) => mark.name === name));
    const layout = {
      type: "label",
      size: [this.size.width, this.size.height],
      anchor: this.isLine ? LABEL_SIDES.slice(0, 2) : LABEL_SIDES,
      offset: [LABEL_GAP],
      sort: { field: "datum.priority" },
      avoidMarks: !this.isLine && this.objects.length <= MOST_AVOIDED_POINTS ? avoided : [],
    };
    // An arrow or a ring is no use unnamed. If its label finds no room, it stands on the side towards the middle.
    const x = "scale('x', datum.datum.x)";
    const isLeft = `${x} < ${this.size.width / 2}`;
    const forced = {
      x: `${x} + (${isLeft} ? 1 : -1) * ${LABEL_GAP}`,
      y: "scale('y', datum.datum.y)",
      align: `${isLeft} ? 'left' : 'right'`,
      baseline: "'middle'",
      opacity: "1", // last, since the others ask whether it is 0
    };
    const isNeeded = "!datum.opacity && (datum.datum.kind == 'arrow' || datum.datum.found && length(highlight) == 1)";
    const fallback = Object.entries(forced).map(([field, value]) => (
      { type: "formula", as: field, expr: `${isNeeded} ? (${value}) : datum.${field}` }
    ));
    panel.marks.find((mark) => mark.name === "names_marks").transform = [layout, ...fallback];
    return compiled;
  }

  // The `figure` settings of the map as it stands.
  settings() {
    const { settings, columnNames, objectNames, speciesCount, views } = this.data;
    const hasMetadata = columnNames.length > 1;
    const hasPaths = this.isChecked("paths");
    return {
      ...settings,
      dimensions: views[this.view],
      axes: this.axes.map((axis) => axis + 1),
      color: hasMetadata ? columnNames[this.chosen("colour")] : null,
      shape: columnNames[this.chosen("shape")] || null,
      path: hasPaths ? settings.path : null,
      order: hasPaths ? settings.order : null,
      outline: hasMetadata ? this.outline : settings.outline,
      species: this.isChecked("species") ? speciesCount : 0,
      labels: this.isChecked("labels"),
      arrows: hasMetadata ? this.isChecked("arrows") : settings.arrows,
      regions: this.hasRegions && this.isChecked("regions"),
      highlight: this.highlighted.map((object) => objectNames[object.index]),
      limits: this.zoomed,
      width: this.size.width,
      height: this.size.height,
      panel_columns: this.panels > 1 ? this.size.columns : settings.panel_columns,
    };
  }
}

function withParameters(spec, values) {
  for (const param of spec.params ?? []) {
    if (param.name in values) param.value = values[param.name];
  }
  return spec;
}
