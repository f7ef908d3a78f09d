"""Items that have too many answers to be in the practitioners' subset."""

from tcmqa.core.language import _, joined
from tcmqa.release.results import Results

_ORIGINS_NAMED = 5

# The subset's rule in slices.sql, with "more than" for "exactly".
_SURPLUS = """
    SELECT item_id FROM responses JOIN items USING (item_id)
    WHERE scored AND responses.answer IS NOT NULL GROUP BY item_id HAVING count(*) > ?
"""
_ORIGINS = f"""
    SELECT origin, count(*) AS answers FROM responses
    WHERE answer IS NOT NULL AND item_id IN ({_SURPLUS}) GROUP BY origin ORDER BY answers DESC, origin
"""


def subset_warnings(results: Results) -> list[str]:
    raters = results.settings["study"]["raters"]
    surplus = results.rows(f"{_SURPLUS} ORDER BY item_id", raters)
    if not surplus:
        return []
    origins = [f"{row['origin']} ({row['answers']:,})" for row in results.rows(_ORIGINS, raters)]
    if len(origins) > _ORIGINS_NAMED:
        origins[_ORIGINS_NAMED:] = [_("{count} more", count=len(origins) - _ORIGINS_NAMED)]
    items = _("1 item has") if len(surplus) == 1 else _("{count:,} items have", count=len(surplus))
    warning = _(
        "{items} too many answers and left the practitioners' subset, which takes items with exactly {raters} "
        "(first: {first}). The answers come from {origins}. Move the surplus study or "
        "response file out of the project, or set [study] raters",
        items=items,
        raters=raters,
        first=surplus[0]["item_id"],
        origins=joined(", ", origins),
    )
    return [warning]
