"""The history that a report's statements are made from, and how far it can be relied on."""

from dataclasses import dataclass, replace

from finance_assets.core.books import Books
from finance_assets.core.entities import Month
from finance_assets.core.schemes import Scheme, scheme_named
from finance_assets.errors import Refused
from finance_assets.group import consolidation, intercompany
from finance_assets.group import seals as group_seals
from finance_assets.group.pairs import Pair
from finance_assets.messages import Message, Remedy
from finance_assets.reports.report import Request, Standing
from finance_assets.reports.scope import Scope, scope_of, unknown_centre
from finance_assets.statements import reading
from finance_assets.statements.history import History
from finance_assets.statements.translation import translated

IFRS = "ifrs"
WEAKEST_FIRST = ["stale", "behind", "preliminary", "sealed"]


@dataclass(frozen=True)
class Read:
    books: Books
    request: Request
    history: History
    standing: Standing
    notes: list[Message]
    warnings: list[Message]
    # By entity: what was proved.
    scopes: dict[str, Scope]
    # Of a group: what its members say of each other.
    pairs: list[Pair]


def read_history(books: Books, request: Request, *, flows: bool = False, restated: bool = True) -> Read:
    """Each entity's months are brought up to date as for any other report."""
    request = replace(request, scheme=request.scheme.lower() or IFRS, after_closing=False)
    scheme, scopes = _with_statements(request.scheme), {}
    wanted = reading.Wanted(flows=flows, cost_centers=request.needs_centres, restated=restated)

    def prove(books: Books, month: Month) -> reading.States:
        asked = Request(month.entity, month.period, is_hurried=request.is_hurried)
        scope = scopes[month.entity.entity_id] = scope_of(books, asked, also=reading.all_sections(month))
        return scope.states

    pairs: list[Pair] = []
    if request.group:
        history, pairs, _ = consolidation.with_pairs(
            books, request.group, request.last, scheme, wanted, prove
        )
    else:
        history = reading.read(books, Month(request.entity, request.last), scheme, wanted, prove)
    notes, own = [], history.owner.currency
    if request.presentation not in ("", own):
        history = translated(books, history, request.presentation)
        notes.append(
            Message(
                "Translated from {currency} at the official rates as they are now, which no seal covers.",
                currency=own,
            )
        )
    warnings = [warning for scope in scopes.values() for warning in scope.warnings]
    warnings += unknown_centre(request, {each.cost_center for each in history.movements})
    warnings += intercompany.warnings_on(request.group, pairs) if request.group else []
    return Read(books, request, history, _standing(books, request, scopes), notes, warnings, scopes, pairs)


def _with_statements(name: str) -> Scheme:
    if name != IFRS:
        raise Refused(
            "The statements come in the scheme ifrs, not in {name}.",
            name=name,
            remedy=Remedy("Use --scheme ifrs."),
        )
    return scheme_named(name)


def _standing(books: Books, request: Request, scopes: dict[str, Scope]) -> Standing:
    """A group's is its weakest member's, and it is sealed only under a seal of its own."""
    standings = {entity: scope.standing for entity, scope in scopes.items()}
    entity, weakest = min(standings.items(), key=lambda each: WEAKEST_FIRST.index(each[1].kind))
    if not request.group:
        return weakest
    if weakest.kind != "sealed":
        return Standing(
            weakest.kind, Message("{entity}: {standing}", entity=entity, standing=weakest.message)
        )
    if seal := group_seals.current_hash(books, request.group, request.last):
        return Standing("sealed", Message("Sealed under {seal}.", seal=seal))
    return Standing(
        "preliminary", Message("Preliminary: its members are sealed, but the group has no current seal.")
    )
