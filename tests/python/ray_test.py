"""A cluster on a real Ray, whose nodes are processes on this machine."""

import numpy as np
import pandas as pd
import psutil
import pytest
import ray
from processes import (
    alive_pids,
    await_end,
    eventually,
    kill,
    masters_traffic,
    require_isolation,
    script,
)
from ray.cluster_utils import Cluster as Nodes
from sklearn import linear_model

import firstk

require_isolation()
ROWS = 24_000
NODE = {"num_cpus": 1, "object_store_memory": 100 << 20}
# Ray leaves files open, and warns of its own next release.
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def nodes():
    head = NODE | {"include_dashboard": False, "node_ip_address": "127.0.0.1"}
    # At Ray's usual low priority, its workers would starve beside the other tests.
    head["_system_config"] = {"worker_niceness": 0}
    engine = Nodes(initialize_head=True, connect=True, head_node_args=head)
    yield engine
    ray.shutdown()
    engine.shutdown()


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.standard_normal((ROWS, 12))).add_prefix("x")
    frame["y"] = np.where(frame.x0 + rng.logistic(size=ROWS) > 0, "yes", "no")
    return frame


def in_blocks(frame):
    return ray.data.from_pandas(
        [frame[:5000], frame[:0], frame[5000:9000], frame[9000:].iloc[:, ::-1]]
    )


def test_a_dataset_goes_from_rays_store_to_our_workers(nodes, frame):
    x = frame.drop(columns="y")
    best = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(x, frame.y)
    with firstk.Cluster(3, launch="ray") as cluster:
        # Its one core is still free for Ray's own tasks.
        computed = in_blocks(frame).map_batches(lambda batch: batch, batch_size=None)
        model = firstk.LogisticRegression(cluster=cluster).fit(computed, "y")
        np.testing.assert_allclose(model.coef_, best.coef_, atol=1e-6)
        assert model.classes_.tolist() == ["no", "yes"]
        assert model.feature_names_in_.tolist() == list(x)
        assert masters_traffic(cluster) < x.to_numpy().nbytes / 4

        a, v = x.to_numpy(), np.arange(12.0)
        np.testing.assert_allclose(
            cluster.distribute(ray.data.from_numpy(np.split(a, 2))) @ v, a @ v
        )
        assert cluster.place(in_blocks(frame)).feature_names == [*x, "y=no", "y=yes"]
        with pytest.raises(firstk.InputError, match="no column 'z'"):
            cluster.place(in_blocks(frame), "z")
        eventually(lambda: len(alive_pids(cluster)) == 3)
        ours = alive_pids(cluster)
        actors = [psutil.Process(pid).ppid() for pid in ours]
    for pid in *ours, *actors:
        await_end(pid)


def test_workers_follow_actors_and_nodes(nodes, frame):
    with firstk.Cluster(launch="ray") as cluster:
        data = cluster.place(in_blocks(frame), "y")
        first = firstk.LogisticRegression().fit(data).coef_
        eventually(lambda: len(alive_pids(cluster)) == 2)
        old = alive_pids(cluster)
        for pid in old:
            kill(psutil.Process(pid).ppid())
            await_end(pid)
        assert (firstk.LogisticRegression().fit(data).coef_ == first).all()
        eventually(lambda: len(alive_pids(cluster) - old) == 2)

        node = nodes.add_node(**NODE, node_ip_address="127.0.0.1")
        eventually(lambda: len(alive_pids(cluster)) == 3)
        assert (firstk.LogisticRegression().fit(data).coef_ == first).all()
        nodes.remove_node(node)
        eventually(lambda: len(alive_pids(cluster)) == 2)
        assert (firstk.LogisticRegression().fit(data).coef_ == first).all()


def test_ray_may_be_shut_down_under_an_open_cluster(nodes):
    code = f"""
        import firstk, numpy, ray, time
        ray.init("{nodes.address}")
        cluster = firstk.Cluster(launch="ray")
        data = cluster.place(ray.data.from_numpy(numpy.eye(3)).map_batches(lambda batch: batch))
        ray.shutdown()
        time.sleep(1)  # The launcher looks at Ray four times meanwhile.
        del data
        cluster.close()
        print("survived")
    """
    with script(code) as process:
        output, errors = process.communicate()
    assert (output.splitlines()[-1:], process.returncode) == (["survived"], 0), errors
