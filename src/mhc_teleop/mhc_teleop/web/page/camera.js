// A camera that circles the robot: drag to turn, right-drag to slide, and scroll to zoom.

import { add, clamp, cross, dot, unit } from "./vectors.js";

const HALF_HEIGHT = Math.tan(0.33); // of the picture, one metre from the eye
const NEAR = 0.1, FAR = 200;

export class Camera {
  subject = [0, 0, 0];
  #shift = [0, 0, 0.75];
  #azimuth = -0.5;
  #elevation = 0.3;
  #distance = 4.2;

  constructor(canvas, onMove) {
    this.canvas = canvas;
    canvas.addEventListener("pointerdown", event => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("contextmenu", event => event.preventDefault());
    canvas.addEventListener("pointermove", event => {
      if (!canvas.hasPointerCapture(event.pointerId) || event.defaultPrevented) return;
      const [x, y] = [event.movementX, event.movementY].map(pixels => pixels / canvas.clientHeight);
      if (event.buttons === 1) {
        this.#azimuth -= 4 * x;
        this.#elevation = clamp(this.#elevation + 3 * y, -0.1, 1.5);
      } else {
        const { right, up } = this.axes, span = 2 * HALF_HEIGHT * this.#distance;
        this.#shift = add(add(this.#shift, right, -span * x), up, span * y);
      }
      onMove();
    });
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      this.#distance = clamp(this.#distance * Math.exp(event.deltaY / 800), 0.8, 40);
      onMove();
    }, { passive: false });
  }

  get axes() {
    const level = Math.cos(this.#elevation);
    const back = [
      level * Math.cos(this.#azimuth), level * Math.sin(this.#azimuth), Math.sin(this.#elevation),
    ];
    const right = unit(cross([0, 0, 1], back));
    const eye = add(add(this.subject, this.#shift), back, this.#distance);
    return { eye, right, up: cross(back, right), back };
  }

  get #halfWidth() {
    return HALF_HEIGHT * this.canvas.clientWidth / this.canvas.clientHeight;
  }

  // From the world to clip space, column by column.
  get matrix() {
    const { eye, right, up, back } = this.axes;
    const row = (axis, scale, offset = 0) => [
      ...axis.map(value => scale * value), offset - scale * dot(axis, eye),
    ];
    const rows = [
      row(right, 1 / this.#halfWidth),
      row(up, 1 / HALF_HEIGHT),
      row(back, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)),
      row(back, -1),
    ];
    return [0, 1, 2, 3].flatMap(column => rows.map(values => values[column]));
  }

  // The line of sight through a pointer event's place.
  ray({ offsetX, offsetY }) {
    const { eye, right, up, back } = this.axes;
    const x = (2 * offsetX / this.canvas.clientWidth - 1) * this.#halfWidth;
    const y = (1 - 2 * offsetY / this.canvas.clientHeight) * HALF_HEIGHT;
    return { origin: eye, direction: unit(add(add(back.map(value => -value), right, x), up, y)) };
  }
}
