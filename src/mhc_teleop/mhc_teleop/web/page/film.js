// Makes the stills of the player's video: the view, a caption, and the timeline below.

const WIDEST = 1600; // pixels

const even = pixels => 2 * Math.round(pixels / 2); // as H.264 needs

export class Film {
  #sheet = null;
  #heights;

  // The first still sets the size of them all.
  shoot(images, caption) {
    if (!this.#sheet) {
      const width = even(Math.min(images[0].width, WIDEST));
      this.#heights = images.map(image => even(width * image.height / image.width));
      this.#sheet = new OffscreenCanvas(width, this.#heights.reduce((a, b) => a + b));
    }
    const pen = this.#sheet.getContext("2d", { willReadFrequently: true }), { width } = this.#sheet;
    let top = 0;
    images.forEach((image, i) => {
      pen.drawImage(image, 0, top, width, this.#heights[i]);
      top += this.#heights[i];
    });
    const size = Math.max(width / 60, 11);
    Object.assign(pen, { font: `${size}px system-ui`, fillStyle: "#1c2126" });
    pen.fillText(caption, size, 1.6 * size);
    return this.#sheet.convertToBlob({ type: "image/jpeg", quality: 0.95 });
  }
}
