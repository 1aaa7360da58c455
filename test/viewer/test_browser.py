"""The page in a real browser. Software rendering is slow, so one test takes one tab through everything."""

import json
import shutil

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from viewer_browser import Tab, chromium

import body_tools
from body_tools.viewer import Viewer

pytest.importorskip("viser", reason="the extra `viewer` is not installed; `make test` brings it")

FEET = ["L_ANKLE_R", "R_ANKLE_R"]
# If a name were taken as markup, this would fetch an image, and would not be found as text.
ODD_NAME = "<img src=x>*y*"


def link_poses(viewer, links):
    return np.array([viewer.body.frame_pose(link, viewer.q, viewer.T_world_root) for link in links])


def node_of(viewer, link):
    return viewer._page.scene._robot.paths[viewer.body.link_index(link)]


def shows_the_pose(tab, viewer, link):
    return tab.shows_at(node_of(viewer, link), link_poses(viewer, [link])[0, :3, 3])


def click_and_drag_the_waist(tab, viewer):
    feet, waist = link_poses(viewer, FEET), viewer.T_world_root[:3, 3]
    tab.click_at(waist)
    tab.wait_for_text("Selected: WAIST")
    # This arrow lies inside the trunk, which must not take the mouse from it.
    tab.drag_handle(waist, np.array([0, 0, -0.12]))
    tab.wait(lambda: viewer.T_world_root[2, 3] < waist[2] - 0.1 and not viewer._page.session.is_dragging)
    assert_allclose(viewer.T_world_root[:3, 3] - waist, [0, 0, -0.12], atol=0.015)
    assert_allclose(link_poses(viewer, FEET), feet, atol=1e-3)
    tab.wait(lambda: shows_the_pose(tab, viewer, "L_KNEE"))


def shift_the_weight(tab, viewer):
    tab.open("Balance")
    tab.press("Left")
    left = link_poses(viewer, FEET)[0, 1, 3]
    tab.wait(lambda: abs(viewer.body.center_of_mass(viewer.q, viewer.T_world_root)[1] - left) < 1e-3)


def slide_an_arm_into_the_body(tab, viewer):
    slot = viewer.body.joint_index("R_SHOULDER_R")
    tab.open("Joints")
    tab.page.get_by_text("R_ARM", exact=True).click()
    row = tab.page.get_by_text("R_SHOULDER_R", exact=True).filter(visible=True).locator("xpath=../../..")
    row.get_by_role("slider").press("End")
    tab.wait(lambda: viewer.q[slot] == pytest.approx(viewer.body.upper_limits[slot], abs=1e-3))
    first, second = viewer.checker.colliding(viewer.q)[0]
    tab.wait_for_text(f"Colliding: {first} with {second}")
    tab.wait(lambda: tab.shows(f"{node_of(viewer, first)}/visual_red"))
    tab.wait(lambda: not tab.shows(f"{node_of(viewer, first)}/visual"))


def download(tab, kind):
    with tab.page.expect_download() as started:
        tab.press(kind)
    return started.value.path().read_text()


def download_the_pose(tab, viewer):
    assert list(json.loads(download(tab, "JSON"))["joints"].values()) == viewer.q.tolist()
    pose = yaml.safe_load(download(tab, "Sidecar"))["standard_pose"]
    assert_allclose(np.radians(list(pose.values())), viewer.q, atol=1e-8)


def break_and_mend_the_file(tab, viewer, model):
    good, q = model.read_text(), viewer.q
    model.write_text(broken := good.replace("parent: L_KNEE", f'parent: "{ODD_NAME}"'))
    line = broken[: broken.index(ODD_NAME)].count("\n") + 1
    tab.wait_for_text(f"robot.body:{line}: parent '{ODD_NAME}'")
    tab.wait(lambda: shows_the_pose(tab, viewer, "L_KNEE"))
    renamed = good.replace("name: Mannequin", f'name: "{ODD_NAME} robot"').replace("CHEST", f'"{ODD_NAME}"')
    model.write_text(renamed)
    tab.wait_for_text(f"{ODD_NAME} robot")
    tab.wait(lambda: tab.page.get_by_text("last good model").count() == 0)
    assert_allclose(viewer.q, q)
    tab.wait_for_text(f"Colliding: {ODD_NAME} with ")


def go_to_a_finding(tab, viewer):
    body = viewer.body
    crossed = body.configuration({"R_SHOULDER_R": 0.2}, body.standard_pose)
    viewer.play(np.linspace(body.standard_pose, crossed, 3), [0, 1e4, 2e4])
    tab.page.get_by_role("button", name="collision: ").first.click()
    tab.wait(lambda: viewer.checker.nearest(viewer.q).distance < 1e-3)
    tab.wait(lambda: shows_the_pose(tab, viewer, "R_WRIST_R"))


def test_a_user_goes_through_the_page(tmp_path):
    model = shutil.copy(body_tools.DEMO_MODEL, tmp_path / "robot.body")
    with chromium() as browser, Viewer(model, port=0) as viewer:
        tab = Tab(browser, viewer.url)
        tab.wait_for_text("No collision")
        click_and_drag_the_waist(tab, viewer)
        shift_the_weight(tab, viewer)
        slide_an_arm_into_the_body(tab, viewer)
        download_the_pose(tab, viewer)
        break_and_mend_the_file(tab, viewer, model)

        second = Tab(browser, viewer.url)
        second.wait_for_text("Colliding: ")
        second.wait(lambda: shows_the_pose(second, viewer, "R_WRIST_R"))
        second.press("Standard")
        second.wait_for_text("No collision")
        second.page.close()
        tab.wait_for_text("No collision")

        go_to_a_finding(tab, viewer)
        assert tab.outside + second.outside == [] and tab.errors + second.errors == []
        assert tab.page.locator("img[src=x], .tabler-icon-share").count() == 0
