// Play a stretch of a recording, which the server has brought into hearing range.

import { request } from "./api.js";
import { drawSpan } from "./marks.js";
import { toast } from "./messages.js";

const CURSOR_COLOUR = "#009e73";
let audio = null;
let playing = null; // { node, plot, begin, speed, startedAt }; without a node while it loads

export function stop() {
  playing?.node?.stop();
  if (playing) delete playing.plot.canvas.dataset.cursor;
  playing?.plot.redraw();
  playing = null;
}

export async function togglePlayback(plot, source, [begin, end], speed) {
  if (playing) {
    stop();
    return;
  }
  audio ??= new AudioContext();
  const wanted = { plot, begin, speed };
  playing = wanted;
  try {
    const stretch = { file: source.file, channel: source.channel, begin_s: begin, end_s: end };
    const response = await request("sound", { ...stretch, speed });
    const buffer = await audio.decodeAudioData(await response.arrayBuffer());
    if (playing !== wanted) return;
    wanted.node = new AudioBufferSourceNode(audio, { buffer });
    wanted.node.connect(audio.destination);
    wanted.node.onended = () => playing === wanted && stop();
    wanted.startedAt = audio.currentTime;
    wanted.node.start();
    plot.redraw();
  } catch (error) {
    stop();
    toast(error.message);
  }
}

/** Draw where the sound has got to, and keep the plot redrawing while it plays. */
export function drawCursor(context, plot) {
  if (playing?.plot !== plot || !playing.node) return;
  const heardS = Math.max(0, audio.currentTime - playing.startedAt - (audio.outputLatency ?? 0));
  const time = playing.begin + heardS * playing.speed;
  drawSpan(context, plot, [time, time], CURSOR_COLOUR);
  plot.canvas.dataset.cursor = time;
  plot.redraw();
}
