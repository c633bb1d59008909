// A spectrogram from the server. Its grey levels are decibels, so contrast changes without asking again.

import { request } from "./api.js";
import { clamp } from "./format.js";

/** @import { Size, Source, View } from "./types.js" */

const LEAST_RANGE_DB = 6;

export class Picture {
  #levels;
  /** @type {{ contrastDb: number, canvas: OffscreenCanvas } | null} */
  #shaded = null;

  /**
   * @param {ImageBitmap} bitmap
   * @param {View} view
   * @param {Headers} headers
   */
  constructor(bitmap, view, headers) {
    this.#levels = bitmap;
    this.begin = view.begin;
    this.end = view.end;
    this.topHz = Number(headers.get("X-Top-Hz"));
    this.windowS = Number(headers.get("X-Window-S"));
    this.rangeDb = Number(headers.get("X-Range-Db"));
    this.noiseDb = Number(headers.get("X-Noise-Db"));
  }

  /**
   * Black for the strongest point, and white at the background's level raised by `contrastDb`.
   * @param {number} contrastDb
   */
  shaded(contrastDb) {
    if (this.#shaded?.contrastDb === contrastDb) return this.#shaded.canvas;
    const shownDb = clamp(-this.noiseDb - contrastDb, LEAST_RANGE_DB, this.rangeDb);
    const greys = Uint8ClampedArray.from({ length: 256 }, (_, level) => ((255 - level) * this.rangeDb) / shownDb);
    const canvas = new OffscreenCanvas(this.#levels.width, this.#levels.height);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    context.drawImage(this.#levels, 0, 0);
    const image = context.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = image.data;
    for (let red = 0; red < pixels.length; red += 4) {
      const grey = greys[pixels[red]];
      pixels[red] = grey;
      pixels[red + 1] = grey;
      pixels[red + 2] = grey;
    }
    context.putImageData(image, 0, 0);
    this.#shaded = { contrastDb, canvas };
    return canvas;
  }
}

/**
 * @param {Source} source
 * @param {View} view
 * @param {number} windowS
 * @param {Size} size
 */
export async function fetchPicture(source, view, windowS, size) {
  const rows = clamp(Math.round((size.rows * view.high) / (view.high - view.low)), 2, 2048); // from 0 Hz up
  const stretch = { file: source.file, channel: source.channel, begin_s: view.begin, end_s: view.end };
  const detail = { top_hz: view.high, window_s: windowS, columns: size.columns, rows };
  const { body, headers } = await request("spectrogram", { ...stretch, ...detail });
  return new Picture(await createImageBitmap(body), view, headers);
}
