"""Noticing topics that are not connected as they should be. DDS itself says nothing of them."""

import time
from collections.abc import Callable

from rclpy.node import Node

from cs_control.ros.topics import Topic

_PATIENCE = 4.0  # s that discovery may take


def type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Wiring:
    def __init__(self, node: Node) -> None:
        self._node, self._started = node, time.monotonic()
        self._inputs: dict[str, tuple[Topic, Callable[[Topic], None]]] = {}
        self._outputs: list[tuple[Topic, str]] = []
        self.needed: set[str] = set()
        """The inputs that should have a publisher."""

    def add_input(self, topic: Topic, subscribe_as: Callable[[Topic], None]) -> None:
        self._inputs[topic.name] = topic, subscribe_as

    def add_output(self, topic: Topic, advice: str = "") -> None:
        """One that should have a subscriber, with what to do about one of another type."""
        self._outputs.append((topic, advice))

    def problems(self) -> list[str]:
        """An input that takes two types is also switched to the one that is published."""
        node, found, waited = self._node, [], time.monotonic() - self._started > _PATIENCE
        for topic, subscribe_as in list(self._inputs.values()):
            name, wanted = node.resolve_topic_name(topic.name), type_name(topic.type)
            types = {end.topic_type for end in node.get_publishers_info_by_topic(name, no_mangle=False)}
            if topic.other_type and types == {type_name(topic.other_type)}:
                subscribe_as(topic._replace(type=topic.other_type, other_type=topic.type))
            elif types - {wanted}:
                found.append(f"{name} is published as {min(types - {wanted})}, and must be {wanted}")
            elif not types and topic.name in self.needed and waited:
                found.append(f"{name} has no publisher")
        for topic, advice in self._outputs:
            name, sent = node.resolve_topic_name(topic.name), type_name(topic.type)
            types = {end.topic_type for end in node.get_subscriptions_info_by_topic(name)}
            if types - {sent}:
                found.append(f"{name} is read as {min(types - {sent})}, but sent as {sent}{advice}")
            elif not types and waited:
                found.append(f"{name} has no subscriber")
        return found
