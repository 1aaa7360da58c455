import dataclasses

import numpy as np
import pytest
from model_files import load_model
from PIL import Image
from scene_samples import group, random_tree, solid
from shared_models import SR1

import body_tools
from body_tools.errors import InputError
from body_tools.formats import DEMO_MODEL, read_mesh_file
from body_tools.geometry.appearance import Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import transform
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.pictures import VIEWS, View, render
from body_tools.scene import SceneNode, ShapeDrawer

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)
# A square that faces the front view, with its texture upright.
CORNERS, FACES = [[0, -1, -1], [0, 1, -1], [0, 1, 1], [0, -1, 1]], [[0, 1, 2], [0, 2, 3]]
SQUARE = TriangleMesh(CORNERS, FACES, tex_coords=np.array([[0, 0], [1, 0], [1, 1], [0, 1]])[FACES, :])


def bare(subject, *pose, **options):
    defaults = {"size": (160, 120), "floor": False, "shadows": False, "antialias": 1, "background": (0, 0, 0)}
    return render(subject, *pose, **defaults | options)


def color_at(picture, point):
    column, row = picture.project(point).round().astype(int)
    return picture.pixels[row, column].astype(int)


def hue_at(picture, point):
    color = color_at(picture, point)
    return tuple(color > max(0.6 * color.max(), 40))


@pytest.fixture(scope="module")
def mannequin():
    return body_tools.load(DEMO_MODEL)


@pytest.mark.parametrize(
    ("view", "rightward", "upward"),
    [("front", (0, 1, 0), (0, 0, 1)), ("left", (-1, 0, 0), (0, 0, 1)), ("top", (0, 1, 0), (-1, 0, 0))],
)
def test_the_picture_is_upright_and_not_mirrored(view, rightward, upward):
    tree = group(
        solid("origin", Sphere(0.2), diffuse=RED),
        solid("right", Sphere(0.2), rightward, diffuse=GREEN),
        solid("up", Sphere(0.2), upward, diffuse=BLUE),
    )
    pixels = bare(tree, view=view).pixels
    red, green, blue = (np.argwhere(pixels[..., channel]).mean(axis=0) for channel in range(3))
    np.testing.assert_allclose([green - red, blue - red], [[0, 73], [-73, 0]], atol=2)


@pytest.mark.parametrize("seed", range(12))
def test_every_pixel_shows_the_node_that_a_ray_selects(seed):
    rng = np.random.default_rng(seed)
    tree = group()
    for index, emissive in enumerate((RED, GREEN, BLUE)):
        mesh = TriangleMesh(rng.normal(size=(9, 3)), np.arange(9))
        tree.add(solid(str(index), mesh, diffuse=(0, 0, 0), emissive=emissive))
    picture = bare(
        tree, size=(24, 18), view=View(rng.uniform(-4, 4), rng.uniform(-1.5, 1.5), rng.uniform(1, 4))
    )
    assert picture.pixels.any()
    for row, column in np.ndindex(18, 24):
        hit = picture.pick(column, row)
        assert np.flatnonzero(picture.pixels[row, column]).tolist() == ([int(hit.name)] if hit else [])
        if hit:
            np.testing.assert_allclose(picture.project(hit.point), (column, row), atol=1e-6)


@pytest.mark.parametrize("seed", range(14))
def test_any_tree_fits_and_fills_the_picture(seed):
    tree = random_tree(np.random.default_rng(seed))
    tree.add(solid("ball", Sphere()))
    pixels = bare(tree, size=(180, 140), view=list(VIEWS)[seed % len(VIEWS)], antialias=4).pixels
    spots = np.argwhere(pixels.any(axis=2)) / (140, 180)
    assert ((spots > 0.05) & (spots < 0.95)).all()
    assert np.ptp(spots, axis=0).max() > 0.8


@pytest.mark.parametrize(("scale", "place"), [(1e-3, 0), (1e3, 0), (1, 1e6)])
def test_size_and_place_do_not_change_the_picture(scale, place):
    def scene(scale, place):
        top = solid("ball", Sphere(0.5 * scale), (place, place, place + scale))
        return group(solid("box", Box((scale,) * 3), (place,) * 3), top)

    plain, moved = (render(scene(*how), size=(80, 60)).pixels for how in ((1, 0), (scale, place)))
    assert np.abs(plain.astype(int) - moved).max() <= 3


def test_antialiasing_blends_only_the_edges():
    ball = solid("ball", Sphere(), diffuse=(0, 0, 0), emissive=(1, 1, 1))
    rough, smooth = (bare(ball, antialias=samples).pixels[..., 0] / 255 for samples in (1, 4))
    assert set(rough.ravel()) == {0, 1}
    assert 200 < np.count_nonzero((smooth > 0) & (smooth < 1)) < 450
    assert (smooth**2).sum() == pytest.approx(np.pi * (0.86 * 60) ** 2, rel=0.01)


