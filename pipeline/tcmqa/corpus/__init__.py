"""From records to distinct items: the schema filter, de-duplication, corrections and derived items."""

from tcmqa.corpus.distinct import distinct_items
from tcmqa.corpus.recognition import corpus, recognition_items
from tcmqa.corpus.validation import valid_items

__all__ = ["corpus", "distinct_items", "recognition_items", "valid_items"]
