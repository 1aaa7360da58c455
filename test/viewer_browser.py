"""Drives the viewer's page in the system's Chromium, with the mouse, as a user would."""

import os
import shutil
import time
from contextlib import contextmanager

import numpy as np
import pytest

_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    # No name is looked up, so the page must work with no internet.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Software rendering on a busy machine is slow.
_PATIENCE = 300

# Where a point of the world is in the window.
_PROJECT = """point => {
    const { camera, canvas, nodeRefFromName } = window.__viserMutable;
    const seen = nodeRefFromName[""].localToWorld(camera.position.clone().set(...point)).project(camera);
    const box = canvas.getBoundingClientRect();
    return [box.left + (1 + seen.x) * box.width / 2, box.top + (1 - seen.y) * box.height / 2];
}"""
# Where a node is drawn, in the world.
_LOCATE = """name => {
    const { camera, nodeRefFromName } = window.__viserMutable;
    const node = nodeRefFromName[name];
    return node && nodeRefFromName[""].worldToLocal(node.getWorldPosition(camera.position.clone())).toArray();
}"""
_MESHES_ARE_READ = """() => {
    const nodes = window.__viserSceneTree?.getState() ?? {};
    const names = Object.keys(nodes).filter(name => name.endsWith("/visual"));
    return names.length > 0 && names.every(name => window.__viserMutable.nodeRefFromName[name]);
}"""
# viser draws only on demand, and the mouse meets things where they were last drawn.
_ASK_FOR_A_FRAME = """() => {
    window.__viserMutable.requestRender();
    return window.__viserTestpoints.rendererInfo.render.frame;
}"""


@contextmanager
def chromium():
    """A browser. The variable CHROMIUM may name its program."""
    playwright = pytest.importorskip(
        "playwright.sync_api", reason="Playwright is not installed; `make test` brings it"
    )
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if (program := next(filter(None, map(shutil.which, names)), None)) is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """One tab on a viewer. `outside` lists its requests to anywhere else, and `errors` its scripts' errors.

    The scene is drawn with `detail` samples along each side of a pixel, since every one costs time.
    """

    def __init__(self, browser, url, width=1000, height=640, detail=0.25):
        self.page = page = browser.new_page(viewport={"width": width, "height": height})
        self.outside, self.errors = [], []
        page.set_default_timeout(_PATIENCE * 1000)
        page.on(
            "request",
            lambda request: (
                request.url.startswith((url, "blob:", "data:")) or self.outside.append(request.url)
            ),
        )
        page.on("pageerror", self.errors.append)
        page.goto(f"{url}/?fixedDpr={detail}")
        self.wait_for_robot()
        # viser's notice of software rendering covers a corner of the scene.
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")

    def wait_for_robot(self):
        self.page.wait_for_function(_MESHES_ARE_READ, polling=200)

    def wait(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"timed out on this page: {self.page.inner_text('body')}"
            self.page.wait_for_timeout(100)

    def pixel(self, point):
        return np.array(self.page.evaluate(_PROJECT, list(map(float, point))))

    def settled_pixel(self, point):
        """The pixel of a point once drawing no longer moves it, as the camera and the panel do at first."""
        by_frame = {}

        def has_settled():
            frame = self.page.evaluate(_ASK_FOR_A_FRAME)
            by_frame[frame] = self.pixel(point)
            return len(by_frame) > 2 and np.ptp([*by_frame.values()][-3:], axis=0).max() < 0.1

        self.wait(has_settled)
        return self.pixel(point)

    def shows_at(self, node, point):
        found = self.page.evaluate(_LOCATE, node)
        return found is not None and np.allclose(found, point, atol=1e-3)

    def shows(self, node):
        return self.page.evaluate("name => !!window.__viserMutable.nodeRefFromName[name]?.visible", node)

    def click_at(self, point):
        self.page.mouse.click(*self.settled_pixel(point))

    def drag_handle(self, origin, shift):
        """Take the handle at `origin` by the arrow along `shift`, and pull it that far."""
        self.wait(lambda: self.shows_at("/handle", origin))
        start, axis = self.settled_pixel(origin), np.abs(shift) / np.linalg.norm(shift)
        along = self.pixel(origin + 0.01 * axis) - start
        grip = start + 62 * along / np.linalg.norm(along)
        mouse = self.page.mouse
        mouse.move(*grip)
        mouse.down()
        mouse.move(*(grip + self.pixel(origin + shift) - start), steps=3)
        mouse.up()

    def press(self, text, nth=0):
        self.page.get_by_role("button", name=text, exact=True).nth(nth).click()

    def open(self, tab):
        self.page.get_by_role("tab", name=tab).click()

    def wait_for_text(self, text):
        self.page.get_by_text(text).first.wait_for()
