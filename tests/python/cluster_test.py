import copy
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import typing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import PATIENCE, await_end, kill, script, worker_pids
from scipy import sparse

import firstk

EYE = np.eye(3)

# A cluster on which a product takes days. It prints its workers, and then a line from each call
# that is under way, because the log is passed on only there and after a call.
ENDLESS = """
    import logging, os, signal, sys, threading, firstk, numpy as np
    a = np.ones((500, 500))
    cluster = firstk.Cluster(2, 0, pace=1e-6, straggle="dead:workers=1,from=1", timeout=1e6)
    cluster.matmul(a[:1, :1], a[:1, :1])
    print(*[worker["pid"] for worker in cluster.report()["workers"]])
    logging.getLogger("firstk").addHandler(logging.StreamHandler(sys.stdout))
"""


def run_until_inside_a_call(process):
    pids = [int(pid) for pid in process.stdout.readline().split()]
    assert len(pids) == 2, process.stderr.read()
    assert "lost" in process.stdout.readline()
    return pids


def test_the_end_of_the_block_ends_the_workers_and_their_matrices():
    with firstk.Cluster(workers=3) as cluster:
        pids, m = worker_pids(cluster), cluster.distribute(EYE)
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
    for call in lambda: m @ EYE, lambda: cluster.matmul(EYE, EYE):
        with pytest.raises(firstk.RunError, match="closed"):
            call()
    cluster.close()


def test_the_workers_end_with_the_last_reference():
    cluster = firstk.Cluster(workers=2)
    pids, m = worker_pids(cluster), cluster.distribute(EYE)
    del cluster
    assert_allclose(m @ EYE, EYE, atol=1e-14)
    del m
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_cluster_outlives_the_thread_that_made_it():
    with ThreadPoolExecutor() as pool:
        cluster = pool.submit(firstk.Cluster, 2).result()
    with cluster:
        assert_allclose(cluster.matmul(EYE, EYE), EYE, atol=1e-14)


def test_ctrl_c_interrupts_and_leaves_the_cluster_usable():
    code = """
    try:
        cluster.matmul(a, a)
    except KeyboardInterrupt:
        print(cluster.matmul(a[:1, :1], a[:1, :1]))
    """
    with script(ENDLESS + code) as process:
        run_until_inside_a_call(process)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=PATIENCE)
        assert (output.splitlines()[-1], errors) == ("[[1.]]", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_survives_its_master(number):
    with script(ENDLESS + "    cluster.matmul(a, a)") as process:
        pids = run_until_inside_a_call(process)
        process.send_signal(number)
        assert process.wait(PATIENCE) == -number
    for pid in pids:
        await_end(pid)


def test_a_signal_handler_may_close_the_cluster():
    code = """
    signal.signal(signal.SIGTERM, lambda *_: cluster.close())
    cluster.matmul(a, a)
    """
    with script(ENDLESS + code) as process:
        run_until_inside_a_call(process)
        process.terminate()
        assert "RunError: the cluster is closed" in process.communicate(timeout=PATIENCE)[1]


def test_other_threads_run_during_a_call_and_python_exits_cleanly():
    code = """
    threading.Thread(target=cluster.matmul, args=(a, a), daemon=True).start()
    threading.excepthook = lambda _: None
    print(input())
    """
    with script(ENDLESS + code) as process:
        run_until_inside_a_call(process)
        output, errors = process.communicate("still running\n", timeout=PATIENCE)
        assert (output.splitlines()[-1], errors, process.returncode) == ("still running", "", 0)


def test_python_exits_cleanly_while_daemon_threads_make_clusters():
    code = """
        import threading, firstk
        made = threading.Semaphore(0)
        def make():
            while True:
                firstk.Cluster(1).close()
                made.release()
        threading.excepthook = lambda _: None
        for _ in range(2):
            threading.Thread(target=make, daemon=True).start()
        for _ in range(3):
            made.acquire()
    """
    with script(code) as process:
        errors = process.communicate(timeout=PATIENCE)[1]
        assert process.returncode == 0, errors


def test_threads_take_turns(cluster, rng):
    def check(a):
        assert_allclose(cluster.distribute(a) @ a, a @ a, atol=1e-11)
        assert_allclose(cluster.matmul(a, a.T), a @ a.T, atol=1e-11)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, rng.standard_normal((40, 20, 20))))


# A fork from C runs none of Python's hooks.
@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_a_forked_child_leaves_the_workers_alone(fork):
    code = f"""
        import ctypes, os, sys, firstk, numpy as np
        cluster = firstk.Cluster(2, 0)
        m = cluster.distribute(np.eye(2))
        if {fork}() == 0:
            try:
                m @ np.ones(2)
            except firstk.RunError as error:
                print(error)
            del m, cluster
            sys.exit()
        print(os.wait()[1], m @ np.ones(2), cluster.report()["events"])
    """
    with script(code) as process:
        child, parent = process.communicate(timeout=PATIENCE)[0].splitlines()
    assert "belongs to the process that made it" in child
    assert parent == "0 [1. 1.] []"


def test_a_forked_child_does_not_keep_the_port():
    code = """
        import os, warnings, firstk
        warnings.filterwarnings("ignore", ".*multi-threaded")  # Python 3.12 warns of any such fork.
        cluster = firstk.Cluster(listen="127.0.0.1:0")
        address, (reader, writer) = cluster.address, os.pipe()
        if os.fork() == 0:
            os.close(writer)
            os.read(reader, 1)
            os._exit(0)
        cluster.close()
        print(firstk.Cluster(listen=address).address == address)
    """
    with script(code) as process:
        assert process.communicate(timeout=PATIENCE) == ("True\n", "")


