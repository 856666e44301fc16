"""The command loses no finished work, and leaks nothing, under its default settings."""

import csv
import json
import os
import re
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from processes import PATIENCE

import firstk

FIRSTK = Path(firstk.__path__[0], "firstk")
TRAIN = "train", "data.csv", "-o", "model.json", "--workers", "2"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("FIRSTK_SECRET", raising=False)
    Path("data.csv").write_text("x,y\n" + "".join(f"{i % 7},{i % 3 // 2}\n" for i in range(40)))


def run(*arguments, before=(), **variables):
    command = [*before, FIRSTK, *arguments]
    environment = {**os.environ, **variables}
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE, check=False, env=environment
    )


@contextmanager
def running(*arguments, until):
    """The process, and the first line of its log that holds `until`."""
    with subprocess.Popen([FIRSTK, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line for line in process.stderr if until in line)
        finally:
            process.kill()


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize("option", ["--report", "--trace", "--export-liblinear"])
def test_the_model_is_kept_when_another_output_fails(option):
    result = run(*TRAIN, option, "/dev/full")
    assert result.returncode != 0
    assert "/dev/full" in result.stderr
    assert json.loads(Path("model.json").read_text())["loss"] == "logistic"


def test_outputs_and_their_folders_are_synced(tmp_path):
    strace = "strace", "-y", "-o", "calls", "-e", "trace=fsync,linkat,renameat,renameat2"
    assert run(*TRAIN, "--checkpoint", "saved", before=strace).returncode == 0
    calls = [line for line in Path("calls").read_text().splitlines() if line.endswith("= 0")]
    assert f"<{tmp_path}>" in calls[0], "the parent of the new folder"
    for name, folder in ("checkpoint", tmp_path / "saved"), ("model.json", tmp_path):
        (naming,) = (i for i, call in enumerate(calls) if f'"{name}"' in call)
        assert re.match(rf"fsync\(\d+<{folder}/", calls[naming - 1])
        assert re.match(rf"fsync\(\d+<{folder}>", calls[naming + 1])


def test_a_second_job_is_kept_out_of_a_checkpoints_folder():
    saving = *TRAIN, "--checkpoint", "saved", "--checkpoint-every", "0"
    with running(*saving, "--steps", "100000000", "--verbose", until="checkpoint after"):
        for further in [], ["--resume"]:
            assert "another job is saving" in run(*saving, *further).stderr
    assert "unfinished job" in run(*saving).stderr


def test_a_checkpoint_is_private_even_where_the_last_was_not():
    for _ in range(2):
        assert run(*TRAIN, "--checkpoint", "saved").returncode == 0
        assert mode_of("saved/checkpoint") == 0o600
        Path("saved/checkpoint").chmod(0o644)


def test_resuming_a_finished_admm_fit_gives_the_same_model():
    command = *TRAIN, "--solver", "admm", "--checkpoint", "saved", "--resume"
    assert "not converged" not in run(*command).stderr
    first = Path("model.json").rename("first.json").read_text()
    assert "not converged" not in run(*command).stderr
    assert Path("model.json").read_text() == first


def test_without_a_secret_only_the_same_users_workers_join(tmp_path):
    command = "train", "data.csv", "-o", "model.json", "--workers", "1", "--listen", "127.0.0.1:0"
    with running(*command, until="listening on") as (master, line):
        address = re.search(r"127\.0\.0\.1:\d+", line)[0]
        for asked in "worker", "status":
            assert "secrets differ" in run(asked, address, HOME=str(tmp_path / "other")).stderr
        assert run("status", address).returncode == 0
        assert run("worker", address).returncode == 0
        assert master.wait(PATIENCE) == 0
    assert mode_of(".config/firstk/secret") == 0o600
    Path(".config/firstk/secret").chmod(0o644)
    assert "not yours alone" in run(*command).stderr


def test_a_short_secret_is_refused_on_a_network_address():
    in_own_network = "unshare", "--map-root-user", "--net"
    if run("--version", before=in_own_network).returncode != 0:
        pytest.skip("network namespaces are not permitted")
    result = run(*TRAIN, "--listen", "0.0.0.0:0", before=in_own_network, FIRSTK_SECRET="a")
    assert "openssl rand -hex 16" in result.stderr


def test_labels_stay_text_in_a_spreadsheet():
    shown = {"=1+1": "'=1+1", "@A1": "'@A1", "-1+2": "'-1+2", "a;=1": "a;=1", "-1": "-1", "+": "+"}
    with Path("data.csv").open("w") as file:
        rows = [[int(i == j) for j in range(6)] + [label] for i, label in enumerate(shown)]
        csv.writer(file).writerows([list("abcdefy"), *rows * 3])
    assert run(*TRAIN, "--label", "y").returncode == 0
    for name in "labels.csv", "labels.txt":
        assert run("predict", "model.json", "data.csv", "-o", name).returncode == 0
    with Path("labels.csv").open() as file:
        assert list(csv.reader(file, delimiter=";"))[:6] == [[text] for text in shown.values()]
    assert Path("labels.txt").read_text().split()[:6] == list(shown)
