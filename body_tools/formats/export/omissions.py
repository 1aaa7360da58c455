"""The list of what a written file does not hold."""

from __future__ import annotations


class Omissions:
    """Collects remarks in order of first use, each with the links, joints or keys that it concerns."""

    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def add(self, remark: str, *subjects: str) -> None:
        self._subjects.setdefault(remark, {}).update(dict.fromkeys(subjects))

    def add_if_any(self, remark: str, subjects: list[str]) -> None:
        if subjects:
            self.add(remark, *subjects)

    def lines(self) -> tuple[str, ...]:
        return tuple(
            f"{remark}: {', '.join(map(_shown, subjects))}" if subjects else remark
            for remark, subjects in self._subjects.items()
        )


def _shown(name: str) -> str:
    return name if name and name.isprintable() and "," not in name and name == name.strip() else repr(name)
