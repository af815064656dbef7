// Draws the frames that packing.py computed, in coordinates relative to each panel.
const UNIT = 4096, GAP = -32768, INK = "#222", FONT = "12px system-ui, sans-serif";

async function unpackScene(text) {
  const packed = Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const scene = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  scene.points = new Int16Array(buffer, 4 + length);
  for (let i = 1; i < scene.points.length; i++) scene.points[i] += scene.points[i - 1];
  for (const { image } of scene.panels.filter((panel) => panel.image)) {
    image.values = await Promise.all(image.values.map((png) =>
      createImageBitmap(new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))]))));
  }
  return scene;
}

function appendElement(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function prepareContext(canvas, width, height) {
  const scale = window.devicePixelRatio;
  const [w, h] = [Math.round(width * scale), Math.round(height * scale)];
  if (canvas.width !== w || canvas.height !== h) Object.assign(canvas, { width: w, height: h });
  const context = canvas.getContext("2d");
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.clearRect(0, 0, width, height);
  return Object.assign(context, { font: FONT, lineJoin: "round" });
}

function strokeLines(context, points, width, dash = []) {
  context.beginPath();
  points.forEach((p, i) => p && (points[i - 1] ? context.lineTo(...p) : context.moveTo(...p)));
  context.lineWidth = width;
  context.setLineDash(dash);
  context.stroke();
  context.setLineDash([]);
}

function traceDiscs(context, points, radius) {
  context.beginPath();
  for (const [x, y] of points.filter(Boolean)) {
    context.moveTo(x + radius, y);
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
}

function fillPolygon(context, [x, y], corners) {
  context.beginPath();
  for (const [r, angle] of corners) context.lineTo(x + r * Math.cos(angle), y + r * Math.sin(angle));
  context.fill();
}

// Each kind of layer, from its points in pixels. A gap in the data is null.
const LAYER_PAINTERS = {
  contour: (context, points) => strokeLines(context, points, 0.7),
  line: (context, points) => strokeLines(context, points, 2),
  dashed: (context, points) => strokeLines(context, points, 1.3, [5, 3]),
  path(context, points) {
    strokeLines(context, points, 1.6);
    if (points.length <= 201) { traceDiscs(context, points, 2); context.fill(); }
  },
  dot(context, points) { traceDiscs(context, points, points.filter(Boolean).length > 150 ? 1.8 : 3); context.fill(); },
  ring(context, points) { traceDiscs(context, points, 6); context.lineWidth = 2; context.stroke(); },
  start(context, points) {
    traceDiscs(context, points, 4.5);
    Object.assign(context, { fillStyle: "#fff", lineWidth: 1.5 });
    context.fill();
    context.stroke();
  },
  star(context, points) {
    const corners = Array.from({ length: 10 }, (_, i) => [i % 2 ? 3 : 7, (i / 5 - 0.5) * Math.PI]);
    for (const point of points.filter(Boolean)) fillPolygon(context, point, corners);
  },
  arrow(context, [tail, tip]) {
    if (!tail || !tip) return;
    const [dx, dy] = [tip[0] - tail[0], tip[1] - tail[1]];
    const angle = Math.atan2(dy, dx), head = Math.min(10, Math.hypot(dx, dy));
    const headBase = [tip[0] - 0.8 * head * Math.cos(angle), tip[1] - 0.8 * head * Math.sin(angle)];
    strokeLines(context, [tail, headBase], 2.2);
    fillPolygon(context, tip, [[0, 0], [-head, angle - 0.42], [-head, angle + 0.42]]);
  },
};

function drawLayer(context, layer, points) {
  context.strokeStyle = context.fillStyle = layer.color;
  LAYER_PAINTERS[layer.kind](context, points);
}

function drawLegend(parent, panels) {
  const legend = appendElement("div", parent, { className: "legend" }), seen = new Set();
  function addEntry(label, color, paint) {
    if (!label || seen.has(label + color)) return;
    seen.add(label + color);
    const item = appendElement("span", legend);
    paint(prepareContext(appendElement("canvas", item), 22, 14));
    item.append(label);
  }
  for (const [label, colors] of panels.flatMap((panel) => Object.entries(panel.swatches))) {
    addEntry(label, colors, (context) => colors.forEach((color, i) => {
      context.fillStyle = color;
      context.fillRect((22 * i) / colors.length, 2, 22, 10);
    }));
  }
  const isMarker = (layer) => ["ring", "start", "star"].includes(layer.kind);
  for (const layer of panels.flatMap((p) => p.layers).sort((a, b) => isMarker(a) - isMarker(b))) {
    const points = isMarker(layer) || layer.kind === "dot" ? [[11, 7]] : [[2, 7], [20, 7]];
    addEntry(layer.label, layer.color, (context) => drawLayer(context, layer, points));
  }
}

// Draws the axes, and returns the box of the plot within the canvas.
function drawAxes(canvas, panel, stacked) {
  const width = canvas.clientWidth, top = panel.title ? 22 : 8;
  const left = 26 + 6.5 * Math.max(...panel.ticks[1].map(([, text]) => text.length), 2);
  const maxWidth = width - left - 12, maxHeight = stacked ? 190 : 290;
  const h = Math.min(maxHeight, maxWidth * (panel.aspect ?? 0.8)), w = panel.aspect ? h / panel.aspect : maxWidth;
  const x = left + (maxWidth - w) / 2, box = { x, y: top, w, h };
  canvas.style.height = `${top + h + 38}px`;
  const context = prepareContext(canvas, width, top + h + 38);
  Object.assign(context, { fillStyle: INK, strokeStyle: "#e8eaed", textBaseline: "middle" });
  for (const [at, text] of panel.ticks[0]) {
    strokeLines(context, [[x + at * w, top], [x + at * w, top + h + 4]], 1);
    Object.assign(context, { textAlign: "center" }).fillText(text, x + at * w, top + h + 12);
  }
  for (const [at, text] of panel.ticks[1]) {
    strokeLines(context, [[x - 4, top + h - at * h], [x + w, top + h - at * h]], 1);
    Object.assign(context, { textAlign: "right" }).fillText(text, x - 6, top + h - at * h);
  }
  context.strokeStyle = "#8a8f98";
  strokeLines(context, [[x, top], [x, top + h], [x + w, top + h]], 1);
  Object.assign(context, { textAlign: "center" }).fillText(panel.labels[0], x + w / 2, top + h + 29);
  context.save();
  context.rotate(-Math.PI / 2);
  context.fillText(panel.labels[1], -top - h / 2, x - left + 9, h + 2 * top);
  context.restore();
  Object.assign(context, { textAlign: "left", font: `bold ${FONT}` }).fillText(panel.title, x, 10, width - x);
  return { context, box };
}

// Draws a cross where a diverged run leaves the view, and labels the run as diverged.
function drawDivergence(context, { x, y, w, h }, layer, points, row) {
  const outside = points.findIndex((p) => !p || p[0] < x || p[0] > x + w || p[1] < y || p[1] > y + h);
  if (outside < 0 && points.length < layer.length) return false;
  const [px, py] = points[outside] ?? points[Math.max(outside - 1, -1)] ?? points.at(-1) ?? [x, y];
  const [cx, cy] = [Math.min(Math.max(px, x + 7), x + w - 7), Math.min(Math.max(py, y + 7), y + h - 7)];
  context.strokeStyle = "#b2182b";
  strokeLines(context, [[cx - 5, cy - 5], [cx + 5, cy + 5], null, [cx - 5, cy + 5], [cx + 5, cy - 5]], 2.5);
  const text = `${layer.label} diverged`.trim(), baseline = y + h - 12 - 18 * row;
  context.fillStyle = "#ffffffe0";
  context.fillRect(x + 3, baseline - 9, context.measureText(text).width + 8, 18);
  Object.assign(context, { fillStyle: "#b2182b" }).fillText(text, x + 7, baseline);
  return true;
}

function drawPanel(canvas, panel, scene, indices, stacked) {
  const getFrameIndex = (table) => table.by.reduce((i, c) => i * scene.sizes[c] + indices[c], 0);
  const { context, box } = drawAxes(canvas, panel, stacked);
  context.save();
  if (panel.image) {
    context.imageSmoothingEnabled = panel.smooth;
    context.drawImage(panel.image.values[getFrameIndex(panel.image)], box.x, box.y, box.w, box.h);
  }
  context.beginPath();
  context.rect(box.x - 3, box.y - 3, box.w + 6, box.h + 6);
  context.clip();
  const drawn = panel.layers.map((layer) => {
    const xs = layer.offset + getFrameIndex(layer.frames) * layer.length;
    const ys = xs + layer.frames.values.length * layer.length;
    const length = Math.min(layer.length, layer.grow === null ? Infinity : indices[layer.grow] + 1);
    const points = Array.from({ length }, (_, i) => scene.points[xs + i] === GAP ? null : [
      box.x + (box.w * scene.points[xs + i]) / UNIT, box.y + box.h * (1 - scene.points[ys + i] / UNIT),
    ]);
    return { layer, points };
  });
  const isOnTop = ({ layer }) => ["star", "start", "ring"].includes(layer.kind);
  for (const { layer, points } of drawn.sort((a, b) => isOnTop(a) - isOnTop(b))) {
    drawLayer(context, layer, points);
    if (layer.grow !== null) { traceDiscs(context, points.slice(-1), 4); context.fill(); }
  }
  let row = 0;
  for (const { layer, points } of drawn) {
    if (layer.frames.values[getFrameIndex(layer.frames)]) row += drawDivergence(context, box, layer, points, row);
  }
  context.restore();
  return box;
}

function enableDragging(canvas, panel, model, getBox) {
  function setControls(event) {
    const { x, y, w, h } = getBox();
    const target = [(event.offsetX - x) / w, 1 - (event.offsetY - y) / h];
    panel.drag.forEach(({ control, at }, axis) => {
      const distances = at.map((value) => Math.abs(value - target[axis]));
      model.set(`c${control}`, distances.indexOf(Math.min(...distances)));
    });
    model.save_changes();
  }
  canvas.classList.add("drag");
  // A touch may be the start of a vertical scroll, which ends in pointercancel. So it counts only
  // once it has moved sideways, or when it ends as a tap.
  let startX = null, isDragging = false;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    [startX, isDragging] = [event.clientX, event.pointerType !== "touch"];
    if (isDragging) setControls(event);
  };
  canvas.onpointermove = (event) => {
    if (startX === null) return;
    isDragging ||= Math.abs(event.clientX - startX) > 16;
    if (isDragging) setControls(event);
  };
  canvas.onpointerup = (event) => { if (startX !== null) setControls(event); startX = null; };
  canvas.onpointercancel = () => { startX = null; };
}

// ipywidgets tells a screen reader too little, and lets a reader edit a readout to no effect.
function repairWidgets(container) {
  for (const slider of container.querySelectorAll(".widget-hslider")) {
    const [handle, readout] = [".noUi-handle", ".widget-readout"].map((x) => slider.querySelector(x));
    handle?.setAttribute("aria-label", slider.querySelector(".widget-label").textContent);
    handle?.setAttribute("aria-valuetext", readout.textContent);
    readout.contentEditable = false;
  }
  for (const button of container.querySelectorAll(".widget-toggle-button"))
    button.ariaPressed = button.classList.contains("mod-active");
  container.querySelectorAll(".widget-play button").forEach((button, i) =>
    button.setAttribute("aria-label", ["Play or pause", "Back to the start", "Repeat"][i]));
}

async function render({ model, el }) {
  const scene = await unpackScene(model.get("data")), boxes = [];
  el.replaceChildren();
  const grid = appendElement("div", el, { className: "panels", role: "img", ariaLabel: scene.alt });
  const canvases = scene.panels.map(() => appendElement("canvas", appendElement("div", grid)));
  drawLegend(el, scene.panels);
  const readout = appendElement("div", el, { className: "readout" });
  const longest = scene.text.values.reduce((a, b) => (b.length > a.length ? b : a));
  appendElement("span", readout, { textContent: longest, ariaHidden: "true" });
  const text = appendElement("span", readout, { ariaLive: "polite" });

  function draw() {
    if (!grid.clientWidth) return;
    const indices = scene.sizes.map((_, i) => model.get(`c${i}`));
    const stacked = canvases.at(-1).offsetTop > canvases[0].offsetTop;
    scene.panels.forEach((p, i) => { boxes[i] = drawPanel(canvases[i], p, scene, indices, stacked); });
    text.textContent = scene.text.values[scene.text.by.reduce((i, c) => i * scene.sizes[c] + indices[c], 0)];
    requestAnimationFrame(() => repairWidgets(el.closest(".course-explorer") ?? el));
  }
  scene.panels.forEach((p, i) => p.drag.length && enableDragging(canvases[i], p, model, () => boxes[i]));
  scene.sizes.forEach((_, i) => model.on(`change:c${i}`, draw));
  // Drawing sets the height, so it waits for the next frame, outside the observer's own loop.
  const observer = new ResizeObserver(() => requestAnimationFrame(draw));
  observer.observe(grid);
  draw();
  return () => observer.disconnect();
}

export default { render };
