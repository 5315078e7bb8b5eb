// Small pieces of both pages. Whatever the server says is put in as text, never as markup.

const NOTICE_MS = 8000;

export const find = id => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function notify(text) {
  for (const old of [...find("notices").children]) if (old.textContent === text) old.remove();
  const notice = find("notices").appendChild(make("p", {}, text));
  setTimeout(() => notice.remove(), NOTICE_MS);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The list of clips, and a switch for each part of the body.
export function offerClips({ clips, parts }) {
  const chosen = find("clip").value, groups = Map.groupBy(clips, clip => clip.group);
  find("clip").replaceChildren(...[...groups].map(([label, members]) => make(
    "optgroup", { label }, ...members.map(({ key, name }) => new Option(name, key)),
  )));
  find("clip").value = clips.some(clip => clip.key === chosen) ? chosen : clips[0].key;
  if (find("parts").children.length) return;
  find("parts").append(...parts.map(value => make(
    "label", {}, make("input", { type: "checkbox", checked: true, value }), value,
  )));
}

export function chosenParts() {
  return [...find("parts").querySelectorAll(":checked")].map(box => box.value);
}
