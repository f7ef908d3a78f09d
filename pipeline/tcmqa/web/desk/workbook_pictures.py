"""The part of a page on which something is printed, as a picture for a cell."""

from PIL import Image, ImageDraw

from tcmqa.release.sheets import Sheet, Sheets
from tcmqa.web.site.pictures import marked

WIDTH = 1000  # pixels, shown at half the size
_MARGIN, _LEAST_WIDTH, _CAPTION_HEIGHT = 0.02, 0.55, 30


def picture_of(source: Sheets, sheets: list[Sheet], caption: str) -> Image.Image | None:
    """It bears its row's id, since a spreadsheet may leave pictures behind when rows are sorted."""
    crops = [_crop(source, sheet) for sheet in sheets if sheet.is_picture and not sheet.problem]
    if not crops:
        return None
    picture = Image.new("RGB", (WIDTH, _CAPTION_HEIGHT + sum(crop.height + 6 for crop in crops)), "#d5dade")
    ImageDraw.Draw(picture).text((6, 2), caption, "black", font_size=22)
    top = _CAPTION_HEIGHT
    for crop in crops:
        picture.paste(crop, (0, top))
        top += crop.height + 6
    return picture.quantize(32, Image.Quantize.FASTOCTREE)


def _crop(source: Sheets, sheet: Sheet) -> Image.Image:
    page = marked(source.picture(sheet.document_id, sheet.page), sheet.boxes)
    if sheet.boxes:
        left, right = min(box.x0 for box in sheet.boxes) - _MARGIN, max(box.x1 for box in sheet.boxes) + _MARGIN
        top, bottom = min(box.y0 for box in sheet.boxes) - 2 * _MARGIN, max(box.y1 for box in sheet.boxes) + _MARGIN
        width = min(max(right - left, _LEAST_WIDTH), 1)
        left = min(max((left + right - width) / 2, 0), 1 - width)
        shares = (left, max(top, 0), left + width, min(bottom, 1))
        x0, y0, x1, y1 = (round(share * size) for share, size in zip(shares, page.size * 2, strict=True))
        page = page.crop((x0, y0, x1, y1))
    return page.resize((WIDTH, max(round(page.height * WIDTH / page.width), 1)), Image.Resampling.BILINEAR)
