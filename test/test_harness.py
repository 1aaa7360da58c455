"""The test helpers' own promises: private ROS domains, and no unmarked use of ../shared."""

import socket
from contextlib import ExitStack

import pytest
import ros_domains
from model_files import load_model
from shared_models import SR1


def test_a_test_without_the_mark_cannot_read_a_reference_model():
    with pytest.raises(pytest.fail.Exception, match="needs the mark `reference`"):
        load_model(SR1)


@pytest.mark.parametrize("model", ["demo", SR1])
def test_a_reference_model_as_a_parameter_gives_the_mark(request, model):
    assert (request.node.get_closest_marker("reference") is not None) == (model == SR1)


def test_domains_that_are_held_together_differ_and_none_is_one_that_the_demo_takes():
    with ExitStack() as held:
        given = [held.enter_context(ros_domains.private_domain()) for _ in range(4)]
        domains = {int(variables["ROS_DOMAIN_ID"]) for variables in given}
        assert len(domains) == 4 and min(domains) > 100
        assert not any(map(ros_domains.claim, domains))
    assert {variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] for variables in given} == {"LOCALHOST"}


def test_a_domain_with_a_process_in_it_is_not_given_out():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as process:
        with ros_domains.private_domain() as variables:
            domain = int(variables["ROS_DOMAIN_ID"])
            process.bind(("127.0.0.1", 7410 + 250 * domain))
        assert ros_domains.claim(domain) is None
