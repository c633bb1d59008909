"""CREPE full in the frequency domain against torchcrepe: tracking, and a training step. And the cost of judging it."""

from timing import cpu_seconds  # isort: skip

import numpy as np
import torch
import torchcrepe

from biopitch.core.hints import Hints
from biopitch.core.sound import Sound
from biopitch.study import synthetic
from biopitch.trackers.crepe import Crepe
from biopitch.trackers.crepe_network import cut_frames, music_weights
from biopitch.trackers.pitchnet.tracker import track_voices
from biopitch.trackers.runner import track
from biopitch.training.crepe import loss_of, targets, trainable


def original() -> torch.nn.Module:
    model = torchcrepe.Crepe("full")
    model.load_state_dict(music_weights("full"))
    return model.eval()


def example_frames(count: int) -> np.ndarray:
    samples, *_ = synthetic.call(synthetic.ANIMALS["roars"], np.random.default_rng(0))
    return cut_frames(samples.astype("f4"), np.linspace(0, len(samples), count).astype(int))


def torchcrepe_frames_per_s() -> float:
    """At the best of three batch sizes."""
    model, frames = original(), torch.from_numpy(example_frames(32))
    with torch.no_grad():
        return max(
            32 / cpu_seconds(lambda n=size: [model(batch) for batch in frames.split(n)], 2) for size in (4, 16, 32)
        )


def judging_share(crepe: Crepe) -> float:
    """What ``reliability`` adds to the time for a tone of 10 s."""
    tone, rng = synthetic.voice(np.full(160_000, 440.0), 16_000), np.random.default_rng(0)

    def sound() -> Sound:
        """New each time, since CREPE and the front end remember theirs."""
        return Sound.from_samples((tone + rng.normal(0, 0.01, len(tone))).astype("f4"), 16_000)

    judging_s = cpu_seconds(lambda: track_voices(sound(), None, Hints()))
    return judging_s / cpu_seconds(lambda: track(crepe, sound(), None, Hints(slowdown=1), judge=False), 2)


def main() -> None:
    model, ours, frames = original(), Crepe("full"), example_frames(480)
    theirs, fast = torchcrepe_frames_per_s(), len(frames) / cpu_seconds(lambda: ours.activations(frames))
    batch = torch.from_numpy(frames[::15].copy())
    with torch.no_grad():
        error = np.abs(ours.activations(frames)[::15] - model(batch).numpy()).max()
    print(f"tracking: {fast:.0f} against {theirs:.1f} frames/s, {fast / theirs:.1f}x (target 10); error {error:.1e}")
    print(f"judging its contour adds {judging_share(ours):.0%}")

    weights, wanted = music_weights("full"), torch.from_numpy(targets(np.full(32, 150.0)))

    def step_time(parameters: list[torch.Tensor], loss: object) -> float:
        optimiser = torch.optim.Adam(parameters, lr=0, fused=True)
        return cpu_seconds(lambda: (optimiser.zero_grad(), loss().backward(), optimiser.step()), 2)

    slow = step_time(list(model.parameters()), lambda: torch.nn.functional.binary_cross_entropy(model(batch), wanted))
    quick = step_time(trainable(weights), lambda: loss_of(weights, batch, wanted, 32))
    error = max((weights[name].grad - p.grad).norm() / p.grad.norm() for name, p in model.named_parameters())
    print(f"training: {quick:.2f} against {slow:.2f} s a step, {slow / quick:.1f}x (target 3); error {error:.1e}")


if __name__ == "__main__":
    main()
