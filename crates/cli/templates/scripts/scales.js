// Arithmetic for axes and lists.

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * About `wanted` round numbers from `low` to `high`, at least 1 apart.
 * @param {number} low
 * @param {number} high
 * @param {number} wanted
 */
export function ticks(low, high, wanted) {
  const rough = Math.max((high - low) / Math.max(wanted, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step || 0);
}

/**
 * The index of the first of the sorted `numbers` that is at least `value`.
 * @param {number[]} numbers
 * @param {number} value
 */
export function bisect(numbers, value) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The index of that one of the sorted `numbers` which is nearest to `value`.
 * @param {number[]} numbers
 * @param {number} value
 */
export function nearest(numbers, value) {
  const after = Math.min(bisect(numbers, value), numbers.length - 1);
  return value - numbers[after - 1] < numbers[after] - value ? after - 1 : after;
}

/**
 * The first of the items with the highest score.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} score
 * @returns {T | undefined}
 */
export const highest = (items, score) =>
  items.reduce((best, item) => (score(item) > score(best) ? item : best), items[0]);
