import os
import socket

import meshkiln
import numpy as np
import pytest
import trimesh


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ball():
    sphere = trimesh.creation.icosphere(3)
    return np.array(sphere.vertices), np.array(sphere.faces)


@pytest.fixture
def square():
    """Faces +z and glows red, green, blue and white in its quarters, in reading order."""
    quarters = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]]).repeat(8, 0).repeat(8, 1)
    return meshkiln.Model(
        [[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]],
        [[0, 1, 2, 3]],
        uvs=[[0, 1], [1, 1], [1, 0], [0, 0]],
        materials=meshkiln.Material(base_colour_texture=quarters, unlit=True),
    )


@pytest.fixture(scope="session")
def kiln(tmp_path_factory):
    """The path of a small textured model."""
    path = tmp_path_factory.mktemp("models") / "kiln.glb"
    meshkiln.remesh(sample=True, output=path, triangles=1500, texture=64, resolution=48)
    return path


@pytest.fixture(scope="module")
def cluster():
    """Two nodes of one CPU each. The second has a GPU to assign."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("needs a network of only loopback: use isolated.sh")
    import ray
    from ray.cluster_utils import Cluster

    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    cluster.second = cluster.add_node(**node, num_gpus=1)
    ray.init(cluster.address, _node_ip_address="127.0.0.1")
    cluster.wait_for_nodes()
    yield cluster
    ray.shutdown()
    cluster.shutdown()
