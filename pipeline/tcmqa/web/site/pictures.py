"""Pages as small pictures. The browser draws the marks over them, so one picture serves all items of its page."""

from io import BytesIO

from PIL import Image, ImageChops, ImageDraw

from tcmqa.release.sheets import Box

# Print needs few shades, and then packs well without loss. A scan or a photo has too much grain for that.
_SHADES = [round(value / 85) * 85 for value in range(256)] * 3
_LEAST_WHITE_OF_PRINT = 0.7
_MASK = "white"
_MARKS = {"answer": "#8fd3ff", "case": "#d9ccff"}
_QUESTION_MARK = "#ffe27a"


def as_webp(picture: Image.Image) -> bytes:
    file = BytesIO()
    if picture.getchannel("G").histogram()[255] > _LEAST_WHITE_OF_PRINT * picture.width * picture.height:
        picture.point(_SHADES).save(file, "WEBP", lossless=True, quality=30, method=1)
    else:
        picture.save(file, "WEBP", quality=45, method=2)
    return file.getvalue()


def masked(picture: Image.Image, visible: list[Box]) -> Image.Image:
    blank = Image.new("RGB", picture.size, _MASK)
    for box in visible:
        pixels = _pixels(box, picture)
        blank.paste(picture.crop(pixels), pixels)
    return blank


def marked(picture: Image.Image, boxes: list[Box]) -> Image.Image:
    marks = Image.new("RGB", picture.size, "white")
    for box in sorted(boxes, key=lambda box: box.role == "answer"):
        ImageDraw.Draw(marks).rectangle(_pixels(box, picture), _MARKS.get(box.role, _QUESTION_MARK))
    return ImageChops.multiply(picture, marks)


def marked_png(picture: Image.Image, boxes: list[Box]) -> bytes:
    file = BytesIO()
    marked(picture, boxes).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _pixels(box: Box, picture: Image.Image) -> tuple[int, int, int, int]:
    width, height = picture.size
    return round(box.x0 * width), round(box.y0 * height), round(box.x1 * width), round(box.y1 * height)