def test_status_shows_a_cluster_between_calls_as_idle():
    with firstk.Cluster(workers=1, secret="sesame") as cluster:
        cluster.matmul(EYE, EYE)
        status = subprocess.check_output(
            [sys.executable, "-m", "firstk", "status", cluster.address],
            env={**os.environ, "FIRSTK_SECRET": "sesame"},
            text=True,
        )
    assert status.startswith("idle after")


def test_a_handler_may_drop_a_matrix_but_not_call():
    class Meddler(logging.Handler):
        def emit(self, _):
            matrices.clear()
            with pytest.raises(firstk.RunError, match="within one of its own calls"):
                cluster.report()
            raise InterruptedError

    logger, handler = logging.getLogger("firstk"), Meddler()
    with firstk.Cluster(2, 0, pace=1e-6, straggle="dead:workers=1") as cluster:
        matrices = [cluster.distribute(EYE)]
        logger.addHandler(handler)
        try:
            with pytest.raises(InterruptedError):
                cluster.matmul(np.ones((500, 500)), np.ones((500, 500)))
        finally:
            logger.removeHandler(handler)
        assert_allclose(cluster.matmul([2.0], [3.0]), 6)


def test_workers_of_the_command_dial_in(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("sesame\n")
    with firstk.Cluster(workers=1, listen="127.0.0.1:0", secret_file=secret) as cluster:
        command = [sys.executable, "-m", "firstk", "worker", cluster.address, "--quiet"]
        worker = subprocess.Popen(command, env={**os.environ, "FIRSTK_SECRET": "sesame"})
        assert worker_pids(cluster) == [worker.pid]
    assert worker.wait(PATIENCE) == 0


def test_a_template_launches_workers():
    with firstk.Cluster(workers=2, launch="{command}") as cluster:
        assert_allclose(cluster.matmul(EYE, EYE), EYE, atol=1e-14)


def test_a_lost_worker_is_logged_and_the_last_one_is_an_error(caplog):
    with firstk.Cluster(workers=2, tolerate=1) as cluster:
        for pid in worker_pids(cluster):
            kill(pid)
        with pytest.raises(RuntimeError, match="no worker is left"):
            cluster.matmul(EYE, EYE)
    assert [r.levelname for r in caplog.records if "lost" in r.message] == ["WARNING"] * 2


def test_a_timeout_names_the_options_as_python_does():
    with (
        firstk.Cluster(listen="127.0.0.1:0", timeout=0.05) as cluster,
        pytest.raises(firstk.RunError, match=f"worker {cluster.address}', or raise tolerate or"),
    ):
        cluster.matmul(EYE, EYE)


def test_report_and_trace_outlast_the_cluster(capsys):
    with firstk.Cluster(workers=3, tolerate=1, pace=1, trace=True, verbose=True) as cluster:
        cluster.matmul(EYE, EYE, power=5, scheme="mds")
        assert cluster.report()["jobs"] == 1
    report, trace = cluster.report(), cluster.trace()
    assert (report["scheme"], report["pace"], len(report["round_seconds"])) == ("mds", 1, 5)
    assert any(event["name"] == "useful" for event in trace["traceEvents"])
    assert "listening on" in capsys.readouterr().err


def test_plan_takes_a_report_of_one_job_and_no_more(tmp_path):
    def plan():
        (tmp_path / "report.json").write_text(json.dumps(cluster.report()))
        command = [sys.executable, "-m", "firstk", "plan", "report.json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    a = np.ones((40, 40))
    with firstk.Cluster(workers=2, tolerate=1, pace=1) as cluster:
        m = cluster.distribute(a)
        for _ in range(3):
            m @ a[:, :2]
        assert cluster.report()["job"]["outputs"] == 2
        assert plan().returncode == 0
        m @ a
        assert "mixes the rounds of 2 jobs" in plan().stderr


def test_copies_are_handles_and_pickles_are_empty(cluster):
    assert copy.copy(cluster) is copy.deepcopy(cluster) is cluster
    assert pickle.loads(pickle.dumps({"cluster": cluster})) == {"cluster": None}


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"workers": 0}, firstk.InputError, "^workers is 0"),
        ({"workers": 2, "tolerate": 2}, ValueError, "^tolerate is 2"),
        ({"workers": 2.5}, TypeError, "workers is 2.5, and must be a whole number"),
        ({"seed": -1}, TypeError, "seed is -1"),
        ({"straggle": "lazy"}, ValueError, "lazy"),
        ({"straggle": "slow:workers=1,dead:workers=1"}, ValueError, "several patterns one by one"),
        ({"listen": "tcp://127.0.0.1:0"}, ValueError, "write HOST:PORT"),
        ({"worker_command": "firstk"}, TypeError, "list of strings"),
        ({"worker_command": ["/no/such/program"]}, firstk.RunError, "/no/such/program"),
        ({"secret_file": "/no/such/file"}, ValueError, "/no/such/file"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        firstk.Cluster(**options)


def test_annotations_can_be_read_at_run_time():
    for method in firstk.Cluster.matmul, firstk.Cluster.distribute:
        assert sparse.spmatrix in typing.get_args(typing.get_type_hints(method)["a"])


def test_importing_is_light():
    with script("import sys, firstk; print('numpy' in sys.modules, firstk.__version__)") as process:
        has_numpy, version = process.communicate()[0].split()
    command = [sys.executable, "-m", "firstk", "--version"]
    assert has_numpy == "False"
    assert subprocess.check_output(command, text=True) == f"firstk {version}\n"
