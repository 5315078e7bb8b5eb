// The 3D view: the robot, the ghost of what it is asked for, the human source and the scene.

import { Camera } from "./camera.js";

const SLOW_MS = 40, LONGEST_REST_MS = 500;

export class View {
  #worker = new Worker("drawing.js", { type: "module" });
  #hidden = {}; // "ghost" and "human" may be left out
  #picture = null;
  #balls = [];
  #drawn = ""; // the last frame that was asked for
  #busy = false;
  #waiting = []; // a function for each frame that the worker owes

  constructor(canvas) {
    this.canvas = canvas;
    this.camera = new Camera(canvas, () => this.#refresh());
    const offscreen = canvas.transferControlToOffscreen();
    this.#worker.postMessage({ canvas: offscreen }, [offscreen]);
    this.#worker.onmessage = ({ data }) => {
      if (data.blind) return canvas.after("This browser has no WebGL 2, so nothing is drawn.");
      this.#waiting.shift()(data.photo);
    };
    new ResizeObserver(() => this.#refresh()).observe(canvas);
  }

  // The meshes, once for each connection.
  furnish(stage) {
    this.#worker.postMessage({ stage });
    [this.#picture, this.#drawn] = [null, ""];
  }

  // Where everything is. Each ball is a marker, with a centre, a radius and a colour.
  show(picture, balls = []) {
    [this.#picture, this.#balls, this.camera.subject] = [picture, balls, picture.subject];
    this.#refresh();
  }

  toggle(name, shown) {
    if (shown) delete this.#hidden[name];
    else this.#hidden[name] = "";
    this.#refresh();
  }

  // Shows a picture, and gives it back as a bitmap.
  photograph(picture) {
    [this.#picture, this.camera.subject] = [picture, picture.subject];
    return this.#draw(this.#frame(), true);
  }

  #frame() {
    const { clientWidth, clientHeight } = this.canvas, { matrix, axes } = this.camera;
    return {
      picture: { ...this.#picture, ...this.#hidden },
      balls: this.#balls,
      lens: { matrix, eye: axes.eye },
      size: [clientWidth, clientHeight].map(n => Math.max(Math.round(n * devicePixelRatio), 1)),
    };
  }

  #draw(frame, keep) {
    this.#drawn = JSON.stringify(frame);
    this.#worker.postMessage({ frame: { ...frame, keep } });
    return new Promise(resolve => this.#waiting.push(resolve));
  }

  // One frame at a time, and none while nothing changes. A slow frame is followed by a rest, since
  // drawing in software takes the processor from the controller.
  async #refresh() {
    if (!this.#picture || this.#busy) return;
    const frame = this.#frame();
    if (JSON.stringify(frame) === this.#drawn) return;
    const began = performance.now();
    this.#busy = true;
    await this.#draw(frame, false);
    const took = performance.now() - began;
    setTimeout(() => {
      this.#busy = false;
      this.#refresh();
    }, Math.min(took > SLOW_MS ? took : 0, LONGEST_REST_MS));
  }
}
