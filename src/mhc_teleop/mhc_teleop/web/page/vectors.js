// Points and directions, as arrays of three numbers.

export const add = (a, b, scale = 1) => a.map((value, i) => value + scale * b[i]);
export const subtract = (a, b) => add(a, b, -1);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const unit = a => a.map(value => value / Math.hypot(...a));
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
