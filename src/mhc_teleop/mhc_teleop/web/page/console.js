// The console is a dead man's handle: the page answers each state for as long as it has the focus,
// and the server ends all that the page started as soon as the answers stop.

import { Link } from "./link.js";
import { Pointer } from "./pointer.js";
import { Steering } from "./steering.js";
import { View } from "./view.js";
import { chosenParts, download, find, make, notify, offerClips, write } from "./widgets.js";

const STALE_MS = 500, DEAD_MS = 5000, FOCUS_MS = 400, RETRY_MS = 10_000;
const AIM = [0, 0.55, 0.55, 0.5], GOAL = [0, 0.55, 0.55, 1];
const NO_SERVER = "No connection to the console's server. Trying again.";
const NOT_SENT = "The emergency stop did NOT reach the console's server. Use the robot's own.";

const view = new View(find("view")), steering = new Steering();
const click = ray => act("click", { ray, down: find("down").checked });
const pointer = new Pointer(view, mayPoint, click);
const notices = texts => texts.forEach(notify);
const link = new Link({ stage, notices, state: show, lost }, DEAD_MS);
let state = null; // the latest, or null while there is no word from the server
let staleTimer, focusedAt = -Infinity, unansweredAt = null;

function attended() {
  return document.hasFocus() && !document.hidden;
}

function mayPoint() {
  return state?.yours && state.engaged && performance.now() - focusedAt > FOCUS_MS;
}

// The stamp and the grip let the server refuse whatever reaches it late.
function act(verb, details = {}) {
  const sent = state && link.send({ do: verb, stamp: state.stamp, grip: state.grip, ...details });
  if (!sent) notify("Not done: no connection to the console's server.");
}

function rest() {
  steering.rest();
  pointer.rest();
}

function stop(verb = "stop") {
  rest();
  if (verb === "emergency") unansweredAt = performance.now();
  link.send({ do: verb, at: unansweredAt });
  if (!state) lost();
}

function stage(furniture) {
  view.furnish(furniture);
  steering.furnish(furniture);
  offerClips(furniture);
  find("pushes").replaceChildren("Push", ...furniture.pushes.map(side => make(
    "button", { onclick: () => act("push", { side }) }, side,
  )));
}

function describe(mode, doing, alarm, usable, stale) {
  write(find("mode"), mode);
  write(find("doing"), doing);
  write(find("alarm"), alarm);
  if (!usable) find("controls").querySelector(":focus")?.blur(); // or it would swallow the keys
  find("controls").disabled = !usable;
  document.body.classList.toggle("stale", stale);
}

function lost() {
  state = null;
  rest();
  write(find("hint"), "");
  describe("Not connected", "", unansweredAt === null ? NO_SERVER : NOT_SENT, false, true);
}

function show(next) {
  if (next.grip !== state?.grip) rest();
  state = next;
  clearTimeout(staleTimer);
  staleTimer = setTimeout(lost, STALE_MS);
  followUpEmergency();
  if (attended()) {
    const fields = steering.read(state.stamp);
    if (steering.travelling) pointer.rest(); // the hands cannot stay behind
    const { targets, ray } = pointer;
    act("hold", { fields, arms: steering.arms, targets, ray, down: find("down").checked });
  }
  describe(state.mode, state.doing, state.alarm, state.engaged && !state.taken, !state.picture);
  write(find("hint"), hint());
  for (const element of document.querySelectorAll(".simulated")) element.hidden = !state.simulated;
  find("carrying").hidden = !state.carrying;
  find("down").checked &&= Boolean(state.carrying);
  pointer.hands = state.hands ?? {};
  const marks = [[state.aim?.point, AIM], [state.goal, GOAL]].filter(([centre]) => centre);
  const balls = marks.map(([centre, colour]) => ({ centre, colour, radius: 0.05 }));
  if (state.picture) view.show(state.picture, [...pointer.balls, ...balls]);
}

// It is asked for again until the server has it, but not of a robot that is found much later.
function followUpEmergency() {
  if (state.emergency === unansweredAt) unansweredAt = null;
  if (unansweredAt === null) return;
  if (performance.now() - unansweredAt < RETRY_MS) {
    link.send({ do: "emergency", at: unansweredAt });
  } else {
    unansweredAt = null;
    notify(NOT_SENT);
  }
}

function hint() {
  if (state.taken) return "Another page is driving. The stops work from here too.";
  return attended() ? state.aim?.words ?? "" : "Click in this window to drive.";
}

// Keys are taken before any field sees them, so they work wherever the focus is.
addEventListener("keydown", event => {
  const { code, key, shiftKey, repeat } = event;
  if (["Space", "Escape", "KeyX"].includes(code) || key.toLowerCase() === "x") {
    event.preventDefault();
    if (!repeat) stop(code === "Space" && shiftKey ? "emergency" : "stop");
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    steering.releaseKeys(); // a shortcut can swallow a key's release
  } else if (steering.key(code, !find("controls").disabled, repeat)) {
    event.preventDefault();
  }
}, { capture: true });
addEventListener("keyup", event => {
  if (event.code === "Space") event.preventDefault(); // it would press the button in focus
  steering.key(event.code, false);
}, { capture: true });
addEventListener("contextmenu", event => event.defaultPrevented || stop("release"));
addEventListener("focus", () => focusedAt = performance.now());
for (const name of ["blur", "pagehide"]) addEventListener(name, () => stop("release"));
document.addEventListener("visibilitychange", () => stop("release"));

// A stop acts as the button goes down. A click with no detail came from the keyboard.
for (const verb of ["stop", "emergency"]) {
  find(verb).onpointerdown = () => stop(verb);
  find(verb).onclick = event => event.detail || stop(verb);
}
find("disengage").onclick = () => stop("disengage");
for (const verb of ["engage", "reset", "end"]) find(verb).onclick = () => act(verb);
find("play").onclick = () => act("play", {
  clip: find("clip").value, parts: chosenParts(), loop: find("loop").checked,
});
find("parts").onchange = () => act("follow", { parts: chosenParts() });
for (const id of ["arms", "play"]) find(id).addEventListener("click", () => pointer.rest());
find("ghost").onchange = ({ target }) => view.toggle("ghost", target.checked);

let recorder = null;
find("record").onclick = () => {
  recorder?.stop();
  recorder = recorder ? null : new MediaRecorder(view.canvas.captureStream());
  recorder?.addEventListener("dataavailable", ({ data }) => {
    download(data, `console.${data.type.includes("mp4") ? "mp4" : "webm"}`);
  });
  recorder?.start();
  find("record").ariaPressed = Boolean(recorder);
  write(find("record"), recorder ? "Save video" : "Record video");
};
