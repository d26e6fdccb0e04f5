// Sliders, the prediction and the map of the classes.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const element = (id) => document.getElementById(id);
const short = (value) => String(Number(value.toPrecision(4)));
const row = Object.create(null);
const sliders = new Map();
const map = element("map");

function addControls() {
  for (const column of new Set(RULE.inputs.map((input) => input.column))) {
    const inputs = RULE.inputs.filter((input) => input.column === column);
    const label = element("controls").appendChild(document.createElement("label"));
    label.append(column, " ");
    let control;
    if ("equals" in inputs[0]) {
      control = document.createElement("select");
      for (const input of inputs) control.add(new Option(input.equals, input.equals));
      control.add(new Option("(any other)", ""));
      row[column] = inputs[0].equals;
    } else {
      const [min, max] = inputs[0].range;
      control = Object.assign(document.createElement("input"), { type: "range", min, max, step: "any" });
      row[column] = inputs[0].fill ?? (min + max) / 2;
      sliders.set(column, [control, label.appendChild(document.createElement("output"))]);
    }
    control.addEventListener("input", () => {
      update({ [column]: control.type === "range" ? Number(control.value) : control.value });
    });
    label.append(control);
  }
}

function update(values) {
  Object.assign(row, values);
  for (const [column, [control, output]] of sliders) {
    control.value = row[column];
    output.textContent = short(row[column]);
  }
  const k = classify(row);
  element("prediction").textContent = RULE.classes[k];
  element("prediction").style.color = COLOURS[k % COLOURS.length];
  element("logistic").textContent = RULE.classes[classifyLogistic(row)];
  if (map) drawMap();
}

// The row at a place on the map, given as shares of its width and height from the top left.
function rowAt(across, down) {
  const [x, y] = RULE.inputs;
  const between = (input, share) => input.range[0] + share * (input.range[1] - input.range[0]);
  return { [x.column]: between(x, across), [y.column]: between(y, 1 - down) };
}

let regions;
function drawMap() {
  const context = map.getContext("2d");
  const side = map.width, cell = 2;
  if (!regions) {
    for (let i = 0; i < side; i += cell) {
      for (let j = 0; j < side; j += cell) {
        const at = (di, dj) => rowAt((i + di) / side, (j + dj) / side);
        const edge = new Set([at(0, 0), at(cell, 0), at(0, cell)].map(classifyLogistic)).size > 1;
        context.fillStyle = edge ? "#555" : COLOURS[classify(at(1, 1)) % COLOURS.length] + "44";
        context.fillRect(i, j, cell, cell);
      }
    }
    regions = context.getImageData(0, 0, side, side);
  }
  context.putImageData(regions, 0, 0);
  const [x, y] = RULE.inputs.map(({ column, range: [low, high] }) =>
    Math.min(1, Math.max(0, (row[column] - low) / (high - low || 1))));
  context.beginPath();
  context.arc(x * side, (1 - y) * side, 8, 0, 2 * Math.PI);
  context.fillStyle = "#111";
  context.fill();
}

// Calls `move` with each place that a pressed mouse, finger or pen passes on `canvas`.
function follow(canvas, move) {
  const report = (event, first) => {
    const box = canvas.getBoundingClientRect();
    const share = (value) => Math.min(1, Math.max(0, value));
    move(share((event.clientX - box.left) / box.width), share((event.clientY - box.top) / box.height), first);
  };
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    report(event, true);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) report(event, false);
  });
}

addControls();
document.querySelectorAll(".key").forEach((key, k) => {
  key.style.borderColor = COLOURS[k % COLOURS.length];
});
if (map) follow(map, (across, down) => update(rowAt(across, down)));
update({});
