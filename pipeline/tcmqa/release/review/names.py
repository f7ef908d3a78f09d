"""The kinds of concern and of defect, in words."""

from tcmqa.core.language import _

# The most consequential first: what is scored now and may be wrong, then what is kept from counting.
KIND_NAMES = {
    "alarm": _("Key alarm"),
    "suspect key": _("Suspect key"),
    "flagged": _("Flagged"),
    "conflict": _("Conflict"),
    "duplicate": _("Possible duplicate"),
    "held": _("Held"),
    "rejected": _("Rejected"),
    "check": _("Audit sample"),
    "warning": _("Warning"),
    "leftover": _("Leftover text"),
}
DEFECT_NAMES = {
    "wrong_key": _("Wrong key"),
    "several_right": _("Several right"),
    "none_right": _("None right"),
    "unclear": _("Unclear"),
    "misread": _("Misread"),
    "needs_picture": _("Needs a picture"),
}
