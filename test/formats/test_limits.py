"""Input past a limit is refused, and large models below the limits load."""

import cProfile
import gc
import pstats

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.made_up_models import WRITERS, parents_of
from benchmarks.oversized_models import OVERSIZED
from body_tools import ModelError, load
from body_tools.formats.inspection import inspect_model
from body_tools.geometry.shapes import load_shapes


@pytest.mark.parametrize("name", OVERSIZED)
def test_past_a_limit(name, tmp_path):
    if name.endswith(".xacro"):
        pytest.importorskip("xacro")
    write, words = OVERSIZED[name]
    write(tmp_path / name)
    with pytest.raises(ModelError, match=f"(limit of|maximum) .*({words})") as refusal:
        load_shapes(load(tmp_path / name).root.collision_shapes)
    assert refusal.value.file.startswith(str(tmp_path))
    assert gc.isenabled()
    (tmp_path / name).unlink()


def test_check_stops_at_a_limit(tmp_path):
    OVERSIZED["sub_bodies.body"][0](tmp_path / "many.body")
    body, (problem,) = inspect_model(tmp_path / "many.body")
    assert body is None
    assert "past the limit" in problem


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(("form", "count", "depth"), [("chain", 10_000, 9_999), ("tree", 1_000, 9)])
def test_many_links(suffix, form, count, depth, tmp_path):
    path = tmp_path / f"large{suffix}"
    path.write_text(WRITERS[suffix](parents_of(form, count)))
    body = load(path)
    assert (len(body.links), body.mass, body.warnings) == (count, count, ())
    assert_allclose(body.frame_pose(f"L{count - 1}", np.zeros(count - 1))[:3, 3], [0, 0, 0.1 * depth])


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_work_of_loading_a_chain_is_linear(suffix, tmp_path):
    """Function calls are counted, since times vary too much to show a small quadratic term."""

    def calls(count):
        path = tmp_path / f"chain{suffix}"
        path.write_text(WRITERS[suffix](parents_of("chain", count)))
        profile = cProfile.Profile()
        profile.runcall(load, path)
        return pstats.Stats(profile).total_calls

    calls(2)  # The first load fills caches.
    assert calls(1_000) < 10.1 * calls(100)
