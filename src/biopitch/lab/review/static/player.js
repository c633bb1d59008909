// Play a stretch of a recording, which the server has brought into hearing range.

import { messageOf, request } from "./api.js";
import { drawSpan } from "./marks.js";
import { toast } from "./messages.js";

/** @import { Plot } from "./plot.js" */
/** @import { Source, Span } from "./types.js" */

/** @typedef {{ plot: Plot, begin: number, speed: number, node?: AudioBufferSourceNode, startedAt: number }} Playback */

const CURSOR_COLOUR = "#009e73";
/** @type {AudioContext | null} */
let audio = null;
/** @type {Playback | null} Without a node while it loads. */
let playing = null;

export function stop() {
  playing?.node?.stop();
  if (playing) delete playing.plot.canvas.dataset.cursor;
  playing?.plot.redraw();
  playing = null;
}

/**
 * @param {Plot} plot
 * @param {Source} source
 * @param {Span} span
 * @param {number} speed
 */
export async function togglePlayback(plot, source, [begin, end], speed) {
  if (playing) {
    stop();
    return;
  }
  audio ??= new AudioContext();
  /** @type {Playback} */
  const wanted = { plot, begin, speed, startedAt: 0 };
  playing = wanted;
  try {
    const stretch = { file: source.file, channel: source.channel, begin_s: begin, end_s: end };
    const { body } = await request("sound", { ...stretch, speed });
    const buffer = await audio.decodeAudioData(await body.arrayBuffer());
    if (playing !== wanted) return;
    wanted.node = new AudioBufferSourceNode(audio, { buffer });
    wanted.node.connect(audio.destination);
    wanted.node.onended = () => playing === wanted && stop();
    wanted.startedAt = audio.currentTime;
    wanted.node.start();
    plot.redraw();
  } catch (error) {
    stop();
    toast(messageOf(error));
  }
}

/**
 * Draw where the sound has got to, and keep the plot redrawing while it plays.
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 */
export function drawCursor(context, plot) {
  if (playing?.plot !== plot || !playing.node || !audio) return;
  const playedS = Math.max(0, audio.currentTime - playing.startedAt - (audio.outputLatency ?? 0));
  const time = playing.begin + playedS * playing.speed;
  drawSpan(context, plot, [time, time], CURSOR_COLOUR);
  plot.canvas.dataset.cursor = String(time);
  plot.redraw();
}
