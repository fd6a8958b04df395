"""Which of a bag's topics or frames to read tracks from."""

import re
from typing import NamedTuple

from cs_control.errors import InputError
from cs_control.storage import messages
from cs_control.storage.bag_frames import BagFrames, namespace
from cs_control.storage.bags import Bag

ODOMETRY, POSES = "Odometry", ("PoseStamped", "PoseWithCovarianceStamped")
_BASES = ("base_link", "base_footprint")
_WISHES = re.compile(r"plan|goal|initial|route|target|desired|setpoint|reference|lookahead|optimal|waypoint")


class Source(NamedTuple):
    topic: str
    frame: str = ""  # With a `tf` topic, the frame that is followed.

    def __str__(self) -> str:
        return f"{self.frame} on {self.topic}" if self.frame else self.topic


class Sources:
    def __init__(self, bag: Bag, target: str) -> None:
        self._bag, self._target = bag, target
        self._spaces = {space: BagFrames(bag, space) for space in map(namespace, bag.topics("TFMessage"))}
        self._topics = bag.topics(ODOMETRY, *POSES, "Path", "MarkerArray")

    def frames(self, topic: str) -> BagFrames:
        """Those of the nearest namespace that has any."""
        space = max((space for space in self._spaces if topic.startswith(f"{space}/")), key=len, default=None)
        if space is None and len(self._spaces) == 1:
            (space,) = self._spaces
        return BagFrames(self._bag, "") if space is None else self._spaces[space]

    def named(self, name: str) -> Source:
        """A topic, with or without its namespace, or a frame."""
        whole = f"/{name.lstrip('/')}"
        if whole in self._topics:
            return Source(whole)
        if whole in self._bag.types and self._bag.types[whole] != "TFMessage":
            raise self._refusal(f"has {self._bag.types[whole]} on {whole}, which gives no track on the ground")
        found = [Source(topic) for topic in self._topics if f"/{topic}".endswith(whole)]
        found = found or [base for base in self._bases() if base.topic == whole]
        found = found or [
            Source(topic, whole[1:]) for topic, frames in self._moving() if whole[1:] in frames.whole.names
        ]
        if not found:
            raise self._refusal(f"has no messages on {name!r}, and no such frame")
        return self._only(found)

    def expected(self, *, others: bool) -> Source:
        """The robot's own way, or else paths that were not planned. The people on `tracks` come first or last."""
        people = [Source(topic) for topic in self._bag.topics("MarkerArray") if topic.split("/")[-1] == "tracks"]
        if others and people:
            return self._only(people)
        # Localisation corrects the base frame on tf, which an odometry topic beside a filter need not match.
        bases = [base for base in self._bases() if len(self.frames(base.topic).moments(self._target, base.frame))]
        if bases:
            return self._only(bases)
        odometry, poses, paths = (
            [Source(topic) for topic in self._bag.topics(*types) if not _WISHES.search(topic.lower())]
            for types in ([ODOMETRY], POSES, ["Path"])
        )
        for kind in (odometry, poses):
            if reaching := [source for source in kind if self._reaches(source.topic)]:
                return self._only(reaching)
        taught = [source for source in paths if source.topic.split("/")[-1] == "demonstration"]
        # Reading one of the first three fails, and names the frames that would do.
        if found := taught or (odometry + poses + self._bases())[:1] or paths or people:
            return self._only(found)
        raise self._refusal("does not show where a robot drove")

    def _moving(self) -> list[tuple[str, BagFrames]]:
        return [(f"{space}/tf", frames) for space, frames in self._spaces.items() if f"{space}/tf" in self._bag.types]

    def _bases(self) -> list[Source]:
        """One for each robot: the base of an arm or a camera hangs from another."""
        found = []
        for topic, frames in self._moving():
            names = {name for name in frames.whole.names if name.endswith(_BASES)}
            found += [
                Source(topic, name) for name in sorted(names) if names.isdisjoint(frames.whole.ancestors(name)[1:])
            ]
        return found

    def _reaches(self, topic: str) -> bool:
        frame = messages.pose(next(self._bag.messages([topic]))[2], has_child=False)[1]
        return frame == self._target or self._target in self.frames(topic).whole.joined_to(frame)

    def _only(self, found: list[Source]) -> Source:
        if len(found) > 1:
            raise self._refusal(f"could be read for {' or '.join(map(str, found))}")
        return found[0]

    def _refusal(self, cause: str) -> InputError:
        bases = self._bases()
        frames = [base.frame if [b.frame for b in bases].count(base.frame) == 1 else base.topic for base in bases]
        if names := self._topics + frames:
            return InputError(f"the bag {self._bag.path} {cause}; give --topic one of: {', '.join(names)}")
        held = ", ".join(sorted(set(self._bag.types.values())))
        return InputError(f"the bag {self._bag.path} {cause}; it has no odometry, poses or paths, only {held}")
