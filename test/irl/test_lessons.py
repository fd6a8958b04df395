import keeping_right
import numpy as np
import pytest
from support import NORTH, SHELVED, SHELVES, room, route_between, takes

from cs_control.errors import InputError
from cs_control.irl import grid_learner
from cs_control.irl.map_lessons import MapLessons
from cs_control.world.cost_map import CostMap
from cs_control.world.pose import Pose

ANTICLOCKWISE = np.array([(1.5, 1.5), (2, 0.6), (11.4, 0.6), (11.4, 5.4), (10.4, 5.4)])
ELSEWHERE = room(14, 3)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([], "at least 0.6 m"),
        ([(1, 1), (1.1, 1)], "at least 0.6 m"),
        ([(1, 1), (np.nan, 3)], "NaN"),
        ([(5, 4), (7, 4)], "on obstacles"),
        ([(1e300, 4), (70, 4)], "off the map"),
    ],
)
def test_a_useless_demonstration_is_refused_and_not_kept(tmp_path, points, message):
    with pytest.raises(InputError, match=message):
        MapLessons(SHELVED, tmp_path).add(np.array(points, float))
    assert not list(tmp_path.iterdir())


def test_a_removed_lesson_leaves_no_trace_and_clear_leaves_the_base(tmp_path):
    lessons = MapLessons(SHELVED, tmp_path, base=CostMap(np.full((1, 2, 2), 2.0), 10.0))
    assert lessons.add(NORTH[::-1] + 0.5)[0] == "lesson-1"
    lessons.add(NORTH, "north")
    assert lessons.add(NORTH + 0.2)[0] == "lesson-2"
    with pytest.raises(InputError, match="did you mean 'north'"):
        lessons.remove("nort")
    lessons.remove("lesson-1")
    lessons.undo()
    alone = MapLessons(SHELVED, tmp_path / "alone", base=CostMap(np.full((1, 2, 2), 2.0), 10.0))
    alone.add(NORTH)
    np.testing.assert_array_equal(lessons.learn().values, alone.learn().values)
    assert lessons.listing()[0].startswith("north: a place, 1 demonstration, 20")
    lessons.clear()
    assert (MapLessons(SHELVED, tmp_path).kept, np.unique(lessons.learn().values).tolist()) == ({}, [2])


def test_a_restart_serves_what_was_saved_and_skips_a_damaged_demonstration(tmp_path, monkeypatch):
    lessons = MapLessons(SHELVED, tmp_path)
    lessons.add(NORTH)
    lessons.add(ANTICLOCKWISE, style=True)
    learned = lessons.learn().values
    lessons.add(NORTH + 0.3)
    (damaged,) = (lessons.store.folder / "demonstrations" / lessons.store.ids()[2]).glob("*.safetensors")
    damaged.write_bytes(b"junk")
    monkeypatch.delattr(grid_learner, "GridLearner")

    restarted = MapLessons(SHELVED, tmp_path)

    np.testing.assert_array_equal(restarted.learn().values, learned)
    assert "checksum" in restarted.problems[0]
    assert damaged.exists()


def test_places_are_learned_again_on_a_remade_map_and_misfits_are_reported(tmp_path):
    furniture = [*SHELVES, (0, 6.5, 1.5, 8), (11, 3.5, 12, 4.5)]
    first = MapLessons(room(12, 8, furniture), tmp_path)
    first.add(NORTH, "north")
    first.add(np.array([(1.0, 0.8), (5, 0.8), (1e9, 0), (11, 0.8)]), "south")
    moved = Pose(40, -7, 2.0)
    pallet, partition = (6, 6, 6.4, 6.4), (6, 0, 6.2, 2.1)
    remade = room(12, 8, [*furniture, pallet, partition], moved, resolution=0.04)

    lessons = MapLessons(remade, tmp_path)

    assert takes(remade, lessons.learn(), moved.to_parent(NORTH), within=0.9)
    north, south = lessons.listing()
    assert "left out" not in north and "1 left out, as no longer fitting: the way is now blocked near (3" in south
    assert len(MapLessons(room(12, 8, furniture), tmp_path).demonstrations) == 2
    assert not MapLessons(ELSEWHERE, tmp_path).kept
    assert (lessons.remove("south"), first.refresh(), len(first.kept)) == (1, True, 1)


def test_a_wall_right_across_a_lesson_makes_it_a_misfit_and_a_damaged_map_is_mended(tmp_path):
    first = MapLessons(SHELVED, tmp_path)
    first.add(NORTH)
    next((first.store.folder / "map").glob("*.safetensors")).write_bytes(b"junk")
    first.add(NORTH[:2])
    lessons = MapLessons(room(12, 8, [*SHELVES, (6, 0, 6.1, 8)]), tmp_path)
    assert (len(lessons.misfits), len(lessons.demonstrations), lessons.problems) == (1, 1, [])


def test_a_lesson_that_another_overrules_is_named(tmp_path):
    lessons = MapLessons(SHELVED, tmp_path)
    for name, way in (("north", NORTH), ("north", NORTH), ("straight", NORTH[[0, -1]])):
        lessons.add(way, name)
    followed = takes(SHELVED, lessons.learn(), NORTH)
    assert lessons.overruled == ["straight" if followed else "north"]
    assert "not followed" in lessons.listing()[int(followed)]


def test_a_folder_that_cannot_be_written_still_gives_its_cost(tmp_path):
    (tmp_path / "file").touch()
    lessons = MapLessons(SHELVED, tmp_path / "file")
    assert (lessons.learn().values == 1).all() and "Not a directory" in lessons.problems[0]


def test_a_style_holds_on_another_site_and_gives_way_to_a_place(tmp_path):
    taught = MapLessons(SHELVED, tmp_path)
    taught.add(ANTICLOCKWISE, "keep right", style=True)
    lessons = MapLessons(ELSEWHERE, tmp_path)
    for ends in ([(1, 1.5), (13, 1.5)], [(13, 1.5), (1, 1.5)]):
        assert keeping_right.share(ELSEWHERE, route_between(ELSEWHERE, lessons.learn(), *ends)) > 0.7

    on_the_left = np.array([(1, 1.5), (2, 2.3), (12, 2.3), (13, 1.5)])
    with pytest.raises(InputError, match="is a style"):
        lessons.add(on_the_left, "keep right")
    lessons.add(on_the_left)
    assert takes(ELSEWHERE, lessons.learn(), on_the_left)
    lessons.undo()
    lessons.add(on_the_right := on_the_left * (1, -1) + (0, 3))
    assert takes(ELSEWHERE, lessons.learn(), on_the_right[::-1])
    lessons.clear()
    assert [kept.lesson for kept in lessons.kept.values()] == ["keep right"]
