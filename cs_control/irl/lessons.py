"""Named lessons as they are taught and withdrawn, and the cost that follows from them."""

import contextlib
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from cs_control.errors import InputError
from cs_control.irl.demonstrations import Demonstration
from cs_control.irl.strokes import MAX_STROKES, stroke
from cs_control.settings import unknown_name
from cs_control.storage import costs
from cs_control.storage.lessons import Kept, LessonStore, load_learned
from cs_control.storage.results import remove_result, save_result
from cs_control.world.bumps import PathCost

_UNNAMED = "lesson-"


class Lessons(ABC):
    """Every change is on disk before its method returns. `learn` may run on another thread.

    The cost is always learned afresh from all demonstrations, so removing one leaves no trace of it.
    """

    def __init__(self, store: LessonStore) -> None:
        self.store = store
        self.kept: dict[str, Kept] = {}
        """By id and oldest first, all that bear on this map or arm."""
        self.demonstrations: dict[str, Demonstration] = {}
        """Those that are used. Replaced whole on every change, which is how `learn` notices one."""
        self.misfits: dict[str, str] = {}
        """Why each of the rest is not."""
        self.overruled: list[str] = []
        """The lessons that the last cost does not follow, because others ask for something else."""
        self.problems: list[str] = []
        """What could not be loaded or saved. Such files are left as they are."""
        self._seen: dict[str, tuple[str, bool] | None] = {}  # Each one's name and kind, on any map, if it loads.
        self.refresh()

    def refresh(self) -> bool:
        """Follow what is on disk, which a command may have changed. Returns whether the lessons did."""
        listed, before = {id: store for store in self._stores() for id in store.ids()}, list(self.kept)
        usable = dict(self.demonstrations)
        for id in listed.keys() - self._seen.keys():
            self._seen[id] = None
            with self._noting():
                kept = listed[id].load(id)
                self._seen[id] = kept.lesson, kept.style
                if self._bears(kept):
                    self.kept[id] = kept
                    try:
                        usable[id] = self._prepare(kept)
                    except InputError as error:
                        self.misfits[id] = str(error)
        self._seen = {id: self._seen[id] for id in listed}
        self.kept = {id: self.kept[id] for id in sorted(self.kept) if id in listed}
        if list(self.kept) == before:
            return False
        self.misfits = {id: self.misfits[id] for id in self.kept if id in self.misfits}
        self.demonstrations = {id: usable[id] for id in self.kept if id in usable}
        return True

    def add(self, points: np.ndarray, lesson: str = "", style: bool = False) -> tuple[str, Demonstration]:
        """With no name it is a lesson of its own. Returns the name that it has."""
        demonstration, lesson = self._match(points), lesson or self._new_name()
        if (lesson, not style) in self._seen.values():
            raise InputError(f"the lesson {lesson!r} is {'a place' if style else 'a style'}; choose another name")
        kept = self._keep(points, lesson, style)
        self._seen[kept.id] = lesson, style
        self.kept[kept.id], self.demonstrations = kept, self.demonstrations | {kept.id: demonstration}
        return lesson, demonstration

    def undo(self) -> None:
        if not (own := self._taught_here()):
            raise InputError("there is no demonstration to undo")
        self._remove(own[-1:])

    def clear(self) -> None:
        self._remove(self._taught_here())

    def remove(self, lesson: str) -> int:
        """Returns how many demonstrations it had."""
        self._remove(chosen := named(self.kept.values(), lesson))
        return len(chosen)

    @property
    def elsewhere(self) -> int:
        """How many demonstrations are kept for other sites."""
        return sum(map(bool, self._seen.values())) - len(self.kept)

    def listing(self) -> list[str]:
        return listing(self.kept.values(), self.misfits, self.overruled)

    @abstractmethod
    def learn(self) -> Any:
        """The cost for the present demonstrations. It is of no use if they changed meanwhile."""

    @abstractmethod
    def _match(self, points: np.ndarray) -> Demonstration: ...

    def _stores(self) -> list[LessonStore]:
        return [self.store]

    def _bears(self, _kept: Kept) -> bool:
        return True

    def _prepare(self, kept: Kept) -> Demonstration:
        return self._match(kept.points)

    def _keep(self, points: np.ndarray, lesson: str, style: bool) -> Kept:
        return self.store.add(points, lesson, style)

    def _taught_here(self) -> list[Kept]:
        return list(self.kept.values())

    def _remove(self, chosen: list[Kept]) -> None:
        try:
            for kept in chosen:
                kept.store.remove(kept.id)
        finally:
            self.refresh()

    def _new_name(self) -> str:
        numbers = (name.removeprefix(_UNNAMED) for name, _ in filter(None, self._seen.values()))
        return f"{_UNNAMED}{1 + max((int(number) for number in numbers if number.isdecimal()), default=0)}"

    @contextlib.contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += [str(error)] * (str(error) not in self.problems)

    def _save(self, save: Callable[[], None]) -> None:
        try:
            save()
        except OSError as error:
            self.problems.append(f"cannot save the cost in {self.store.folder}: {error.strerror}")


