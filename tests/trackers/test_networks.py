"""Our forms of CREPE and PESTO against the originals."""

import numpy as np
import pesto
import pytest
import torch
import torchcrepe
from helpers import cents, noise, tone

import biopitch
from biopitch.trackers import crepe, crepe_network, pesto_network
from biopitch.training.crepe import loss_of, targets, trainable


def original(capacity):
    model = torchcrepe.Crepe(capacity)
    model.load_state_dict(crepe_network.music_weights(capacity))
    return model.eval()


def frames(count):
    samples = tone(np.geomspace(100, 1500, 8000), 0.5, 16_000) + noise(0.5, 16_000, 0.05)
    return crepe_network.cut_frames(samples, np.linspace(0, 8000, count).astype(int))


@pytest.mark.parametrize("capacity", ["tiny", "full"])
def test_crepe_activations_equal_torchcrepes(capacity):
    with torch.no_grad():
        expected = original(capacity)(torch.from_numpy(frames(7))).numpy()
    assert expected.max() > 0.4
    np.testing.assert_allclose(crepe.Crepe(capacity).activations(frames(7)), expected, atol=1e-4)


def test_crepe_gradients_equal_torchcrepes():
    model, weights = original("tiny"), crepe_network.music_weights("tiny")
    batch, wanted = torch.from_numpy(frames(8)), torch.from_numpy(targets(np.geomspace(150, 900, 8)))
    torch.nn.functional.binary_cross_entropy(model(batch), wanted).backward()
    trainable(weights)
    loss_of(weights, batch, wanted, 8).backward()
    for name, parameter in model.named_parameters():
        assert (weights[name].grad - parameter.grad).norm() < 2e-3 * parameter.grad.norm(), name


def test_crepe_decoders():
    activations = np.zeros((21, 360), "f4")
    activations[:, 100:102] = 0.75, 0.25
    activations[10, 300] = 0.9
    assert cents(crepe.decode(activations, "argmax")[0], crepe.BIN_HZ[100]) == pytest.approx(0, abs=1e-3)
    assert cents(crepe.decode(activations, "weighted")[0], crepe.BIN_HZ[100]) == pytest.approx(5, abs=1e-3)
    assert crepe.decode(activations, "weighted")[10] == pytest.approx(crepe.BIN_HZ[300])
    assert crepe.decode(activations, "viterbi")[10] == pytest.approx(crepe.decode(activations, "weighted")[0])


def test_pesto_frames_and_outputs_equal_the_packages():
    samples = tone(300, 1, 16_000) + noise(1, 16_000, 0.01)
    model, checkpoint = pesto.load_model("mir-1k_g7", 10.0, 16_000), pesto_network.music_checkpoint("mir-1k_g7")
    with torch.no_grad():
        expected = model.preprocessor(torch.from_numpy(samples))[0, 20:80]
        outputs = model.encoder(model.crop_cqt(expected)).numpy()
    ours = pesto_network.ConstantQ(checkpoint["hcqt_params"])(samples, np.arange(20, 80) * 160)
    np.testing.assert_allclose(ours, expected[:, 0], atol=0.02)
    np.testing.assert_allclose(
        pesto_network.activations(pesto_network.load_encoder(checkpoint), ours), outputs, atol=1e-3
    )


def test_crepe_full_tracks():
    found = biopitch.track(tone(523, 0.3, 16_000), 16_000, tracker="crepe-music")
    assert cents(found["f0_hz"].median(), 523) < 10
