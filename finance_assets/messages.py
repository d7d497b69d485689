"""What the product tells people, as a sentence and its values, so that each reader gets it in their own words."""

from datetime import date
from decimal import Decimal
from string import Formatter
from typing import Any, NamedTuple


class Remedy(NamedTuple):
    """What to do next, in the terms of each way in. It may name the values of its message."""

    command: str
    # Empty where the desk has nothing to add to the cause.
    desk: str = ""
    # Empty where the command's words also serve in Dagster.
    dagster: str = ""


class Message:
    """A sentence with named places, such as `There is no voucher {number}.`

    The text is a literal, because it is the key of its translation. A value may be another message.
    """

    def __init__(self, text: str, /, *, remedy: Remedy | None = None, **values: object) -> None:
        self.text, self.remedy, self.values = text, remedy, values

    def __str__(self) -> str:
        return COMMAND.say(self)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class Wording(Formatter):
    """Words messages for the command. Dagster and the desk change the remedy, the language and the figures."""

    def translate(self, text: str) -> str:
        return text

    def remedy_in(self, remedy: Remedy) -> str:
        return remedy.command

    def say(self, message: Message) -> str:
        cause = self._filled(message.text, message.values)
        remedy = self.remedy_in(message.remedy) if message.remedy else ""
        if not remedy:
            return cause
        return cause + _separator_after(cause) + self._filled(remedy, message.values)

    def _filled(self, text: str, values: dict[str, object]) -> str:
        """With no values there are no places, so braces in another program's words are left alone."""
        translated = self.translate(text) if text else ""
        return self.vformat(translated, (), values) if values else translated

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, Message):
            return self.say(value)
        if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
            separator = "\n" if format_spec == "lines" else ", "
            return separator.join(self.format_field(each, "") for each in value)
        if isinstance(value, Decimal) and not format_spec:
            return f"{value:,f}"
        return format(value, format_spec)


def _separator_after(cause: str) -> str:
    if not cause or cause.endswith("\n"):
        return ""
    return " " if cause.endswith(".") else "; "


class _DagsterWording(Wording):
    def remedy_in(self, remedy: Remedy) -> str:
        return remedy.dagster or remedy.command


COMMAND, DAGSTER = Wording(), _DagsterWording()


def translatable(text: str) -> str:
    """Marks a fixed text, such as a title, that the desk translates when it shows it."""
    return text


def verbatim(text: str) -> Message:
    """Words that are not ours to translate, such as a server's."""
    return Message("{words}", words=text)


def to_json(value: object) -> object:
    """A message, or one of its values, in the form that Postgres's `message` gives too."""
    if isinstance(value, Message):
        values = {name: to_json(each) for name, each in value.values.items()}
        return {"text": value.text, "values": values, "remedy": value.remedy and list(value.remedy)}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return list(map(to_json, value))
    if isinstance(value, Decimal):
        return {"decimal": f"{value:f}"}
    if type(value) is date:
        return {"date": value.isoformat()}
    return value if value is None or isinstance(value, int) else str(value)


def from_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(from_json, value))
    if not isinstance(value, dict):
        return value
    if "decimal" in value:
        return Decimal(value["decimal"])
    if "date" in value:
        return date.fromisoformat(value["date"])
    values = {name: from_json(each) for name, each in value["values"].items()}
    return Message(value["text"], remedy=Remedy(*value["remedy"]) if value.get("remedy") else None, **values)
