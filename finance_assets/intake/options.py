"""What a person can say about a file that the file does not say itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from finance_assets.errors import Refused
from finance_assets.intake.cells import Cell
from finance_assets.intake.layouts import MEANINGS, Layout, shipped, signature_of
from finance_assets.messages import Remedy

# As a layout's name: read the file by its headings alone.
NO_LAYOUT = "none"
NAME_THE_ENCODING = Remedy(
    "name its --encoding", desk="name its encoding under “Where the file does not say”"
)


@dataclass
class Seen:
    """How a table was understood, whether or not it was then refused: for asking about it, and keeping the answers."""

    kind: str
    headings: list[str]
    # With the person's answers in it.
    layout: Layout
    # The column that each heading was taken for; empty for one that was not read.
    read_as: list[str]
    # The columns that this kind of file can have.
    choices: list[str]
    # Those whose cells may be about a person.
    personal: Sequence[str]
    first_rows: list[Sequence[Cell]] = field(default_factory=list)
    # The headings that need a decision, and the words that do, each with the meanings that it can have.
    open_headings: list[str] = field(default_factory=list)
    open_words: dict[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    decimal: str | None = None  # "point" or "comma"
    date_order: str | None = None  # "dmy" or "mdy"
    sheet: str | None = None
    answers: Layout = field(default_factory=Layout)
    # The name of a layout to use, whatever the file's headings.
    layout: str | None = None
    # The latest first.
    saved: Sequence[Layout] = ()
    # Whose statement it is, as ENTITY/ACCOUNT.
    account: str = ""
    # Whether that account is a liability, as a card's is.
    is_liability: bool = False
    # Each table that is read with these options is added.
    seen: list[Seen] = field(default_factory=list, compare=False)

    def __post_init__(self) -> None:
        if self.decimal not in (None, "point", "comma"):
            raise Refused(
                "{given} is no decimal mark.",
                given=repr(self.decimal),
                remedy=Remedy("--decimal is point or comma."),
            )
        if self.date_order not in (None, "dmy", "mdy"):
            raise Refused(
                "{given} is no order of dates.",
                given=repr(self.date_order),
                remedy=Remedy("--date-order is dmy or mdy."),
            )
        if unknown := set(self.answers.words.values()) - set(MEANINGS):
            raise Refused(
                "A word means one of {meanings}, not {given}.", meanings=MEANINGS, given=repr(min(unknown))
            )
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise Refused(
                "The encoding {encoding} is unknown.",
                encoding=self.encoding,
                remedy=Remedy("Give --encoding a name such as cp850.", desk="Use a name such as cp850."),
            ) from None

    def layout_for(self, kind: str, headings: Sequence[str]) -> Layout:
        """The one that was named, or else the one that these headings tell, with the person's answers."""
        saved = sorted(self.saved, key=lambda layout: layout.account != self.account)
        known = [layout for layout in (*saved, *shipped()) if layout.kind == kind]
        if not self.layout:
            signature = signature_of(headings)
            found = next((layout for layout in known if layout.tells(signature)), Layout())
        elif self.layout.lower() == NO_LAYOUT:
            found = Layout()
        elif named := [layout for layout in known if layout.name.lower() == self.layout.lower()]:
            found = named[0]
        else:
            raise Refused(
                "There is no layout {layout} for this kind of file.",
                layout=self.layout,
                remedy=Remedy("`finance layout list` shows them."),
            )
        return found.amended(self.answers)
