import pytest
import torch
from torch import nn

from fewtab.errors import FewtabError
from fewtab.nn.loop import Schedule, train


class Line(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(2, 16), nn.Dropout(0.1), nn.Linear(16, 1))

    def forward(self, points):
        return {"error": (self.layers(points)[:, 0].float() - points.sum(1)).square().mean()}


def points(number):
    return torch.randn(16, 2, generator=torch.Generator().manual_seed(number))


def test_the_loss_falls_and_is_logged():
    curve = []
    train(Line(), points, Schedule(100, 0.02), log=lambda step, losses: curve.append((step, losses["loss"])))
    assert curve[-1][0] == 100
    assert curve[-1][1] < curve[0][1] / 5


def test_a_resumed_run_reads_on_from_its_checkpoint_and_ends_alike(tmp_path):
    schedule, asked = Schedule(20, 0.02, batches_per_step=2, checkpoint_seconds=0), []

    def failing(number):
        if number == 15:
            raise KeyboardInterrupt
        return points(number)

    with pytest.raises(KeyboardInterrupt):
        train(Line(), failing, schedule, checkpoints=tmp_path)
    resumed, unbroken = Line(), Line()
    train(resumed, lambda number: asked.append(number) or points(number), schedule, checkpoints=tmp_path)
    train(unbroken, points, schedule)
    assert asked == list(range(14, 40))
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_a_diverged_run_is_an_error_not_a_model():
    with pytest.raises(FewtabError, match="diverged"):
        train(Line(), lambda number: points(number) * torch.inf, Schedule(3, 0.1))


def test_training_runs_on_a_device_without_foreach_kernels(monkeypatch):
    """As on Apple silicon, where asking for those kernels is an error."""
    monkeypatch.setattr("torch.nn.utils.clip_grad._has_foreach_support", lambda *arguments: False)
    monkeypatch.setattr("torch.nn.utils.clip_grad._device_has_foreach_support", lambda device: False)
    assert train(Line(), points, Schedule(2, 0.02))["loss"] > 0


def test_the_progress_bar_reaches_its_end(capsys):
    train(Line(), points, Schedule(12, 0.02), name="fitting")
    assert "12/12" in capsys.readouterr().err
