// The prediction, and the map of the classes.
const map = element("map");
const fields = new Map();
for (const input of RULE.inputs) {
  if (!fields.has(input.column)) fields.set(input.column, fieldOf(element("controls"), input));
}

function update(values = {}) {
  for (const [column, value] of Object.entries(values)) fields.get(column).write(value);
  const row = Object.create(null);
  for (const [column, field] of fields) row[column] = field.read();
  const whole = !Object.values(row).includes(undefined);
  element("prediction").textContent = whole ? RULE.classes[classify(row)] : "…";
  element("prediction").style.borderColor = whole ? COLOURS[classify(row)] : "transparent";
  element("logistic").textContent = whole ? RULE.classes[classifyLogistic(row)] : "…";
  if (map) drawMap(whole && row);
}

// The row at a place on the map, given as shares of its width and height from the top left.
const scales = map ? RULE.inputs.map(scaleOf) : [];
function rowAt(across, down) {
  const [x, y] = RULE.inputs;
  return { [x.column]: scales[0].value(across), [y.column]: scales[1].value(1 - down) };
}

let regions;
function drawMap(row) {
  const context = map.getContext("2d");
  const side = map.width, cell = 2;
  if (!regions) {
    for (let i = 0; i < side; i += cell) {
      for (let j = 0; j < side; j += cell) {
        const at = (di, dj) => rowAt((i + di) / side, (j + dj) / side);
        const edge = new Set([at(0, 0), at(cell, 0), at(0, cell)].map(classifyLogistic)).size > 1;
        context.fillStyle = edge ? "#555" : COLOURS[classify(at(1, 1))] + "55";
        context.fillRect(i, j, cell, cell);
      }
    }
    regions = context.getImageData(0, 0, side, side);
  }
  context.putImageData(regions, 0, 0);
  if (!row) return;
  const [x, y] = RULE.inputs.map((input, k) => scales[k].share(row[input.column] ?? input.fill));
  context.beginPath();
  context.arc(x * side, (1 - y) * side, 8, 0, 2 * Math.PI);
  context.fillStyle = "#111";
  context.fill();
}

// Calls `move` with each place that the first pressed mouse, finger or pen passes on `canvas`.
function follow(canvas, move) {
  let pointer = null;
  const report = (event, first) => {
    const box = canvas.getBoundingClientRect();
    const share = (value) => Math.min(1, Math.max(0, value));
    move(share((event.clientX - box.left) / box.width), share((event.clientY - box.top) / box.height), first);
  };
  canvas.addEventListener("pointerdown", (event) => {
    if (pointer !== null || event.button) return;
    canvas.setPointerCapture((pointer = event.pointerId));
    report(event, true);
  });
  canvas.addEventListener("pointermove", (event) => event.pointerId === pointer && report(event, false));
  for (const end of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(end, (event) => event.pointerId === pointer && (pointer = null));
  }
  // Or a quick stroke counts as a fling, and the browser spends the next tap on stopping it.
  canvas.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
}

if (map) {
  element("axes").textContent = RULE.inputs.map((input, k) => {
    const [low, high] = input.range.map(notationOf(input).say);
    return `${["Across", "Up"][k]}: ${input.column}, ${low} to ${high}${scales[k].isLog ? " (log scale)" : ""}.`;
  }).join(" ");
  follow(map, (across, down) => update(rowAt(across, down)));
}
element("controls").addEventListener("input", () => update());
// After Back, a browser may put old values into the fields without any event.
window.addEventListener("pageshow", () => setTimeout(update));
update();
