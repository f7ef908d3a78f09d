"""The published tables on whether the keys and the items are sound. Models' opinions in them change no item."""

from typing import Annotated

from tcmqa_schemas.corpus import DocumentId, ItemId, TaskName
from tcmqa_schemas.tables import TableRow, table


@table("voices")
class Voice(TableRow):
    """A model under a protocol, or a rater, as the key audit hears it"""

    speaker: Annotated[str, "The model's key, or the rater's pseudonym"]
    protocol: Annotated[str, "How it was asked"]
    voice: Annotated[str, "The first speaker of those that count as one with it"]
    answers: Annotated[int, "Its readable answers, outside alarms"]
    accuracy: Annotated[float | None, "The share of them that equal the key"]
    weight: Annotated[float, "Of its choice on a single-answer item; 0 if it is not clearly above chance"]
    multi_weight: Annotated[float, "On a multi-answer item"]


@table("suspects")
class Suspect(TableRow):
    """A scored choice item, ranked by the evidence that its key is wrong"""

    item_id: ItemId
    rank: Annotated[int, "1 is the most suspect"]
    key: Annotated[str, "The key that it is scored by"]
    answer: Annotated[str, "The likelier answer, which is the key where `evidence` is not above 0"]
    evidence: Annotated[float, "The weight of the best other answer, less the key's"]
    voices: Annotated[int, "How many voices answered it"]
    agreeing: Annotated[int, "How many of them chose the likelier answer"]
    agreeing_raters: Annotated[int, "How many of those are raters"]
    is_top: Annotated[bool, "Whether three voices, with two thirds of the weight, choose another answer"]


@table("alarms")
class Alarm(TableRow):
    """A file, or a stretch of one, whose key agrees with the voices about as often as chance"""

    document_id: DocumentId
    kind: Annotated[str, "shifted, if the key fits once it is moved; else foreign"]
    detail: Annotated[str, "What was found, in words"]
    slice: Annotated[str, "The slice that holds its scored items"]
    is_whole_file: Annotated[bool, "Whether it covers all of the file's choice items"]
    first_page: Annotated[int, "The page of its first item"]
    first_line: Annotated[int, "The line of its first item"]
    last_page: Annotated[int, "The page of its last item"]
    last_line: Annotated[int, "The line of its last item"]
    shift: Annotated[int | None, "How many questions later each answer is printed; negative for earlier"]


@table("item_quality")
class ItemQuality(TableRow):
    """How a scored item behaves over the models that answered all of its task"""

    task: TaskName
    item_id: ItemId
    protocol: Annotated[str, "The one under which most models are complete"]
    models: Annotated[int, "How many they are"]
    difficulty: Annotated[float, "1 less their mean score"]
    discrimination: Annotated[float | None, "The correlation of their scores on it with those on the other items"]
    unchosen: Annotated[str | None, "The wrong options that no model or rater chose; null without options"]
    variance: Annotated[float, "Of their scores on it"]
    covariance: Annotated[float, "Of their scores on it with their totals"]
