"""Reads the pairs that the proof kept with each section, and holds them against its balances."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from finance_assets.core import periods
from finance_assets.core.books import Books
from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.proof.origins import Overtaken
from finance_assets.proof.pairs import Pair, Pairs, entities_parties, from_stored, pair_in
from finance_assets.proof.progress import microseconds
from finance_assets.proof.sections import SectionState, parts_of

# By account, and by whether it is debited.
Turnover = Counter[tuple[str, bool]]


def by_month(books: Books, states: Iterable[SectionState], parties: Collection[int]) -> dict[int, list[Pair]]:
    """Of one entity's sections, with at least these parties told apart.

    Pairs that are missing or wrong are worked out from the lines, once. Raises `Overtaken` if a section has moved on.
    """
    paid = {s.section.period: s for s in states if s.section.has_payments and s.summary.line_count}
    if not paid:
        return {}
    params = {"entity": next(iter(paid.values())).section.entity, "periods": list(paid)}
    kept = {row.period: row for row in books.pg.rows("proof/kept_pairs/kept", **params)}
    balances: dict[int, Turnover] = defaultdict(Counter)
    for row in books.clickhouse.rows("proof/kept_pairs/turnover", **params):
        balances[row.period].update({(row.account, True): row.debit, (row.account, False): row.credit})
    found = {}
    for period, state in paid.items():
        if period not in kept or kept[period].digest != state.summary.digest:
            raise Overtaken
        pairs = from_stored(kept[period].pairs)
        if not (pairs and set(parties) <= set(pairs.parties) and _turnover(pairs) == balances[period]):
            pairs = _worked_out(books, state, parties, balances[period])
        found[period] = pairs.totals
    return found


def _turnover(pairs: Pairs) -> Turnover:
    turnover = Turnover()
    for pair in pairs.totals:
        turnover[pair.debit_account, True] += pair.lcy_minor
        turnover[pair.credit_account, False] += pair.lcy_minor
    return turnover


def _worked_out(books: Books, state: SectionState, wanted: Collection[int], balances: Turnover) -> Pairs:
    section, parties = state.section, sorted({*wanted, *entities_parties(books.pg)})
    rows = books.clickhouse.rows(
        "proof/kept_pairs/of_lines",
        **section._asdict(),
        horizon_us=microseconds(state.horizon),
        salt=state.salt,
        parties=parties,
    )
    if parts_of(section, books.clickhouse.parts(section.entity))[1:] != state.parts[1:]:
        raise Overtaken
    pairs = Pairs(parties, list(map(pair_in, rows)))
    if sum(row.checksum for row in rows) % 2**64 != state.summary.checksum or _turnover(pairs) != balances:
        raise Refused(
            "The payments of {entity} in {month} are no longer those that were proved.",
            entity=section.entity,
            month=periods.label(section.period),
            remedy=Remedy("Run `finance verify`.", desk="Ask an engineer to verify the books."),
        )
    stored = books.pg.json(pairs)
    books.pg.run("proof/kept_pairs/keep", **section._asdict(), digest=state.summary.digest, pairs=stored)
    return pairs
