"""DataParallel beside PyTorch in one process. scripts/torch runs these."""

import copy
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from processes import bench_train, losses_by_scheme
from torch import nn
from torch.utils.data import TensorDataset

import firstk.torch

LOSS = nn.CrossEntropyLoss()


def examples(dtype=torch.float64):
    torch.manual_seed(0)
    return torch.randn(300, 8, dtype=dtype), torch.randint(3, (300,))


def network(*middle, dtype=torch.float64):
    torch.manual_seed(1)
    return nn.Sequential(nn.Linear(8, 16), *middle, nn.Tanh(), nn.Linear(16, 3)).to(dtype)


@pytest.mark.parametrize(
    ("batch", "scheme", "dtype"),
    [
        (None, None, torch.float64),
        (130, "gc", torch.float64),
        (3, "is-gc", torch.float64),
        (128, None, torch.float32),
    ],
)
def test_gradients_are_those_of_one_process(cluster, batch, scheme, dtype):
    x, y = examples(dtype)
    model = network(dtype=dtype)
    model.unused = nn.Parameter(torch.ones(2, dtype=dtype))
    plain = copy.deepcopy(model)
    # A list is a map-style dataset too.
    dataset = list(zip(x, y.tolist(), strict=True)) if scheme else TensorDataset(x, y)
    coded = firstk.torch.DataParallel(
        model, LOSS, dataset, cluster=cluster, batch_size=batch, scheme=scheme
    )
    close = {"rtol": 0, "atol": 1e-12 if dtype == torch.float64 else 1e-6}
    for step in range(4):
        for each in model, plain:
            each.zero_grad()
            each[0].bias.requires_grad_(step != 2)
        rows = coded.indices(step)
        expected = LOSS(plain(x[rows]), y[rows])
        expected.backward()
        torch.testing.assert_close(coded.backward(), expected.detach(), **close)
        for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
            torch.testing.assert_close(ours.grad, theirs.grad, **close)
    taken = [row for step in range(900) for row in coded.indices(step)]
    assert sorted(taken[:300]) == sorted(taken[300:600]) == list(range(300))


@pytest.mark.parametrize("kind", [nn.CrossEntropyLoss, nn.NLLLoss])
@pytest.mark.parametrize("weight", [None, torch.tensor([1, 7, 0.5], dtype=torch.float64)])
def test_class_weights_and_ignored_targets_give_the_whole_batch_s_mean(cluster, kind, weight):
    x, y = examples()
    y[:170] = -100
    model, loss_fn = network(), kind(weight)
    expected = loss_fn(model(x), y)
    gradients = torch.autograd.grad(expected, list(model.parameters()))
    coded = firstk.torch.DataParallel(model, loss_fn, TensorDataset(x, y), cluster=cluster)
    ours = coded.backward(), [each.grad for each in model.parameters()]
    torch.testing.assert_close(ours, (expected.detach(), gradients), rtol=0, atol=1e-12)


def test_buffers_follow_the_mean_of_the_chunks(cluster):
    x, y = examples()
    model = network(nn.BatchNorm1d(16))
    model.register_buffer("mask", torch.tensor([0, -torch.inf]))
    coded = firstk.torch.DataParallel(model, LOSS, TensorDataset(x, y), cluster=cluster)
    coded.backward()
    torch.testing.assert_close(model[1].running_mean, 0.1 * model[0](x).mean(dim=0).detach())
    assert (model[1].num_batches_tracked, model.mask.tolist()) == (1, [0, -torch.inf])
    model.eval()
    torch.testing.assert_close(coded.backward(), LOSS(model(x), y).detach())
    assert model[1].num_batches_tracked == 1


def trained_weights(harm):
    secret = "0123456789abcdef"
    model = network(nn.BatchNorm1d(16), nn.Dropout(0.3))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    workers = []
    try:
        with firstk.Cluster(4, 2, listen="127.0.0.1:0", secret=secret) as cluster:

            def start():
                line = [
                    sys.executable,
                    "-m",
                    "firstk",
                    "worker",
                    cluster.address,
                    "--allow-python",
                    "--quiet",
                    "--threads",
                    "1",
                ]
                workers.append(subprocess.Popen(line, env=os.environ | {"FIRSTK_SECRET": secret}))

            for _ in range(4):
                start()
            dataset = TensorDataset(*examples())
            coded = firstk.torch.DataParallel(
                model, LOSS, dataset, cluster=cluster, batch_size=64, seed=5, chunks=2
            )
            events = {
                20: lambda: workers[0].kill(),
                40: lambda: workers[1].send_signal(signal.SIGSTOP),
                60: start,
                90: lambda: workers[1].send_signal(signal.SIGCONT),
                120: lambda: workers[2].kill(),
                # This step waits for the worker that has joined.
                160: lambda: (workers[1].kill(), workers[3].kill()),
            }
            for step in range(200):
                if harm and step in events:
                    events[step]()
                optimizer.zero_grad()
                coded.backward()
                optimizer.step()
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    return model.state_dict()


def test_the_same_bits_with_workers_killed_frozen_and_joining():
    torch.testing.assert_close(
        trained_weights(harm=True), trained_weights(harm=False), rtol=0, atol=0
    )


def test_faults_are_named(cluster, monkeypatch):
    x, y = examples()
    coded = firstk.torch.DataParallel(network(), LOSS, TensorDataset(x[:, :5], y), cluster=cluster)
    with pytest.raises(firstk.FunctionError, match=r"(?s)shapes cannot be multiplied.*in forward"):
        coded.backward()
    assert coded.step == 0
    with pytest.raises(firstk.InputError, match="must return the mean"):
        firstk.torch.DataParallel(network(), nn.MSELoss(reduction="sum"), [x], cluster=cluster)
    monkeypatch.setattr(torch, "__version__", "1.0")
    with pytest.raises(firstk.RunError, match=r"it has torch .*, and the master has 1\.0"):
        firstk.torch.DataParallel(network(), LOSS, TensorDataset(x, y), cluster=cluster).backward()


def test_the_example_of_the_digits():
    example = Path(__file__).resolve().parents[2] / "examples/digits_mlp.py"
    assert float(subprocess.check_output([sys.executable, example], text=True).split()[-1]) > 0.85


@pytest.mark.parametrize(("loss_fn", "outputs"), [("CrossEntropyLoss", 3), ("MSELoss", 1)])
def test_the_lab_takes_the_steps_of_one_process(tmp_path, loss_fn, outputs):
    x, y = examples()
    np.savez(data := tmp_path / "data.npz", X=x, y=y)
    (file := tmp_path / "network.py").write_text(f"""
from torch import nn
loss_fn = nn.{loss_fn}()
def model(features):
    return nn.Sequential(nn.Linear(features, 5), nn.Tanh(), nn.Linear(5, {outputs}))
""")
    names = runpy.run_path(file)
    torch.manual_seed(0)
    model, expected = names["model"](8).double(), []
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(5):
        optimizer.zero_grad()
        loss = names["loss_fn"](model(x), y if outputs > 1 else y.double()[:, None])
        expected.append(loss.item())
        loss.backward()
        optimizer.step()
    losses = losses_by_scheme(data, file, "--scheme", "steered", "--simulate")
    np.testing.assert_allclose(losses["steered"], expected, rtol=1e-9)
    if outputs > 1:
        np.savez(data, X=x, y=y + 0.5)
        assert "cannot take the label" in bench_train(data, "--model", file).stderr