@pytest.mark.parametrize("zoom", [3, 10, 30])
def test_a_small_ball_stays_round_at_any_zoom(zoom):
    ball = solid("ball", Sphere(0.02), diffuse=(0, 0, 0), emissive=(1, 1, 1))
    tree = group(ball, *(solid("end", Box((0.01,) * 3), (0, y, 0)) for y in (-1, 1)))
    picture = bare(tree, size=(400, 400), view=View(0, 0, zoom, "ball"))
    radius = (picture.project((0, 0.02, 0)) - picture.project((0, 0, 0)))[0]
    distances = np.hypot(*(np.indices((400, 400)) - 199.5))
    lit = picture.pixels[..., 0] > 0
    assert lit[distances < radius - 0.5].all() and not lit[distances > radius + 0.1].any()


def test_a_model_that_casts_no_shadow_leaves_the_floor_clear():
    ghost = solid("ghost", Box(), transparency=0.9)
    lit, shaded = (render(ghost, size=(80, 60), shadows=on).pixels.astype(int) for on in (False, True))
    assert np.abs(lit - shaded).max() <= 1


def test_shadows_fall_on_the_floor_and_on_other_shapes():
    tree = group(solid("slab", Box((2, 2, 0.1))), solid("ball", Sphere(0.3), (0, 0, 0.6)))
    lit, shaded = (render(tree, size=(160, 120), view="top", shadows=on) for on in (False, True))
    # The key light comes from the front left of the picture.
    for point in ((-0.35, 0.38, 0.05), (-0.9, 1.04, -0.05)):
        assert color_at(shaded, point).sum() < 0.93 * color_at(lit, point).sum()
    assert color_at(shaded, (0.8, -0.8, 0.05)).sum() > 0.97 * color_at(lit, (0.8, -0.8, 0.05)).sum()


def test_a_texture_is_upright_and_its_holes_show_through(tmp_path):
    quarters = np.array([[[255, 0, 0, 255], [0, 255, 0, 255]], [[0, 0, 255, 255], [9, 9, 9, 0]]], np.uint8)
    Image.fromarray(quarters.repeat(8, 0).repeat(8, 1)).save(tmp_path / "quarters.png")
    texture = Texture(tmp_path / "quarters.png")
    points = (0, -0.5, 0.5), (0, 0.5, 0.5), (0, -0.5, -0.5), (0, 0.5, -0.5)
    picture = bare(solid("square", SQUARE, texture=texture), view="front", background=(1, 1, 0))
    assert [hue_at(picture, point) for point in points] == [RED, GREEN, BLUE, (1, 1, 0)]
    for repeat, right in ((True, RED), (False, GREEN)):
        shifted = dataclasses.replace(texture, translation=(0.5, 0), repeat=(repeat, repeat))
        picture = bare(solid("square", SQUARE, texture=shifted), view="front")
        assert [hue_at(picture, point) for point in points[:2]] == [GREEN, right]


def test_vertex_colours_are_blended_across_a_triangle():
    mesh = TriangleMesh(CORNERS, FACES, colors=np.array([RED, GREEN, GREEN, RED])[FACES, :])
    picture = bare(solid("square", mesh), view="front")
    assert [hue_at(picture, (0, y, 0.3)) for y in (-0.9, 0, 0.9)] == [RED, (1, 1, 0), GREEN]


@pytest.mark.parametrize("order", [1, -1])
def test_translucent_layers_blend_by_depth_with_no_seam(order):
    films = [
        solid(str(x), SQUARE, (x, 0, 0), diffuse=(0, 0, 0), emissive=color, transparency=clear)
        for x, color, clear in ((0.1, RED, 0.5), (0, GREEN, 0.5), (-0.1, BLUE, 0), (-0.2, RED, 0.5))
    ]
    middle = bare(group(*films[::order]), view="front", size=(120, 120)).pixels[30:90, 30:90]
    assert np.unique(middle.reshape(-1, 3), axis=0).tolist() == [[180, 128, 128]]


def test_mirroring_and_winding_do_not_change_the_shading():
    plain = bare(solid("box", Box())).pixels
    mirrored = SceneNode("box", None, ShapeDrawer([Shape(Box(), np.diag([1.0, -1, 1, 1]))]))
    inside_out = TriangleMesh(Box().tessellate().vertices, Box().tessellate().faces[:, ::-1], solid=True)
    for tree in (mirrored, solid("box", inside_out)):
        assert np.abs(bare(tree).pixels.astype(int) - plain).max() <= 1


