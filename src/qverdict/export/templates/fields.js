// A field for each column. It can be read and written, and it gives the map an axis.
const element = (id) => document.getElementById(id);

function make(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

const STOPS = 400;

// The nearest round value, in the largest round step that is no larger than `spacing`.
function rounded(input, value, spacing) {
  if (input.written_as === "date") {
    const perDay = input.whole ? 1 : [24, 1440, 86400].find((count) => count * spacing >= 1) ?? DAY;
    return Math.round(value * perDay) / perDay;
  }
  const finest = !input.whole ? -300 : input.written_as === "percent" ? -2 : 0;
  const power = Math.max(finest, Math.floor(Math.log10(spacing)));
  return Number((Math.round(value / 10 ** power) * 10 ** power).toPrecision(15));
}

// From a value to its share of the way between two ends, and back. Skewed columns get a log scale.
function scaleOf(input, ends) {
  const { range, knee, fill } = input;
  const skewed = range[0] >= 0 && fill > 0 && range[1] > 30 * fill;
  const unit = knee ?? (skewed ? Math.max(range[0], fill / 10) : null);
  const to = (value) => (unit ? Math.asinh(value / unit) : value);
  const from = (level) => (unit ? Math.sinh(level) * unit : level);
  const [low, high] = ends.map(to);
  const value = (share) => from(low + share * (high - low));
  const pick = (share) => {
    const round = rounded(input, value(share), value(share + 1 / STOPS) - value(share));
    return share <= 0 ? ends[0] : share >= 1 ? ends[1] : Math.min(ends[1], Math.max(ends[0], round));
  };
  return { isLog: Boolean(unit), share: (each) => (to(each) - low) / (high - low), value, pick };
}

// `options` holds pairs of a text and its value. On the map, each option is a band.
function choiceField(label, options, first) {
  const select = make(label, "select", { autocomplete: "off" });
  for (const [text] of options) select.add(new Option(text));
  const position = (value) => Math.max(0, options.findIndex((option) => option[1] === value));
  const write = (value) => (select.selectedIndex = position(value));
  write(first);
  const value = (share) => options[Math.max(0, Math.min(options.length - 1, Math.floor(share * options.length)))][1];
  const share = (each) => (position(each) + 0.5) / options.length;
  const axis = { bands: options.length, share, value, pick: value, ticks: options.map(([text]) => text) };
  return { read: () => options[select.selectedIndex][1], write, axisFor: () => axis };
}

// The axis spans `ends`, and grows to take in the value. A margin keeps the dot off the frame.
function numberAxis(input, ends, shown) {
  const margin = 0.04, span = [Math.min(ends[0], shown), Math.max(ends[1], shown)];
  const scale = scaleOf(input, span), inner = (share) => (share - margin) / (1 - 2 * margin);
  const share = (value) => margin + (1 - 2 * margin) * scale.share(value ?? input.fill);
  return {
    share,
    value: (place) => scale.value(inner(place)),
    pick: (place) => scale.pick(inner(place)),
    ticks: span.map((end) => writeCell(input, end)),
    isLog: scale.isLog,
    trained: ends.map(share),
    isExtended: shown < ends[0] || shown > ends[1],
  };
}

function typedField(box, label, input) {
  const [low, high] = input.range, ends = low < high ? input.range : [low, low + Math.max(1, Math.abs(low) / 100)];
  const scale = scaleOf(input, ends), written = (value) => writeCell(input, value);
  // Each stop has a value of its own, so every press of an arrow key moves the slider.
  const stops = [...new Set(Array.from({ length: STOPS + 1 }, (_, k) => scale.pick(k / STOPS)))];
  if (input.currency) label.append(` (${input.currency})`);
  const typed = make(label, "input", { type: "text", autocomplete: "off", spellcheck: false });
  const slider = make(box, "input", { type: "range", max: stops.length - 1, autocomplete: "off" });
  slider.setAttribute("aria-label", `${input.column}, within the training range`);
  const hint = make(box, "small", { id: `hint-${box.parentNode.children.length}` });
  typed.setAttribute("aria-describedby", hint.id);
  const write = (value) => (typed.value = value === null ? "" : written(value));
  slider.addEventListener("input", () => write(stops[slider.value]));
  write(scale.pick(input.fill === null ? 0.5 : scale.share(input.fill)));

  function sentencesOn(value, zone = "") {
    if (value === null) return [`A missing value counts as ${written(input.fill)}.`];
    const span = `about ${written(low)} to ${written(high)}`;
    const isTimed = input.written_as === "date" && !input.whole;
    return [
      typed.value.trim() === written(value) ? "" : `This is read as ${written(value)}${zone}.`,
      value < low || value > high
        ? `The value is outside the usual training range, ${span}, so the answer is less reliable.`
        : `The usual training range is ${span}.`,
      isTimed && !zone ? "If the training times had a zone, the times here are in UTC. You can add your own zone, such as +01:00." : "",
    ];
  }

  // The text that is shown is the only state, so the answer is always for it. Undefined is no answer.
  function read() {
    let { value, problem, zone } = readCell(input, typed.value);
    const isAwaited = value === null && element("pad");
    if (value === null && (input.fill === null || isAwaited)) problem = "The rule needs a value here.";
    const isNumber = !problem && value !== null;
    hint.textContent = problem ?? sentencesOn(value, zone).filter(Boolean).join(" ");
    hint.className = problem && !isAwaited ? "problem" : isNumber && (value < low || value > high) ? "outside" : "";
    typed.setAttribute("aria-invalid", hint.className === "problem");
    if (isNumber) {
      slider.value = largest(stops.map((stop) => -Math.abs(stop - Math.min(ends[1], Math.max(ends[0], value)))));
      slider.setAttribute("aria-valuetext", written(value));
    }
    return problem ? undefined : value;
  }
  return { read, write, axisFor: (value) => numberAxis(input, ends, value ?? input.fill ?? low) };
}

function fieldOf(parent, input) {
  const box = make(parent, "div", { className: "field" });
  box.dataset.column = input.column;
  const label = make(box, "label", { textContent: input.column });
  if ("equals" in input) {
    const options = input.categories.map((category) => [category, category]);
    return choiceField(label, [...options, ["(other or missing)", null]], options[0][1]);
  }
  const isFlag = !input.written_as && input.two_valued && input.range[0] === 0 && input.range[1] === 1;
  if (input.written_as === "boolean" || isFlag) {
    const options = (isFlag ? ["0", "1"] : ["false", "true"]).map((word, value) => [word, value]);
    return choiceField(label, input.fill === null ? options : [...options, ["(missing)", null]], input.fill);
  }
  return typedField(box, label, input);
}
