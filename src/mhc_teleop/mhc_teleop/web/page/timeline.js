// The player's timeline: the error, each foot's contacts, the marks, and the cursor.

import { clamp } from "./vectors.js";

const LEFT = 84, RIGHT = 8, TOP = 8, LANE = 11, AXIS = 14; // pixels
const IN_MEMORY = { willReadFrequently: true }; // so that it does not queue behind the 3D view
const LANES = [
  ["left, asked", "asked", 0], ["made", "made", 0],
  ["right, asked", "asked", 1], ["made", "made", 1],
];
const INK = {
  asked: "#5a99ff", made: "#007a7a", worst: "#b6dada", mean: "#007a7a", text: "#5c6670",
  fall: "#c62828", warning: "#ffb300", paper: "#f1f3f5", cursor: "#1c2126",
};

// The least of the factors times a power of ten that is no less than `value`.
function tidy(value, factors = [1, 2, 5, 10]) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * factors.find(factor => power * factor >= value);
}

export class Timeline {
  #chart = document.createElement("canvas"); // all but the cursor
  #take; #step = 0;

  constructor(canvas, onScrub) {
    this.canvas = canvas;
    const scrub = ({ offsetX }) => {
      const share = clamp((offsetX - LEFT) / this.#width, 0, 1);
      if (this.#take) onScrub(Math.round(share * (this.#take.steps - 1)));
    };
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      scrub(event);
    };
    canvas.onpointermove = event => canvas.hasPointerCapture(event.pointerId) && scrub(event);
    new ResizeObserver(() => this.#take && this.plot(this.#take)).observe(canvas);
  }

  get #width() {
    return this.canvas.clientWidth - LEFT - RIGHT;
  }

  #x(step) {
    return LEFT + this.#width * step / Math.max(this.#take.steps - 1, 1);
  }

  plot(take) {
    this.#take = take;
    const { clientWidth, clientHeight } = this.canvas;
    const pen = this.#chart.getContext("2d", IN_MEMORY);
    for (const canvas of [this.canvas, this.#chart]) {
      [canvas.width, canvas.height] = [clientWidth, clientHeight].map(n => n * devicePixelRatio);
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "10px system-ui";
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, clientWidth, clientHeight);
    const bottom = clientHeight - AXIS - LANES.length * LANE - 3;
    this.#errors(pen, bottom);
    this.#contacts(pen, bottom + 3);
    this.#marks(pen, bottom);
    this.#times(pen, clientHeight - 2);
    this.point(this.#step);
  }

  #label(pen, text, x, y, align = "right") {
    Object.assign(pen, { fillStyle: INK.text, textAlign: align });
    pen.fillText(text, x, y);
  }

  #errors(pen, bottom) {
    const take = this.#take, peak = take.worst.reduce((a, b) => Math.max(a, b), 0.02);
    const top = tidy(peak, [1, 1.5, 2, 3, 4, 6, 8, 10]);
    pen.fillStyle = INK.paper;
    pen.fillRect(LEFT, TOP, this.#width, bottom - TOP);
    for (const name of ["worst", "mean"]) {
      pen.beginPath();
      pen.moveTo(LEFT, bottom);
      take[name].forEach((error, step) => {
        pen.lineTo(this.#x(step), bottom - (bottom - TOP) * (error ?? 0) / top);
      });
      pen.lineTo(this.#x(Math.max(take[name].length - 1, 0)), bottom);
      pen.fillStyle = INK[name];
      pen.fill();
    }
    this.#label(pen, `${Math.round(100 * top)} cm`, LEFT - 5, TOP + 8);
    this.#label(pen, "worst error", LEFT - 5, bottom - 16);
    this.#label(pen, "mean (dark)", LEFT - 5, bottom - 5);
  }

  #contacts(pen, top) {
    LANES.forEach(([label, name, side], lane) => {
      const y = top + lane * LANE, feet = this.#take[name];
      this.#label(pen, label, LEFT - 5, y + 8);
      pen.fillStyle = INK[name];
      for (let step = 0, start = null; step <= feet.length; step++) {
        if (feet[step]?.[side]) start ??= step;
        else if (start !== null) {
          const end = Math.min(step, this.#take.steps - 1);
          pen.fillRect(this.#x(start), y, this.#x(end) - this.#x(start), LANE - 2);
          start = null;
        }
      }
    });
  }

  #marks(pen, bottom) {
    for (const { kind, start, end } of this.#take.marks.filter(mark => mark.start !== null)) {
      const x = this.#x(start), width = Math.max(this.#x(end) - x, 3);
      pen.fillStyle = INK[kind];
      pen.fillRect(x, 0, width, TOP - 1);
      pen.globalAlpha = kind === "fall" ? 1 : 0.2;
      pen.fillRect(x, 0, width, bottom);
      pen.globalAlpha = 1;
    }
  }

  #times(pen, y) {
    const { steps, rate } = this.#take, tick = tidy(steps / rate * 70 / Math.max(this.#width, 70));
    for (let i = 0; i * tick * rate < steps; i++) {
      this.#label(pen, `${Number((i * tick).toFixed(2))} s`, this.#x(i * tick * rate), y, "center");
    }
  }

  point(step) {
    this.#step = step;
    const pen = this.canvas.getContext("2d", IN_MEMORY);
    pen.drawImage(this.#chart, 0, 0);
    pen.fillStyle = INK.cursor;
    const scale = devicePixelRatio;
    pen.fillRect((this.#x(step) - 1) * scale, 0, 2 * scale, this.canvas.height);
  }
}