def named(demonstrations: Iterable[Kept], lesson: str) -> list[Kept]:
    lessons = by_lesson(demonstrations)
    if (lesson := lesson.strip()) not in lessons:
        raise unknown_name("lesson", lesson, lessons) if lessons else InputError("there are no lessons")
    return lessons[lesson]


def by_lesson(demonstrations: Iterable[Kept]) -> dict[str, list[Kept]]:
    lessons = defaultdict(list)
    for kept in demonstrations:
        lessons[kept.lesson].append(kept)
    return dict(lessons)


def listing(demonstrations: Iterable[Kept], misfits: Mapping[str, str], overruled: Container[str] = ()) -> list[str]:
    lines = []
    for lesson, own in by_lesson(demonstrations).items():
        day = time.strftime(", %Y-%m-%d", time.localtime(int(own[-1].id) / 1e9)) if own[-1].id.isdecimal() else ""
        reasons = [misfits[kept.id] for kept in own if kept.id in misfits]
        unfit = f"; {len(reasons)} left out, as no longer fitting: {reasons[0]}" if reasons else ""
        conflict = "; not followed, as another lesson conflicts with it" * (lesson in overruled)
        count = f"{len(own)} demonstration{'s' * (len(own) > 1)}"
        lines.append(f"{lesson}: {'a style' if own[0].style else 'a place'}, {count}{day}{unfit}{conflict}")
    return lines


class HandLessons(Lessons):
    """One arm's. They are learned together with the paths of the `base` cost."""

    def __init__(self, store: LessonStore, base: PathCost | None = None) -> None:
        self._base = base
        super().__init__(store)

    def learn(self) -> PathCost | None:
        taught, folder = self.demonstrations, self.store.cost_folder
        if not taught:
            self._save(lambda: remove_result(folder))
            return self._base
        strokes = [*(self._base.paths if self._base else ()), *(one.paths[0] for one in taught.values())]
        saved = load_learned(folder, costs.PATH_KIND, demonstrations=list(taught))
        cost = costs.path_cost_from_result(saved) if saved else None
        if not (cost and np.array_equal(cost.paths, strokes)):
            from cs_control.irl.path_costs import learn_path_cost

            cost = learn_path_cost(strokes)[0]
            self._save(lambda: save_result(folder, costs.path_cost_to_result(cost, demonstrations=list(taught))))
        return cost

    def _match(self, points: np.ndarray) -> Demonstration:
        return Demonstration(points, [stroke(points)], 0)

    def _keep(self, points: np.ndarray, lesson: str, style: bool) -> Kept:
        if len(self.demonstrations) >= MAX_STROKES:
            raise InputError(f"an arm can keep at most {MAX_STROKES} demonstrations")
        return super()._keep(points, lesson, style)
