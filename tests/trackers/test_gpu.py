"""The choice of a GPU, with stand-ins for the cards. The locks are real."""

import pytest
import torch

from biopitch.core.errors import MachineError
from biopitch.trackers import gpu

new_worker = gpu.choose_device.__wrapped__  # each process chooses once


@pytest.fixture
def cards(monkeypatch, tmp_path):
    """The compute capability of each card; none to begin with."""
    cards = []
    stand_ins = {
        "is_available": lambda: bool(cards),
        "device_count": lambda: len(cards),
        "get_device_capability": lambda number: cards[number],
        "get_device_name": lambda number: f"card {number}",
        "get_arch_list": lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
        "set_device": lambda number: None,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(gpu.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(gpu, "_places_held", [])
    return cards


def test_workers_spread_over_the_usable_cards_and_the_rest_use_the_cpu(cards):
    cards += [(8, 6), (6, 1), (7, 5)]
    assert [new_worker() for _ in range(5)] == ["cuda:0", "cuda:2", "cuda:0", "cuda:2", "cpu"]


def test_a_job_that_asked_for_a_gpu_waits_for_a_place(cards, monkeypatch):
    cards.append((8, 6))
    monkeypatch.setenv("BIOPITCH_GPU", "required")
    waits = []
    monkeypatch.setattr(gpu.time, "sleep", lambda seconds: waits.append(gpu._places_held.pop().release()))
    assert [new_worker() for _ in range(3)] == ["cuda:0"] * 3
    assert len(waits) == 1


@pytest.mark.parametrize(("present", "why"), [([], "finds none"), ([(7, 0)], r"capability 7\.0.* needs 7\.5")])
def test_without_a_usable_card_only_a_job_that_asked_for_one_fails(cards, monkeypatch, present, why):
    cards += present
    assert new_worker() == "cpu"
    monkeypatch.setenv("BIOPITCH_GPU", "required")
    with pytest.raises(MachineError, match=why):
        new_worker()
