"""A square of values between named things. Columns go by the rows' numbers."""

import math
from dataclasses import dataclass

from tcmqa.web.charts.canvas import LEADING, Canvas
from tcmqa.web.charts.styles import GRID, INK, MUTED, PALETTE, WHITE, Style, blend

_ABOVE_ZERO, _BELOW_ZERO = PALETTE[0], PALETTE[3]


@dataclass
class Heatmap:
    title: str
    names: list[str]
    values: list[list[float | None]]

    def draw(self, canvas: Canvas) -> None:
        reach = max([0.1, *(abs(value) for row in self.values for value in row if value is not None)])
        steps = [reach * share for share in (-1, -0.5, 0.5, 1)]
        canvas.paragraph(self.title)
        canvas.legend((f"{value:+.2f}", Style(_colour(value, reach))) for value in steps)
        labels = [canvas.wrap(name, 0.42 * canvas.width) for name in self.names]
        left = 32 + max(canvas.measure(line) for lines in labels for line in lines)
        pitch = min((canvas.width - left - 4) / len(self.names), 56)
        for column in range(0, len(self.names), math.ceil(17 / pitch)):
            canvas.text(left + (column + 0.5) * pitch, canvas.bottom + 7, str(column + 1), "middle", MUTED)
        canvas.bottom += 16
        for number, (lines, row) in enumerate(zip(labels, self.values, strict=True), 1):
            height = max(LEADING * len(lines) + 2, min(pitch, 28))
            middle = canvas.bottom + height / 2
            canvas.lines_of_text(left - 28, middle, lines, "end")
            canvas.text(left - 5, middle, str(number), "end", MUTED)
            for column, value in enumerate(row):
                colour = GRID if value is None else _colour(value, reach)
                canvas.rectangle(left + column * pitch, canvas.bottom, pitch - 0.5, height - 0.5, colour)
                if value is not None and pitch >= 34:
                    ink = WHITE if abs(value) > 0.7 * reach else INK
                    canvas.text(left + (column + 0.5) * pitch, middle, f"{value:z.2f}", "middle", ink)
            canvas.bottom += height


def _colour(value: float, reach: float) -> str:
    return blend(_ABOVE_ZERO if value > 0 else _BELOW_ZERO, abs(value) / reach)
