"""DataParallel beside PyTorch in one process. scripts/torch runs these."""

import copy
import os
import runpy
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from processes import bench_train, losses_by_scheme
from torch import nn
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm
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


def assert_same_step(cluster, make, dataset, loss_fn=LOSS, before=lambda model: None):
    """Compares the loss and the gradients with those of one process."""
    outcomes = []
    for is_coded in True, False:
        model, own_loss = make(), copy.deepcopy(loss_fn)
        if is_coded:
            coded = firstk.torch.DataParallel(model, own_loss, dataset, cluster=cluster, chunks=2)
        before(both := nn.ModuleList(m for m in (model, own_loss) if isinstance(m, nn.Module)))
        if is_coded:
            loss = coded.backward()
        else:
            (loss := own_loss(model(dataset.tensors[0]), dataset.tensors[1])).backward()
        gradients = [each.grad for each in both.parameters()]
        outcomes.append((loss.detach(), [each.to_dense() for each in gradients]))
        outcomes.append([each.is_sparse or each.stride() for each in gradients])
    torch.testing.assert_close(outcomes[0], outcomes[2], rtol=0, atol=1e-12)
    assert outcomes[1] == outcomes[3]


def test_any_loss_that_divides_by_its_classes_gives_the_whole_batch_s_mean(cluster):
    x, y = examples()
    y[:90], y[90:160] = 0, -100
    weight = torch.tensor([0, 7, 0.5], dtype=torch.float64)

    class Focal(nn.CrossEntropyLoss):
        def forward(self, output, target):
            return functional.cross_entropy(output, target, self.weight, reduction="none").mean()

    def divided_in_place(output, target):
        loss = functional.cross_entropy(output, target, reduction="sum")
        loss /= len(target)
        return loss

    for loss_fn in (
        functional.cross_entropy,
        lambda output, target: LOSS(output, target).mean() / 2 + LOSS(output.detach(), target) * 0,
        lambda output, target: functional.nll_loss(output.log_softmax(1), target, weight),
        nn.CrossEntropyLoss(weight, label_smoothing=0.1),
        Focal(weight),
        divided_in_place,
    ):
        assert_same_step(cluster, network, TensorDataset(x, y), loss_fn)


def test_a_loss_s_own_tensors_are_sent_and_trained(cluster):
    class Tempered(nn.CrossEntropyLoss):
        def __init__(self):
            super().__init__(torch.ones(3, dtype=torch.float64))
            self.heat = nn.Parameter(torch.tensor(2.0, dtype=torch.float64))

        def forward(self, output, target):
            return super().forward(output / self.heat, target)

    dataset = TensorDataset(*examples())
    assert_same_step(cluster, network, dataset, Tempered(), lambda both: both[1].weight[0].fill_(9))


def test_gradients_keep_their_parameters_strides_sparsity_and_hooks(cluster):
    def make():
        model = network()
        model[0].weight = nn.Parameter(model[0].weight.detach().T.contiguous().T)
        words = nn.Embedding(50, 8, sparse=True, dtype=torch.float64)
        return nn.Sequential(words, model, weight_norm(nn.Linear(3, 3, dtype=torch.float64)))

    def clip(both):
        both[0][1][0].bias.register_hook(lambda gradient: gradient.clamp(min=0))

    y = examples()[1]
    assert_same_step(cluster, make, TensorDataset(torch.randint(50, (300,)), y), before=clip)


def test_workers_have_the_master_s_default_type(cluster):
    class Third(nn.Module):
        def forward(self, x):
            return x * torch.tensor([1 / 3])

    torch.set_default_dtype(torch.float64)
    try:
        assert_same_step(cluster, lambda: network(Third()), TensorDataset(*examples()))
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_buffer_may_start_at_infinity_or_appear_later(cluster):
    class Watch(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("least", torch.tensor(torch.inf))
            self.register_buffer("cache", None)

        def forward(self, x):
            self.least, self.cache = self.least.clamp(max=4), x.detach()
            return x

    x, y = examples()
    model = network(Watch())
    coded = firstk.torch.DataParallel(model, LOSS, TensorDataset(x, y), cluster=cluster)
    first = coded.backward()
    assert model[1].least == pytest.approx(4)
    torch.testing.assert_close((first, LOSS(model(x), y).detach()), (coded.backward(), first))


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
    coded.model.append(nn.Tanh())
    with pytest.raises(firstk.InputError, match="make a new DataParallel"):
        coded.backward()
    for model, rows, loss_fn, message in (
        (network(), x, partial(functional.cross_entropy, reduction="sum"), "must return the mean"),
        (nn.Embedding(3, 3, max_norm=0.1), y, LOSS, "changes model.weight in place"),
    ):
        coded = firstk.torch.DataParallel(model, loss_fn, TensorDataset(rows, y), cluster=cluster)
        with pytest.raises(firstk.FunctionError, match=message):
            coded.backward()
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