def test_a_body_is_drawn_in_its_pose_with_colliding_links_in_red(mannequin):
    q = mannequin.configuration({"L_SHOULDER_R": 1.5})
    T_world_root = transform((5, -2, 1))
    picture = bare(mannequin, q, T_world_root, view="front", size=(300, 300), colliding=[("L_ELBOW", "HEAD")])
    for link, red in (("L_ELBOW", True), ("R_ELBOW", False), ("L_KNEE", False)):
        middle = (mannequin.frame_pose(link, q, T_world_root) @ (0, 0, -0.12, 1))[:3]
        assert picture.pick(*picture.project(middle)).name == link
        assert (hue_at(picture, middle) == RED) == red


def test_frames_show_through_the_shapes_and_the_view_can_centre_on_one(mannequin):
    view = View(0, 0, zoom=3, look_at="CHEST")
    picture = bare(mannequin, view=view, frames=["CHEST"], size=(401, 301))
    origin = mannequin.frame_pose("CHEST", mannequin.standard_pose)[:3, 3]
    np.testing.assert_allclose(picture.project(origin), (200, 150), atol=1e-9)
    assert [hue_at(picture, origin + 0.05 * axis) for axis in np.eye(3)] == [RED, GREEN, BLUE]


def test_collision_shapes_are_drawn_on_request_and_stand_in_for_a_missing_mesh(tmp_path):
    gone = Shape(MeshFile(tmp_path / "gone.stl", read_mesh_file))
    links = [
        Link("a", visual_shapes=(Shape(Sphere(0.5)),), collision_shapes=(Shape(Sphere(1)),)),
        Link(
            "b",
            "a",
            T_parent_link=transform((0, 3, 0)),
            visual_shapes=(gone,),
            collision_shapes=(Shape(Box()),),
        ),
    ]
    for shapes, radius in (("visual", 0.5), ("collision", 1), ("both", 1)):
        picture = bare(Body("two", links), shapes=shapes)
        assert np.linalg.norm(picture.pick(*picture.project((0, 0, 0))).point) == pytest.approx(radius)
        assert color_at(picture, (0, 3, 0)).any()
        assert ["gone.stl" in warning for warning in picture.warnings] == [True] * (shapes != "collision")


def test_a_missing_texture_leaves_the_colour_and_a_warning(tmp_path):
    picture = bare(solid("box", Box(), diffuse=GREEN, texture=Texture(tmp_path / "gone.png")))
    assert hue_at(picture, (0, 0, 0)) == GREEN
    assert "gone.png" in picture.warnings[0]


@pytest.mark.parametrize(
    "geometry",
    [None, TriangleMesh([], []), TriangleMesh(np.ones((3, 3)), [0, 1, 2]), Box((0, 0, 0)), Box((1, 0, 0))],
)
def test_nothing_to_see_is_still_a_picture(geometry):
    picture = render(SceneNode("a") if geometry is None else solid("a", geometry), size=(40, 30))
    assert picture.pixels.shape == (30, 40, 3)
    assert picture.pick(20, 15) is None
    assert geometry is not None or "no shapes" in picture.warnings[0]


@pytest.mark.parametrize("model", ["demo", SR1])
def test_threads_do_not_change_a_pixel_and_the_png_holds_them(tmp_path, model):
    body = load_model(model)
    one, three = (render(body, size=(131, 203), shapes="both", threads=count) for count in (1, 3))
    three.save(tmp_path / "new" / "robot.PNG")
    np.testing.assert_array_equal(np.asarray(Image.open(tmp_path / "new" / "robot.PNG")), one.pixels)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda body: bare(body, size=(0, 10)), "size"),
        (lambda body: bare(body, size=(10, 10**6)), "8192"),
        (lambda body: bare(body, size=(10.5, 10)), "whole"),
        (lambda body: bare(body, antialias=5), "antialias"),
        (lambda body: bare(body, view="frnt"), "did you mean 'front'"),
        (lambda body: bare(body, view=View(look_at="head")), "did you mean 'HEAD'"),
        (lambda body: bare(body, colliding=["imu"]), "unknown link"),
        (lambda body: bare(body, colliding=True), "list of link names"),
        (lambda body: bare(body, frames=["nose"]), "unknown frame"),
        (lambda body: bare(body, shapes="all"), "'both'"),
        (lambda body: bare(body, background=(255, 255, 255)), "0 to 1"),
        (lambda body: bare(body, [np.nan] * 30), "finite"),
        (lambda body: bare(body.scene_tree(), body.standard_pose), "as it stands"),
        (lambda body: bare("robot.body"), "Body or a SceneNode"),
        (lambda body: bare(body).pick(160, 0), "outside"),
        (lambda body: bare(body).save("robot.body"), r"\.png"),
        (lambda body: View(zoom=0), "zoom"),
        (lambda body: View(elevation=30), "elevation"),
    ],
)
def test_misuse_is_named(mannequin, misuse, words):
    with pytest.raises(InputError, match=words):
        misuse(mannequin)
