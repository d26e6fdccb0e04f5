// Typed text, read as `predict` reads a cell of a table. Each reader returns a `value`, which is
// null for a gap, or the `problem` that keeps it from giving one.
const DAY = 86400000, DAY_ZERO = Date.UTC(1899, 11, 30);

const tidy = (text) => text.normalize("NFC").replace(/[\s\x00-\x1f\u200b]+/g, " ").trim();

function isGap(text) {
  const word = text.normalize("NFKC").toLowerCase();
  return GAP_WORDS.includes(word.replace(/^(-?\d+)[.,]0+$/, "$1").replace(/\.+$/, "") || word.slice(0, 1));
}

function readCell(input, typed) {
  const text = tidy(typed);
  if (isGap(text)) return { value: null };
  return (input.written_as === "date" ? readDate : readNumber)(input, text);
}

const UNIT = /%$|(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|(?<![\p{L}\d])(?:USD|EUR|GBP|CHF|kr|zł|Kč)(?![\p{L}\d])/u;
const SIGNED = /^(?:\( ?(?<bracketed>.+?) ?\)|(?<before>[-+]?) ?(?<digits>.+?)(?<after>-?))$/;
// Groups of two before the last are the Indian lakh and crore.
const UNSIGNED = {
  ".": /^(?=\.?\d)(\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(?:[eE]([-+]?\d{1,4}))?$/,
  ",": /^(?=,?\d)(\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,(\d*))?(?:[eE]([-+]?\d{1,4}))?$/,
};

function readNumber(input, typed) {
  const text = typed.replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[\u2212\u2013]/g, "-").replaceAll("\u2019", "'");
  const unit = text.match(UNIT)?.[0] ?? "", isPercent = input.written_as === "percent";
  const { bracketed, before = "", digits = bracketed ?? "", after = "" } =
    text.replace(UNIT, " ").trim().match(SIGNED)?.groups ?? {};
  const sign = bracketed ? "-" : before + after;
  const [point, comma] = [".", ","].map((mark) => {
    const [found, whole, fraction = "", exponent] = digits.match(UNSIGNED[mark]) ?? [];
    if (!found || sign.length > 1 || (exponent && /\D/.test(whole))) return null;
    return Number(`${sign}${whole.replace(/\D/g, "")}.${fraction}e${Number(exponent ?? 0) - (isPercent ? 2 : 0)}`);
  });
  let value = point ?? comma;
  if (!Number.isFinite(value)) return { problem: `This is not a number. Write it like ${writeCell(input, input.range[1])}.` };
  if (comma !== null && comma !== value) {
    const mark = input.decimal ?? (text.includes(",") || RULE.inputs.some((each) => each.decimal === ",") ? null : ".");
    if (!mark) {
      const [first, second] = [point, comma].map((each) => writeCell(input, each));
      return { problem: `This could be ${first} or ${second}. Write the one that you mean.` };
    }
    value = mark === "." ? point : comma;
  }
  if (unit && unit !== (isPercent ? "%" : input.currency || (unit === "%" ? "" : unit))) {
    const held = isPercent ? "per cents" : input.currency ? `amounts in ${input.currency}` : "plain numbers";
    return { problem: `The model was trained on ${held} here. Write the value like ${writeCell(input, input.range[1])}.` };
  }
  // Without its sign, 0.3 could be 0.3% or the fraction 30%. The training range has to settle it.
  const [low, high] = input.range, fraction = 100 * value, least = 2 * low - high, most = 2 * high - low;
  const isSettled = value >= least && value <= most && (fraction < Math.min(0, least) || fraction > Math.max(1, most));
  if (isPercent && !unit && value && !isSettled) {
    return { problem: `This could be ${writeCell(input, value)} or ${writeCell(input, fraction)}. Write it with a % sign.` };
  }
  return { value };
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DATE_FORMS = (() => {
  const name = `(?<month>${MONTHS.join("|")})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\\.?`;
  const day = "(?<day>\\d\\d?)", month = "(?<month>\\d\\d?)", year = "(?<year>\\d{4}|\\d\\d)";
  const clock = "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d(?:\\.\\d+)?))?(?: ?(?<half>[ap])m(?![zu]))?" +
    "(?<zone> ?(?:z|utc|(?<east>[-+])(?<hoursOff>\\d\\d):?(?<minutesOff>\\d\\d)))?";
  return [
    `(?<year>\\d{4})[-/.]${month}[-/.]${day}`,
    `${day}(?<either>[-/])${month}\\k<either>${year}`,
    `(?=.{8})${day}\\.${month}\\.${year}`,
    `${day}(?:\\.|st|nd|rd|th)?[- /]?${name},?[- /]?${year}`,
    `${name}[- ]${day}(?:st|nd|rd|th)?,?[- ]${year}`,
  ].map((form) => new RegExp(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\\.?,? )?${form}(?:(?:t|,? )${clock})?$`));
})();

// Days since DAY_ZERO, in UTC if the time has a zone. The browser's own zone has no part in it.
function daysOf(year, month, day, { hour = 0, minute = 0, second = 0, half, east, hoursOff = 0, minutesOff = 0 }) {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  if (!year || date.getUTCMonth() !== month - 1 || date.getUTCDate() !== day) return null;
  if (hour > (half ? 12 : 23) || minute > 59 || second >= 60 || hoursOff > 23 || minutesOff > 59) return null;
  const hours = half ? (hour % 12) + (half === "p" ? 12 : 0) : Number(hour);
  const offset = (east === "-" ? -1 : 1) * (60 * hoursOff + Number(minutesOff));
  return (date - DAY_ZERO + (60 * hours + Number(minute) - offset) * 60000 + 1000 * second) / DAY;
}

function readDate(input, text) {
  const parts = DATE_FORMS.map((form) => text.toLowerCase().match(form)).find(Boolean)?.groups;
  const unread = { problem: "This is not a date. Write it like 2024-01-31, 2024-01-31 14:30 or 2024-01-31 14:30+01:00." };
  if (!parts) return unread;
  const year = Number(parts.year) + (parts.year.length > 2 ? 0 : parts.year >= 69 ? 1900 : 2000);
  const month = MONTHS.indexOf(parts.month) + 1 || Number(parts.month), day = Number(parts.day);
  const dayFirst = daysOf(year, month, day, parts);
  const monthFirst = parts.either ? daysOf(year, day, month, parts) : null;
  let value = dayFirst ?? monthFirst;
  if (value === null) return unread;
  if (monthFirst !== null && monthFirst !== value) {
    if (input.day_first == null) {
      return { problem: `This could be ${writeCell(input, dayFirst)} or ${writeCell(input, monthFirst)}. Write the one that you mean.` };
    }
    value = input.day_first ? dayFirst : monthFirst;
  }
  return { value, zone: parts.zone ? " UTC" : "" };
}

// A value as text that has one reading only, in the column's own decimal mark.
function writeCell(input, value) {
  if (input.written_as === "date") {
    const [day, time] = new Date(DAY_ZERO + Math.round(value * DAY)).toISOString().split("T");
    const clock = time.replace(/(:00)?\.000Z|Z/, "");
    return input.whole && clock === "00:00" ? day : `${day} ${clock}`;
  }
  const [factor, unit] = input.written_as === "percent" ? [100, "%"] : [1, ""];
  // With a fourth decimal, 1.234 cannot be taken for a thousand.
  const digits = String(Number((value * factor).toPrecision(15))).replace(/^-?[1-9]\d{0,2}\.\d{3}$/, "$&0");
  return digits.replace(".", input.decimal ?? ".") + unit;
}
