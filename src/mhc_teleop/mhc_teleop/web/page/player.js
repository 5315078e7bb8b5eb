// The player. The server simulates a take ahead of it, and gives the picture of any step.

import { Film } from "./film.js";
import { Link } from "./link.js";
import { Timeline } from "./timeline.js";
import { clamp } from "./vectors.js";
import { View } from "./view.js";
import { chosenParts, download, find, make, notify, offerClips, write } from "./widgets.js";

const SERIES = ["mean", "worst", "where", "asked", "made"]; // each has an entry for each step
const VIDEO_FPS = 25;

const view = new View(find("view")), timeline = new Timeline(find("timeline"), pauseAt);
const link = new Link({ stage, take: begin, progress, frame, notice: notify, file, lost });
let take = null, position = 0, playing = true, ticked = 0;
let shown = null, awaited = false; // the step on the screen, and whether another is on its way
let film = null;

const lastReady = () => take.mean.length - 1;
const speed = () => Number(find("speed").value);
const seconds = step => `${(step / take.rate).toFixed(2)} s`;
const centimetres = metres => `${(100 * metres).toFixed(1)} cm`;

function stage(furniture) {
  view.furnish(furniture);
  offerClips(furniture);
  find("choices").hidden = furniture.fixed;
  write(find("alarm"), "");
  choose();
}

function choose() {
  link.send({ do: "take", clip: find("clip").value, parts: chosenParts() });
}

function begin(heading) {
  if (heading.name !== take?.name) position = 0;
  take = { ...heading, ...Object.fromEntries(SERIES.map(name => [name, []])), marks: [] };
  [shown, awaited] = [null, false];
  document.title = `MHC: ${take.name}`;
  write(find("name"), take.name);
  write(find("about"), take.about);
  find("human").disabled = !take.human;
  find("human").parentElement.title = take.human ? "" : "This clip holds no human: use --source.";
  progress({ marks: heading.marks });
}

function progress({ steps = take.steps, figures = "", done = false, marks, ...series }) {
  for (const name in series) take[name] = take[name].concat(series[name]);
  Object.assign(take, { steps, done });
  write(find("figures"), done ? figures : "Simulating");
  find("save").disabled = !done || !take.mean.length;
  if (marks) {
    take.marks = marks;
    find("marks").replaceChildren(...marks.length ? marks.map(markRow) : ["None"]);
  }
  timeline.plot(take);
}

function markRow({ kind, start, text }) {
  const words = start === null ? text : `${seconds(start)}: ${text}`;
  const onclick = () => pauseAt(start ?? 0);
  return make("li", {}, make("button", { className: kind, onclick }, words));
}

function lost() {
  endFilm();
  [awaited, find("save").disabled] = [true, true];
  document.body.classList.add("stale");
  write(find("alarm"), "No connection to the player's server. Trying again.");
}

function setPlaying(on) {
  if (on && take?.done && position >= lastReady()) position = 0;
  playing = on;
  write(find("pause"), on ? "Pause" : "Play");
}

function pauseAt(step) {
  if (!take || film) return;
  setPlaying(false);
  position = clamp(step, 0, take.steps - 1);
}

function request(step) {
  awaited = link.send({ do: "show", step, filmed: Boolean(film) });
}

// The picture, the cursor and the readout change together, so they are always of one step.
async function frame({ step, picture, filmed }) {
  [shown, awaited] = [step, false];
  document.body.classList.remove("stale");
  timeline.point(step);
  const [mean, worst, where] = ["mean", "worst", "where"].map(name => take[name][step]);
  write(find("clock"), `${seconds(step)} of ${seconds(take.steps)}, frame ${step}`);
  write(find("error"), mean === null ? "" : (
    `error ${centimetres(mean)}; worst ${centimetres(worst)}, ${take.keypoints[where]}`
  ));
  if (film && filmed) await shoot(step, picture);
  else view.show(picture);
}

async function shoot(step, picture) {
  const filming = film, caption = `${take.name}  ${seconds(step)}  ${find("error").textContent}`;
  const photo = await view.photograph(picture);
  const still = await filming.shoot([photo, timeline.canvas], caption);
  photo.close();
  if (film !== filming) return;
  link.send(still);
  write(find("save"), `Cancel (${Math.round(100 * step / take.steps)}%)`);
  position += speed() * take.rate / VIDEO_FPS;
  if (position < lastReady() + 1) request(Math.floor(position));
  else link.send({ do: "wrap" });
}

function beginFilm() {
  setPlaying(false);
  [film, position] = [new Film(), 0];
  find("transport").disabled = find("choices").disabled = true;
  link.send({ do: "film", fps: VIDEO_FPS });
  request(0);
}

function endFilm() {
  film = null;
  find("transport").disabled = find("choices").disabled = false;
  write(find("save"), "Save video");
}

function file(blob) {
  if (film) download(new Blob([blob], { type: "video/mp4" }), `${take.name}.mp4`);
  endFilm();
}

function tick(now) {
  requestAnimationFrame(tick);
  const elapsed = Math.min(now - ticked, 250) / 1000;
  ticked = now;
  if (!take || film || lastReady() < 0) return;
  if (playing && position < lastReady() + 1) position += elapsed * take.rate * speed();
  if (playing && take.done && position >= lastReady() + 1) {
    if (find("loop").checked) position = 0;
    else pauseAt(lastReady());
  }
  const step = Math.min(Math.floor(position), lastReady());
  if (step !== shown && !awaited) request(step);
}
requestAnimationFrame(tick);

const stepBy = steps => pauseAt(Math.floor(position) + steps);
const KEYS = {
  Space: () => film || setPlaying(!playing),
  ArrowLeft: ({ shiftKey }) => stepBy(shiftKey ? -take.rate : -1),
  ArrowRight: ({ shiftKey }) => stepBy(shiftKey ? take.rate : 1),
  Home: () => pauseAt(0),
  End: () => pauseAt(Infinity),
};
addEventListener("keydown", event => {
  if (!KEYS[event.code] || event.altKey || event.metaKey || !take) return;
  event.preventDefault();
  KEYS[event.code](event);
}, { capture: true });
addEventListener("keyup", event => event.code === "Space" && event.preventDefault());

find("pause").onclick = KEYS.Space;
find("back").onclick = () => stepBy(-1);
find("forward").onclick = () => stepBy(1);
find("choices").onchange = choose;
find("save").onclick = () => film ? endFilm() : beginFilm();
for (const name of ["ghost", "human"]) {
  find(name).onchange = ({ target }) => view.toggle(name, target.checked);
}
