// The fields, and the answers for what they hold.
const fields = new Map();
for (const input of RULE.inputs) {
  if (!fields.has(input.column)) fields.set(input.column, fieldOf(element("controls"), input));
}

// Writes `values` into their fields, and answers for all fields. A drag on the map keeps its axes.
function update(values = {}, keepsAxes = false) {
  for (const [column, value] of Object.entries(values)) fields.get(column).write(value);
  const row = Object.create(null);
  for (const [column, field] of fields) row[column] = field.read();
  const isRead = !Object.values(row).includes(undefined);
  const [answer, logistic] = isRead ? [classify(row), classifyLogistic(row)] : [-1, -1];
  element("prediction").textContent = LABELS[answer] ?? "…";
  element("prediction").style.borderColor = COLOURS[answer] ?? "transparent";
  element("logistic").textContent = LABELS[logistic] ?? "…";
  element("trouble").textContent = document.querySelector(".problem") ? "There is no answer until the marked field is corrected."
    : isRead && answer < 0 ? "There is no answer, because a value is too large to compute with." : "";
  if (element("map")) drawMap(row, answer, keepsAxes);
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

element("controls").addEventListener("input", () => update());
// After Back, a browser may put old values into the fields without any event.
window.addEventListener("pageshow", () => setTimeout(update));
