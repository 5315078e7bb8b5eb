// The worker that draws the view. Without a graphics card a frame can take half a second, and the
// page's own thread must never keep a stop or the dead man's answer waiting for that.

import { BACKGROUND, Painter, unpack } from "./painter.js";

const GHOST = [0.35, 0.6, 1, 0.5], HUMAN = [0.92, 0.47, 0.12, 1];

let painter, furniture;

function matrices(text) {
  const values = unpack(text ?? "");
  return Array.from({ length: values.length / 16 }, (_, i) => values.subarray(16 * i, 16 * i + 16));
}

function put(parts, places, colour) {
  const bodies = matrices(places);
  if (!bodies.length) return [];
  return parts.map(part => ({ ...part, place: bodies[part.body], colour: colour ?? part.colour }));
}

const orders = {
  canvas(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, stencil: true });
    if (gl) painter = new Painter(gl);
    else postMessage({ blind: true });
  },

  stage({ meshes, robot, scene, stick, ball, level }) {
    const loaded = meshes.map(mesh => painter?.mesh(mesh));
    const load = parts => parts.map(part => ({ ...part, mesh: loaded[part.mesh] }));
    furniture = {
      robot: load(robot), scene: load(scene), stick: loaded[stick], ball: loaded[ball], level,
    };
  },

  async frame({ picture, balls, lens, size, keep }) {
    if (!painter) return;
    const { canvas } = painter.gl, { robot, scene, stick, ball, level } = furniture;
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const things = [
      ...put(robot, picture.robot),
      ...put(scene, picture.scene),
      ...put(robot, picture.ghost, GHOST),
      ...matrices(picture.human).map(place => ({ mesh: stick, colour: HUMAN, place })),
      ...balls.map(({ centre, radius: r, colour }) => (
        { mesh: ball, colour, place: [r, 0, 0, 0, 0, r, 0, 0, 0, 0, r, 0, ...centre, 1] }
      )),
    ];
    painter.paint(lens, {
      floors: things.filter(thing => thing.floor).map(thing => ({ ...thing, colour: BACKGROUND })),
      solids: things.filter(thing => !thing.floor && thing.colour[3] === 1),
      glassy: things.filter(thing => !thing.floor && thing.colour[3] < 1),
      level,
    });
    const photo = keep && await createImageBitmap(canvas);
    setTimeout(() => postMessage({ photo }, photo ? [photo] : [])); // once the frame is handed over
  },
};

onmessage = ({ data }) => Object.entries(data).forEach(([name, value]) => orders[name](value));
