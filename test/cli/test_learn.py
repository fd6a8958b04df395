import keeping_right
import numpy as np
from PIL import Image
from support import NORTH, SHELVED, SHELVES, room, route_between, saved, takes

from cs_control.storage.costs import load_wheeled_cost
from cs_control.storage.maps import read_layer, read_map
from cs_control.storage.tables import write_table
from cs_control.storage.tracks import read_tracks
from cs_control.world.polyline import resample
from cs_control.world.pose import Pose


def write_ways(path, ways):
    rows = [(0.2 * t, k, *point) for k, way in enumerate(ways) for t, point in enumerate(resample(np.array(way), 0.2))]
    write_table(path, ["t", "id", "x", "y"], rows)
    return path


def write_layer(path, gravel, negate=False):
    """Green ground of 12 x 8 m, with a grey box."""
    picture, (x0, y0, x1, y1) = np.full((80, 120, 3), (40, 160, 60), np.uint8), np.multiply(gravel, 10)
    picture[y0:y1, x0:x1] = 128
    Image.fromarray(255 - picture[::-1] if negate else picture[::-1]).save(path.with_suffix(".png"))
    path.write_text(f"image: {path.stem}.png\nresolution: 0.1\norigin: [0, 0, 0]\nnegate: {int(negate)}\n")
    return path


def test_a_style_is_driven_both_ways_on_another_map_and_exported_for_it(cs_control, tmp_path):
    ways = [(1.5, 1.5), (2, 0.6), (11.4, 0.6), (11.4, 5)], [(9, 6), (8.5, 7.4), (0.6, 7.4), (0.6, 1)]
    demos, corridor = write_ways(tmp_path / "demos.csv", ways), room(15, 3)
    assert cs_control("learn", "deep", demos, "--map", saved(SHELVED, tmp_path), "--style", "--out", "right")[0] == 0
    assert "Nav2 will not keep to one side" in cs_control.printed

    given = f"map:={saved(corridor, tmp_path)}", "cost:=right"
    for robot, start, goal in (("planar", [1, 1.5, 0], [14, 1.5]), ("car", [14, 1.5, 3.14], [1, 1.5])):
        assert cs_control("run", robot, *given, f"start:={start}", f"goal:={goal}", "--out", "run") == (0, "")
        assert keeping_right.share(corridor, read_tracks(tmp_path / "run/trajectory.csv")[0].points) > 0.6
    status, errors = cs_control("run", "planar", *given, "goal:=[9,1]", "known_map:=false", "--out", "run")
    assert (status, "needs the map" in errors) == (2, True)

    assert cs_control("mask", "right", "--map", "room.yaml", "--out", "mask") == (0, "")
    mask = read_map(tmp_path / "mask/keepout_mask.yaml").cells
    assert mask.shape == corridor.cells.shape and 0 <= mask.min() < mask.max() <= 98
    assert cs_control("learn", "linear", demos, "--out", "right")[0] == 0
    assert not (tmp_path / "right/keepout_mask.yaml").exists()


def test_terrain_that_was_avoided_is_avoided_wherever_it_lies(cs_control, tmp_path):
    ground, layer = room(12, 8), write_layer(tmp_path / "first.yaml", (4, 2, 8, 5))
    ways = [(1, 3.6), (4, 5.3), (8, 5.3), (11, 3.6)], [(11, 3), (8, 1.7), (4, 1.7), (1, 3)]
    demos = write_ways(tmp_path / "demos.csv", ways)
    given = "--map", saved(ground, tmp_path), "--style", "--layer", layer
    assert cs_control("learn", "composed", demos, *given, "--out", "style")[0] == 0

    other = write_layer(tmp_path / "second.yaml", (5, 1, 7, 7), negate=True)
    assert read_layer(other).classes().tolist() == read_layer(layer).classes().tolist() == [0x28A03C, 0x808080]
    route = route_between(ground, load_wheeled_cost(tmp_path / "style", [other])[0], (5.4, 0.7), (5.4, 7.3))
    assert not (np.abs(route - (6, 4)) < (0.9, 2)).all(axis=1).any()
    status, errors = cs_control("run", "planar", "cost:=style", "--out", "run")
    assert (status, "learned with 1 --layer, and is given 0" in errors) == (2, True)


def test_places_follow_their_site_to_another_frame_and_are_refused_elsewhere(cs_control, tmp_path):
    furniture, demos = [*SHELVES, (0, 6.5, 1.5, 8)], write_ways(tmp_path / "demos.csv", [NORTH])
    assert (
        cs_control("learn", "linear", demos, "--map", saved(room(12, 8, furniture), tmp_path), "--out", "cost")[0] == 0
    )
    for origin in (Pose(), Pose(3, 1, 0.4)):
        assert takes(room(12, 8, furniture, origin), load_wheeled_cost(tmp_path / "cost")[0], origin.to_parent(NORTH))
    assert room(origin=Pose(0, 0, 0.1)).fingerprint != room(origin=Pose(0, 0, -0.1)).fingerprint
    for command in (["run", "planar", "cost:=cost"], ["mask", "cost", "--map", saved(room(14, 3), tmp_path)]):
        status, errors = cs_control(*command, "--out", "new")
        assert (status, "does not match" in errors) == (2, True)


def test_a_real_bag_is_learned_from(cs_control, data):
    status, errors = cs_control("learn", "linear", data / "bags/nav2_turtlebot.mcap", "--out", "cost")
    assert (status, "1 trip from" in errors) == (0, True)
    assert "from 1 demonstration (0 skipped" in cs_control.printed and "on the last part" in cs_control.printed


def test_lessons_are_added_listed_and_removed(cs_control, tmp_path):
    demos, state = write_ways(tmp_path / "demos.csv", [NORTH, NORTH + 0.1]), ("--state-dir", tmp_path / "state")
    for name in ("../north <b>", "other"):
        assert cs_control("lessons", "add", name, demos, "--map", saved(SHELVED, tmp_path), *state)[0] == 0
    assert cs_control("lessons", "remove", "other", *state) == (0, "")
    assert cs_control("lessons", "list", *state) == (0, "")
    assert "../north <b>: a place, 2 demonstrations" in cs_control.printed and "other" not in cs_control.printed
    assert cs_control("lessons", "list", "--map", saved(room(14, 3), tmp_path), *state)[1].startswith("2 demon")
    assert "no lessons for this map" in cs_control.printed
