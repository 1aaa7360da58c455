"""Trajectories in CSV files, as programs and spreadsheets save them."""

import numpy as np
import pytest

import body_tools
from body_tools import InputError
from body_tools.geometry.transforms import rotation_from_rpy, transform
from body_tools.kinematics.trajectory import read_trajectory, write_trajectory

CLEAN = "time,turn,slide\n0,0.5,-0.25\n0.5,1,0\n"


def robot(first="turn"):
    return body_tools.load_urdf(f"""<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
        <joint name="{first}" type="continuous"><parent link="a"/><child link="b"/></joint>
        <joint name="slide" type="prismatic"><parent link="b"/><child link="c"/>
          <limit lower="-1" upper="1" velocity="1" effort="1"/></joint></robot>""")


@pytest.fixture
def read(tmp_path):
    def read(text, body=None, **options):
        (tmp_path / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_trajectory(tmp_path / "in.csv", body or robot(), **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", "  "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("-", "\N{MINUS SIGN}"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        '"time","turn","slide"\n"0","0,5","-0,25"\n"0,5","1","0"',
        "A turn,,,\nturn,,,\n,,,\nTime (s),TURN,Slide,\n0,0.5,-0.25,\n,,,\n# Done\n0.5,1,0,\n,,,\n",
        ',slide,note,t,turn\n0,-0.25,"a, b\nc",0,0.5\n1,0,,0.5,1E+00\n',
        "time,turn,slide\n[s],-,(cm)\n0,0.5,-25\n0.5,1,0\n",
        "time [ms],turn (deg),slide_mm\n0,28.64788975654116,-250\n500,57.29577951308232,0\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    found = read(text)
    assert found.poses == pytest.approx(np.array([[0.5, -0.25], [1, 0]]))
    assert found.times == pytest.approx([0, 0.5])
    assert found.T_world_root is None


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("root_x,root_y,root_z,root_qx,root_qy,root_qz,root_qw", "1,2,3,0,0,0.7071,0.7071"),
        ("qw,qx,qy,qz,x,y,z", "0.7071,0,0,0.7071,1,2,3"),
        ("base.pos.x,base.pos.y,base.pos.z,Root Roll,Root Pitch,Root Yaw (deg)", "1,2,3,0,0,90"),
    ],
)
def test_root_columns(read, header, values):
    found = read(f"turn,slide,{header}\n0,0,{values}\n")
    assert found.T_world_root[0] == pytest.approx(transform((1, 2, 3), rotation_from_rpy(0, 0, np.pi / 2)))
    assert found.times is None and not found.warnings


def test_a_joint_without_a_column_stays_and_is_named(read):
    found = read("turn,note\n90,fast\n", degrees=True, base=[0, 0.3])
    assert found.poses.tolist() == [[np.pi / 2, 0.3]]
    assert [warning.rpartition(": ")[2] for warning in found.warnings] == ["note", "slide"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        ("0,0\n", "no header"),
        ("time,a,b\n0,0,0\n", "unknown column 'a'"),
        ("time\n0\n", "names no joint"),
        ("turn,slide\n", "no pose"),
        ("turn,slid\n0,0\n", "in.csv:1: unknown column 'slid' .did you mean 'slide'"),
        ("turn,slide,turn\n0,0,0\n", "more than one column"),
        ("turn,slide (deg)\n0,0\n", "unit of 'slide'"),
        ("turn,slide,root_x,root_y\n0,0,0,0\n", "lack root_z"),
        ("turn,slide,qx,qy,qz,qw\n0,0,0,0,0,0\n", "in.csv:2: .*length 0"),
        ("turn,slide\n0,0\n#N/A,0\n", "in.csv:3: 'turn' needs a number, not '#N/A'"),
        ("turn,slide\n#N/A,#N/A\n0,0\n", "in.csv:2: .*#N/A"),
        ("turn (deg),slide\ndeg,m\n0,0\n", "in.csv:2: the unit of"),
        ("turn,slide\n0,\n", "in.csv:2: 'slide' needs a number"),
        ("turn,slide\n0,nan\n", "needs a number"),
        ("turn,slide\n0\n", "in.csv:2: the row has 1 cells"),
        ("turn,slide\n0,5,0,25\n", "the row has 4 cells"),
        ("turn;slide\n1.234;0\n0,5;0\n", "one decimal mark"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


def test_times_that_do_not_increase_are_named_by_line(read):
    with pytest.raises(InputError, match=r"in\.csv:5: the times must increase"):
        read(CLEAN + "\n0.5,0,0\n").check_times()


def test_saving_keeps_the_table_and_rewrites_only_what_changed(read, tmp_path):
    found = read('Title\nnote;slide (mm);turn\n"a;b";250,0;1,50\n;500;2\n')
    found.save_as(tmp_path / "out.csv", [[1.5, 0.25], [2, 0.125]])
    assert (tmp_path / "out.csv").read_text() == 'note;slide (mm);turn\n"a;b";250,0;1,50\n;125,0;2\n'


@pytest.mark.parametrize("root", ["", ",x,y,z", ",roll,pitch,yaw", ",qw,qx,qy,qz"])
def test_saving_adds_the_columns_that_a_change_needs(read, tmp_path, root):
    body = robot("=turn")
    row = "0" + {3: ",0,0,0", 4: ",-1,0,0,0", 0: ""}[root.count(",")]
    found = read(f"slide{root}\n{row}\n{row}\n", body, degrees=True)
    poses, roots = [[0, 0], [0.3, 0.1]], [np.eye(4), transform((1, 2, 3), rotation_from_rpy(0.1, 0, 0))]
    found.save_as(tmp_path / "out.csv", poses, roots)
    again = read_trajectory(tmp_path / "out.csv", body, degrees=True)
    assert again.poses == pytest.approx(np.array(poses)) and again.T_world_root == pytest.approx(
        np.array(roots)
    )
    assert ",'=turn" in (tmp_path / "out.csv").read_text()


@pytest.mark.parametrize("name", ["turn", "=1+1", "a, b"])
def test_a_written_trajectory_reads_back(tmp_path, name):
    body, random = robot(name), np.random.default_rng(3)
    poses, times = random.uniform(-1, 1, (5, 2)), np.cumsum(random.uniform(0.01, 1, 5))
    roots = np.array(
        [transform(random.normal(size=3), rotation_from_rpy(*random.normal(size=3))) for _ in times]
    )
    write_trajectory(tmp_path / "out.csv", body, poses, times, roots)
    table = read_trajectory(tmp_path / "out.csv", body)
    assert np.array_equal(table.poses, poses) and np.array_equal(table.times, times) and not table.warnings
    assert table.T_world_root == pytest.approx(roots, abs=1e-12)
    assert ",=" not in (tmp_path / "out.csv").read_text()


def test_a_joint_named_as_the_time_is_not_written(tmp_path):
    with pytest.raises(InputError, match="joint 'time'"):
        write_trajectory(tmp_path / "out.csv", robot("time"), np.zeros((2, 2)), 0.1)
    assert not list(tmp_path.iterdir())
