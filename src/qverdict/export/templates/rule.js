// The exported rule. A row is an object with a value for each column.
const RULE = JSON.parse(document.getElementById("rule").textContent);

const dot = (a, b) => a.reduce((sum, value, k) => sum + value * b[k], 0);
const largest = (values) => values.indexOf(Math.max(...values));

function inputsOf(row, inputs = RULE.inputs) {
  const values = inputs.map((input) => {
    let value = row[input.column];
    if (input.opposite != null) value = value === input.equals ? 1 : value === input.opposite ? 0 : 0.5;
    else if ("equals" in input) value = Number(value === input.equals);
    else if (value == null || Number.isNaN(value)) value = input.fill;
    if (input.knee) value = Math.asinh(value / input.knee);
    if (input.period) value = 2 * Math.PI * (value / input.period - Math.round(value / input.period));
    return value;
  });
  const length = (inputs[0].unit_length && Math.hypot(...values)) || 1;
  return inputs.map((input, k) => (values[k] / length - input.centre) / input.scale);
}

function scoreOf(rule, x) {
  if ("points" in rule) {
    const v = [...x.map((value, k) => (value - rule.centre[k]) / rule.scale[k]), 1];
    return dot(rule.points.map((point) => dot(point, v) ** 2), rule.alpha) / dot(v, v) + rule.offset;
  }
  const [f1, f2] = rule.projection ? Array(2).fill(dot(rule.projection, x)) : x;
  return rule.w1 * (rule.a * f1 + rule.b) + rule.w2 * (rule.c * f2 + rule.d);
}

// A vote for each pair of classes; the scores break ties. Returns a position in RULE.classes,
// or -1 if a score overflows.
function classify(row) {
  const x = inputsOf(row);
  const votes = RULE.classes.map(() => 0);
  const leads = RULE.classes.map(() => 0);
  for (const rule of RULE.rules) {
    const score = scoreOf(rule, x);
    votes[score > 0 ? rule.positive : rule.negative] += 1;
    leads[rule.positive] += score;
    leads[rule.negative] -= score;
  }
  return largest(votes.map((won, k) => won + leads[k] / (3 * (Math.abs(leads[k]) + 1))));
}

function classifyLogistic(row) {
  const x = [...inputsOf(row, RULE.logistic_inputs), 1];
  return largest(RULE.logistic.map((weights) => dot(weights, x)));
}

// 784 grey values, row by row, as the two ratios of ink.
function ratiosOf(pixels) {
  let left = 0, top = 0, all = 0;
  pixels.forEach((value, k) => {
    if (value <= 127) return;
    all += 1;
    left += k % 28 < 14;
    top += k < 14 * 28;
  });
  const [across, down] = RULE.inputs.map((input) => input.column);
  return { [across]: left / (all - left || 1), [down]: top / (all - top || 1) };
}
