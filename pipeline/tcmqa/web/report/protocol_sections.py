"""The report's sections on ways of asking: one protocol against the others, and repeated samples."""

from tcmqa.web.report.board import Board
from tcmqa.web.report.model_sections import columns_of
from tcmqa.web.report.tables import Section, per_model


def samples(board: Board) -> Section:
    measures = {
        "Mean of samples": "accuracy",
        "Majority vote": "accuracy_majority",
        "Tied votes": "majority_tie",
        "Pairs that agree": "sample_agreement",
        "All agree": "samples_unanimous",
    }
    sampled = [model for model in board.models if board.of(model, "accuracy_majority")]
    how = (
        "Each item is asked several times, and its score is their mean. The majority vote scores the answer that "
        "most samples give. Low agreement means that one run's score owes much to luck."
    )
    return Section("samples", "Repeated samples", how, [per_model("samples", sampled, columns_of(board, measures))])
