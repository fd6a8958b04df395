import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import room

from cs_control.errors import InputError
from cs_control.storage.costs import load_cost, load_path_cost, load_wheeled_cost, save_cost
from cs_control.storage.lessons import LessonStore
from cs_control.storage.maps import read_map
from cs_control.storage.results import DESCRIPTION, check_output
from cs_control.world.cost_map import CostMap
from cs_control.world.distance import DistanceField
from cs_control.world.pose import Pose
from cs_control.world.style import FEATURES

FORMAT_1 = Path(__file__).parent / "format_1"


def cost(scale):
    return CostMap(scale * np.arange(1, 13, dtype=np.float32).reshape(1, 3, 4), 0.2, Pose(5e6, -2, 0.5))


def test_a_cost_comes_back_whole_with_its_picture(tmp_path):
    save_cost(tmp_path, cost(0.25))
    loaded, picture = load_cost(tmp_path), read_map(tmp_path / "cost_map.yaml")
    np.testing.assert_array_equal(loaded.values, cost(0.25).values)
    np.testing.assert_array_equal(picture.cells, loaded.levels())
    assert (loaded.resolution, loaded.origin) == (picture.resolution, picture.origin) == (0.2, (5e6, -2, 0.5))


def test_format_1_still_opens():
    store = LessonStore(FORMAT_1)
    (id,) = store.ids()
    assert store.load(id).points.tolist() == [[1, 2], [3, 4.5]]
    np.testing.assert_array_equal(load_cost(store.cost_folder).values, cost(0.25).values)


def test_a_named_lesson_its_map_and_a_map_style_of_format_1_open():
    (store,) = LessonStore.within(FORMAT_1)
    kept, occupancy, (style, _) = store.load(*store.ids()), store.load_map(), load_wheeled_cost(FORMAT_1 / "map_style")
    assert (kept.lesson, kept.style, kept.points.tolist()) == ("keep right", True, [[1, 2], [3, 4.5]])
    assert occupancy.equals(room(1, 0.5, origin=Pose(3, 4, 0.5)))
    east, west = style.on(DistanceField(room(6, 6))).values[[0, 4], 2, 15]  # 0.4 m from the south wall
    assert (east, west) == pytest.approx((0.481, 0.732), abs=0.002)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_of_saving_loses_nothing(tmp_path):
    outcomes = set()
    for fatal_call in itertools.count():
        store = LessonStore(tmp_path / str(fatal_call))
        store.add(np.zeros((2, 2)), "first")
        save_cost(store.cost_folder, cost(1))
        if (child := os.fork()) == 0:
            calls = itertools.count()
            for name in ("fsync", "replace", "unlink", "mkdir"):
                real = getattr(os, name)
                setattr(
                    os, name, lambda *a, f=real, c=calls, n=fatal_call, **k: os._exit(9) if next(c) == n else f(*a, **k)
                )
            store.add(np.ones((3, 2)), "second")
            save_cost(store.cost_folder, cost(2))
            os._exit(0)
        finished = os.waitpid(child, 0)[1] == 0
        kept = [len(store.load(id).points) for id in store.ids()]
        outcomes.add((*kept, float(load_cost(store.folder / "cost").values.min())))
        if finished:
            break
    assert outcomes == {(2, 1.0), (2, 3, 1.0), (2, 3, 2.0)}


def test_damage_and_newer_formats_are_named(tmp_path):
    with pytest.raises(InputError, match="not a folder with a saved cost map"):
        load_cost(tmp_path)
    save_cost(tmp_path, cost(1))
    (arrays,) = tmp_path.glob("*.safetensors")
    arrays.write_bytes(arrays.read_bytes()[:-9])
    with pytest.raises(InputError, match="checksum"):
        load_cost(tmp_path)
    (tmp_path / DESCRIPTION).write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer cs_control"):
        load_cost(tmp_path)


def test_a_folder_of_something_else_is_refused(tmp_path):
    (tmp_path / DESCRIPTION).write_text('{"thesis": 1}')
    with pytest.raises(InputError, match="already holds something else"):
        check_output(tmp_path, DESCRIPTION, "cost map")


def test_a_hand_cost_and_a_style_of_format_1_open():
    folder = Path(__file__).parent / "format_1"
    cost, (_, style) = load_path_cost(folder / "hand_cost"), load_wheeled_cost(folder / "style")
    assert cost.bumps.at(cost.paths[0, [20, 25]]) == pytest.approx([-0.002, -0.002 * np.exp(-0.5)])
    assert (
        dict(zip(FEATURES, style.weights, strict=True)).items()
        >= {"accel": 1, "progress": 5, "behind_a_car": 10}.items()
    )
