// The drawing pad. As in MNIST, a digit is fitted into 20 x 20 pixels and centred by its mass.
const pad = element("pad");
let strokes = [];

function paint(context, width, place) {
  Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(...place(stroke[0]));
    for (const point of stroke) context.lineTo(...place(point));
  }
  context.stroke();
}

function pixelsOfDrawing() {
  const context = element("pixels").getContext("2d", { willReadFrequently: true });
  const along = [0, 1].map((axis) => strokes.flat().map((point) => point[axis]));
  const lows = along.map((values) => Math.min(...values));
  const zoom = 17.5 / Math.max(0.05, ...along.map((values, k) => Math.max(...values) - lows[k]));
  const render = (offsets) => {
    paint(context, 2.5, (point) => point.map((value, k) => (value - lows[k]) * zoom + offsets[k]));
    return Array.from(context.getImageData(0, 0, 28, 28).data.filter((_, k) => k % 4 === 3));
  };
  const rough = render([5, 5]);
  const mass = rough.reduce((sum, value) => sum + value, 0) || 1;
  const centre = [(k) => k % 28, (k) => Math.floor(k / 28)].map(
    (position) => rough.reduce((sum, value, k) => sum + value * position(k), 0) / mass);
  // MNIST's centre of mass is at pixel 14, half a pixel past the line between the halves.
  return render(centre.map((value) => 5 + 14 - value));
}

const NO_DIGIT = Object.fromEntries(RULE.inputs.map((input) => [input.column, null]));

// A dot or a short dash is no digit yet.
function isLargeEnough() {
  const heights = strokes.filter((stroke) => stroke.length > 1).flat().map((point) => point[1]);
  return Math.max(...heights) - Math.min(...heights) > 0.12;
}

function clearPad() {
  strokes = [];
  for (const canvas of [pad, element("pixels")]) paint(canvas.getContext("2d"), 1, (p) => p);
  update(NO_DIGIT);
}

follow(pad, (across, down, first) => {
  if (first || !strokes.length) strokes.push([]);
  strokes.at(-1).push([across, down]);
  paint(pad.getContext("2d"), 18, (point) => point.map((share) => share * pad.width));
  if (!isLargeEnough()) return update(NO_DIGIT);
  const ratios = Object.entries(ratiosOf(pixelsOfDrawing()));
  update(Object.fromEntries(ratios.map(([column, ratio]) => [column, Number(ratio.toPrecision(6))])));
});
for (const press of ["pointerdown", "click"]) element("clear").addEventListener(press, clearPad);
clearPad();
