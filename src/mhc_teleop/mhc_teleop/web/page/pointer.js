// Pointing into the console's 3D view: clicks on the world, and drags of a hand's target.

import { add, dot, subtract } from "./vectors.js";

const CLICK_PIXELS = 4, BALL_RADIUS = 0.05, GRAB_RADIUS = 0.09;
const FREE = [1, 0.79, 0.16, 0.55], HELD = [1, 0.6, 0, 0.9];

export class Pointer {
  targets = {}; // by side, for the hands that have been dragged
  ray = null; // the line of sight under the pointer
  hands = {}; // by side, where the robot's are
  #dragged = null;
  #pressed = null;

  // `ready` says whether a press counts: one that only brings the window forward does not.
  constructor({ canvas, camera }, ready, onClick) {
    const listen = (name, listener) => canvas.addEventListener(name, listener, { capture: true });
    listen("pointerdown", event => {
      if (event.button || !ready()) return;
      const side = this.#handUnder(camera.ray(event));
      if (side) this.#dragged = { side, start: this.#ball(side), across: camera.axes.back };
      else this.#pressed = event;
    });
    listen("pointermove", event => {
      const ray = camera.ray(event), { x, y } = this.#pressed ?? event;
      if (Math.hypot(event.x - x, event.y - y) > CLICK_PIXELS) this.#pressed = null;
      const overHand = this.#dragged || this.#handUnder(ray);
      this.ray = overHand || event.buttons ? null : ray;
      canvas.style.cursor = overHand ? "move" : "";
      if (!this.#dragged) return;
      event.preventDefault(); // the camera stays
      const { side, start, across } = this.#dragged;
      const depth = dot(subtract(start, ray.origin), across) / dot(ray.direction, across);
      this.targets[side] = add(ray.origin, ray.direction, depth);
    });
    listen("pointerup", event => {
      if (this.#pressed) onClick(camera.ray(event));
      this.#dragged = this.#pressed = null;
    });
    listen("pointercancel", () => this.#dragged = this.#pressed = null);
    listen("pointerleave", () => this.ray = null);
  }

  #ball(side) {
    return this.targets[side] ?? this.hands[side];
  }

  #handUnder({ origin, direction }) {
    const miss = side => {
      const offset = subtract(this.#ball(side), origin);
      return Math.hypot(...add(offset, direction, -dot(offset, direction)));
    };
    const [nearest] = Object.keys(this.hands).sort((a, b) => miss(a) - miss(b));
    return nearest && miss(nearest) < GRAB_RADIUS ? nearest : null;
  }

  get balls() {
    return Object.keys(this.hands).map(side => (
      { centre: this.#ball(side), radius: BALL_RADIUS, colour: side in this.targets ? HELD : FREE }
    ));
  }

  rest() {
    this.targets = {};
    this.#dragged = this.#pressed = null;
  }
}
