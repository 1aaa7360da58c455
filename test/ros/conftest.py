import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed; `make test` brings it")


@pytest.fixture
def ros(tmp_path):
    from ros_network import Network

    with Network(tmp_path) as network:
        yield network


@pytest.fixture(scope="module")
def module_ros(tmp_path_factory):
    """For tests that share running nodes."""
    from ros_network import Network

    with Network(tmp_path_factory.mktemp("ros")) as network:
        yield network
