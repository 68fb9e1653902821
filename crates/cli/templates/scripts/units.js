// Numbers in words, as the command prints them.

/** @type {[nanos: number, decimals: number, unit: string][]} */
const TIME_STEPS = [
  [1, 0, "ns"],
  [10, 2, "µs"],
  [100, 1, "µs"],
  [1e3, 0, "µs"],
  [1e4, 2, "ms"],
  [1e5, 1, "ms"],
  [1e6, 0, "ms"],
  [1e7, 2, "s"],
  [1e8, 1, "s"],
  [1e9, 0, "s"],
  [6e10, 0, "min"],
  [3.6e12, 0, "h"],
];

/** @param {number | null | undefined} nanos */
export function time(nanos) {
  if (nanos == null) return "–";
  for (const [step, decimals, unit] of TIME_STEPS) {
    const digits = Math.round(nanos / step);
    if (digits < 1000) return `${(digits / 10 ** decimals).toFixed(decimals)} ${unit}`;
  }
  return ">999 h";
}

/** @param {number} nanos */
export const signedTime = (nanos) =>
  Math.round(nanos) === 0 ? "0" : `${nanos < 0 ? "-" : "+"}${time(Math.abs(nanos))}`;

/**
 * A mark on an axis, with all its digits.
 * @param {number} nanos
 */
export function tickTime(nanos) {
  const power = Math.min(Math.floor(Math.log10(Math.max(Math.abs(nanos), 1)) / 3), 3);
  const value = Number((nanos / 1000 ** power).toFixed(3 * power));
  return value ? `${value} ${["ns", "µs", "ms", "s"][power]}` : "0";
}

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US", { maximumFractionDigits: 1 });

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`);

/** @param {number} nanos */
export const perSecond = (nanos) => (1e9 / Math.max(nanos, 1)).toFixed(nanos > 1e9 ? 3 : 1);

/**
 * A ratio, such as `-3.0%` or `×12.5`.
 * @param {number} ratio
 */
export function change(ratio) {
  if (ratio >= 10) return `×${ratio.toFixed(1)}`;
  const text = (100 * Math.abs(ratio - 1)).toFixed(ratio < 2 ? 1 : 0);
  return Number(text) ? `${ratio < 1 ? "-" : "+"}${text}%` : "0.0%";
}

/**
 * Three digits and a metric prefix.
 * @param {number} number
 * @param {string} unit
 */
export function withPrefix(number, unit) {
  let power = 0;
  while (number / 1000 ** power >= 999.5 && power < 6) power++;
  const value = number / 1000 ** power;
  const isWhole = power === 0 && Number.isInteger(value);
  const decimals = isWhole ? 0 : Number(value < 9.995) + Number(value < 99.95);
  return `${value.toFixed(decimals)} ${" kMGTPE"[power].trim()}${unit}`.trimEnd();
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
