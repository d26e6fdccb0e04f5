// A field for each column, in the form in which its user knows it. Each can be read and written.
const DAY = 86400000, DAY_ZERO = Date.UTC(1899, 11, 30);

const element = (id) => document.getElementById(id);

function make(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Enough decimals to tell a thousandth of the training range.
function rounded(value, [low, high]) {
  const step = Math.min(high - low || 1, Math.abs(value) || Infinity) / 1000;
  return Number(value.toFixed(Math.min(100, Math.max(0, Math.ceil(-Math.log10(step))))));
}

// How a column's numbers are written in a field, and in a sentence.
function notationOf({ written_as: kind, range, timed }) {
  if (kind === "date") {
    const iso = (day) => new Date(DAY_ZERO + Math.round(day * 1440) * 60000).toISOString();
    const write = (day) => iso(day).slice(0, timed ? 16 : 10);
    const read = (text) => (Date.parse(text + (timed ? "Z" : "")) - DAY_ZERO) / DAY;
    return { type: timed ? "datetime-local" : "date", unit: "", write, read, say: write };
  }
  const [factor, unit] = kind === "percent" ? [100, "%"] : [1, ""];
  const write = (value) => rounded(value * factor, range.map((end) => end * factor));
  const say = (value) => write(value).toLocaleString("en", { maximumSignificantDigits: 15 }) + unit;
  return { type: "number", unit, write, read: (text) => Number(text) / factor, say };
}

// From a value to its share of a slider or of the map, and back. Skewed columns get a log scale.
function scaleOf({ range, knee, fill }) {
  const skewed = range[0] >= 0 && fill > 0 && range[1] > 30 * fill;
  const unit = knee ?? (skewed ? Math.max(range[0], fill / 10) : null);
  const to = (value) => (unit ? Math.asinh(value / unit) : value);
  const [low, high] = range.map(to);
  const from = (level) => (unit ? Math.sinh(level) * unit : level);
  return {
    isLog: Boolean(unit),
    share: (value) => Math.min(1, Math.max(0, (to(value) - low) / (high - low || 1))),
    value: (share) => from(low + share * (high - low)),
  };
}

function choiceField(label, options, first) {
  const select = make(label, "select", { autocomplete: "off" });
  for (const [text, value] of options) select.add(new Option(text, value ?? ""));
  const write = (value) => {
    select.selectedIndex = Math.max(0, options.findIndex((option) => option[1] === value));
  };
  write(first);
  return { read: () => options[select.selectedIndex][1], write };
}

function numberField(box, label, input) {
  const notation = notationOf(input), scale = scaleOf(input), [low, high] = input.range;
  label.append(notation.unit && ` (${notation.unit})`);
  const typed = make(label, "input", { type: notation.type, autocomplete: "off" });
  if (notation.type === "number") typed.step = "any";
  const slider = make(box, "input", { type: "range", min: 0, max: 1, step: 0.001, autocomplete: "off" });
  slider.setAttribute("aria-label", `${input.column}, within the training range`);
  const hint = make(box, "small");
  const write = (value) => (typed.value = value === null ? "" : notation.write(value));
  slider.addEventListener("input", () => write(scale.value(Number(slider.value))));
  write(input.fill ?? scale.value(0.5));

  // The text that is shown is the only state, so the answer is always for it. Undefined is no answer.
  function read() {
    const value = typed.value === "" ? null : notation.read(typed.value);
    const span = `${notation.say(low)} to ${notation.say(high)}`;
    if (value === null) {
      const filled = !typed.validity.badInput && input.fill !== null && !element("pad");
      hint.textContent = filled ? `Left blank, it counts as ${notation.say(input.fill)}.` : "Give a value.";
      return filled ? null : undefined;
    }
    const slack = (high - low) / 1000, outside = value < low - slack || value > high + slack;
    hint.textContent = outside ? `Outside the training range, about ${span}: the answer is a guess.` : `Trained on about ${span}.`;
    hint.className = outside ? "outside" : "";
    slider.value = scale.share(value);
    slider.setAttribute("aria-valuetext", notation.say(value));
    return value;
  }
  return { read, write };
}

function fieldOf(parent, input) {
  const box = make(parent, "div", { className: "field" });
  const label = make(box, "label", { textContent: input.column });
  if ("equals" in input) {
    const options = input.categories.map((category) => [category, category]);
    return choiceField(label, [...options, ["(another, or not known)", null]], options[0][1]);
  }
  const isFlag = input.range[0] === 0 && input.range[1] === 1;
  if (input.written_as === "boolean" || (input.two_valued && isFlag)) {
    const words = input.written_as === "boolean" ? ["no", "yes"] : ["0 (no)", "1 (yes)"];
    return choiceField(label, words.map((word, value) => [word, value]), input.fill);
  }
  return numberField(box, label, input);
}
