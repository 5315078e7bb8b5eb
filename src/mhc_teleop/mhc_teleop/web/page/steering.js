// The console's sliders, keys and arm poses.

import { clamp } from "./vectors.js";
import { find, make, notify } from "./widgets.js";

export class Steering {
  arms = "";
  #sliders = [];
  #held = new Set(); // the codes of the keys that are down
  #stepped = 0;

  furnish({ sliders, arms }) {
    this.#sliders = sliders.map(slider => this.#slider(slider));
    find("sliders").replaceChildren(...this.#sliders.flatMap(slider => slider.row));
    find("arms").replaceChildren(...["", ...arms].map(value => make(
      "button", { value, onclick: () => this.setArms(value) }, value || "At rest",
    )));
    this.rest();
  }

  #slider(setting) {
    const { label, low: min, high: max, more, less, leftward } = setting;
    const range = make("input", { type: "range", min, max, step: 0.01, ariaLabel: label });
    const box = make("input", { inputMode: "decimal", ariaLabel: `${label} value` });
    const keys = make("small", {}, ` ${more[0]} ${less[0]}`);
    const slider = { ...setting, range, box, row: [make("label", {}, label, keys), range, box] };
    range.dir = leftward ? "rtl" : "ltr";
    range.oninput = () => this.#set(slider, range.valueAsNumber);
    // Only Enter sends what was typed.
    box.onblur = () => this.#set(slider, slider.value);
    box.onkeydown = ({ key }) => {
      if (key !== "Enter") return;
      const value = Number(box.value.trim().replace(",", ".") || NaN);
      const valid = value >= min && value <= max;
      if (!valid) notify(`${label} is "${box.value}"; valid: ${min} to ${max}`);
      this.#set(slider, valid ? value : slider.value);
    };
    return slider;
  }

  #set(slider, value) {
    slider.value = value;
    slider.range.value = slider.box.value = Number(value.toFixed(2));
  }

  setArms(name) {
    this.arms = name;
    for (const button of find("arms").children) button.ariaPressed = button.value === name;
  }

  rest() {
    this.#held.clear();
    this.setArms("");
    for (const slider of this.#sliders) this.#set(slider, slider.rest);
  }

  #direction({ more, less }) {
    const down = letters => [...letters].some(letter => this.#held.has(`Key${letter}`));
    return down(more) - down(less);
  }

  // A key that repeats is no new press, so one held through a stop stays without effect.
  key(code, down, repeat = false) {
    const slider = this.#sliders.find(({ more, less }) => (
      [...more, ...less].some(letter => code === `Key${letter}`)
    ));
    if (!slider || repeat || down === this.#held.has(code)) return Boolean(slider);
    this.#held[down ? "add" : "delete"](code);
    // The keys take all the travel over from the sliders: with none down, the robot stands.
    for (const other of this.#sliders.filter(one => one.travel && slider.travel)) {
      this.#set(other, this.#direction(other) * other.pace);
    }
    return true;
  }

  get travelling() {
    return this.#sliders.some(slider => slider.travel && slider.value);
  }

  releaseKeys() {
    for (const code of [...this.#held]) this.key(code, false);
  }

  // By field. A posture key moves its slider for as long as it is down.
  read(seconds) {
    const elapsed = clamp(seconds - this.#stepped, 0, 0.1);
    this.#stepped = seconds;
    for (const slider of this.#sliders.filter(one => !one.travel && this.#direction(one))) {
      const moved = slider.value + this.#direction(slider) * slider.pace * elapsed;
      this.#set(slider, clamp(moved, slider.low, slider.high));
    }
    return Object.fromEntries(this.#sliders.map(({ field, value }) => [field, value]));
  }
}
