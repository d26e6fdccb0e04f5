// The map of the classes over two columns. Its axes come from their fields, so it always holds the row.
const map = element("map"), COLUMNS = [...fields.keys()];
let axes, regions;

const rowOf = (x, y) => ({ [COLUMNS[0]]: x, [COLUMNS[1]]: y });

function paintRegions(context) {
  const side = map.width, cell = 2, count = side / cell;
  const [across, up] = axes.map((axis) => Array.from({ length: count }, (_, k) => axis.value((k + 0.5) / count)));
  const rows = across.map((x) => up.map((y) => rowOf(x, y)));
  const [ours, rival] = [classify, classifyLogistic].map((decide) => rows.map((line) => line.map(decide)));
  context.clearRect(0, 0, side, side);
  for (let i = 0; i < count; i++) {
    for (let j = 0; j < count; j++) {
      // Between two bands there are no rows, and so no boundary.
      const neighbours = [!axes[0].bands && rival[i + 1]?.[j], !axes[1].bands && rival[i][j + 1]];
      const isEdge = neighbours.some((other) => Number.isInteger(other) && other !== rival[i][j]);
      context.fillStyle = isEdge ? "#555" : (COLOURS[ours[i][j]] ?? "#ffffff") + "55";
      context.fillRect(i * cell, side - (j + 1) * cell, cell, cell);
    }
  }
  for (let k = 1; k < axes[0].bands; k++) context.clearRect((k * side) / axes[0].bands - 1, 0, 2, side);
  for (let k = 1; k < axes[1].bands; k++) context.clearRect(0, (k * side) / axes[1].bands - 1, side, 2);
  if (axes.some((axis) => axis.isExtended)) {
    const [[left, right], [bottom, top]] = axes.map((axis) => (axis.trained ?? [0, 1]).map((share) => share * side));
    Object.assign(context, { strokeStyle: "#111", lineWidth: 1.5 }).setLineDash([5, 4]);
    context.strokeRect(left, side - top, right - left, top - bottom);
    context.setLineDash([]);
  }
  return context.getImageData(0, 0, side, side);
}

function labelAxes() {
  ["across", "up"].forEach((name, k) => {
    element(name).textContent = COLUMNS[k] + (axes[k].isLog ? " (log scale)" : "");
    const ticks = element(`${name}-ticks`);
    ticks.className = axes[k].bands ? "bands" : "ends";
    ticks.replaceChildren();
    for (const text of axes[k].ticks) make(ticks, "span", { textContent: text, title: text });
  });
  element("extended").hidden = !axes.some((axis) => axis.isExtended);
}

function drawMap(row, answer, keepsAxes) {
  const context = map.getContext("2d", { willReadFrequently: true });
  const wanted = keepsAxes ? axes : COLUMNS.map((column) => fields.get(column).axisFor(row[column]));
  // As JSON, an axis is its ticks, which change only if its ends do.
  if (JSON.stringify(wanted) !== JSON.stringify(axes)) {
    axes = wanted;
    regions = paintRegions(context);
    labelAxes();
  }
  context.putImageData(regions, 0, 0);
  if (answer < 0) return;
  const [x, y] = COLUMNS.map((column, k) => axes[k].share(row[column]) * map.width);
  context.beginPath();
  context.arc(x, map.width - y, 8, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: COLOURS[answer], strokeStyle: "#111", lineWidth: 2.5 });
  context.fill();
  context.stroke();
}

follow(map, (across, down) => update(rowOf(axes[0].pick(across), axes[1].pick(1 - down)), true));
