"""Photos as the pictures of pages, the way that a picture viewer shows them."""

import struct
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from tcmqa.core import limits
from tcmqa.errors import InputError

LONG_SIDE_POINTS = 842  # a photo has no size of its own, so its boxes are those of an A4 page
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
# Pillow's decoders share no error of their own.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, KeyError, IndexError, OverflowError, struct.error)
_LONGEST_SHAPE = 4  # times its width

# Ours is checked before anything is decoded, and gives a reason.
Image.MAX_IMAGE_PIXELS = None


@dataclass(frozen=True)
class PhotoPage:
    file: Path
    frame: int  # a TIFF may hold many pages

    def picture(self, long_side: int) -> Image.Image:
        """In RGB, turned as its EXIF says, and with this many pixels along its longer side."""
        try:
            with _open(self.file) as photo:
                photo.seek(self.frame)
                _check_size(photo)
                photo.draft("RGB", (long_side, long_side))
                return ImageOps.contain(_on_white(ImageOps.exif_transpose(photo)), (long_side, long_side))
        except _DAMAGE:
            raise InputError("the photo is damaged or cut short; copy it again") from None


def photo_pages(files: list[Path]) -> list[PhotoPage]:
    pages = [PhotoPage(file, frame) for file in files for frame in range(_frames(file))]
    if len(pages) > limits.PAGES:
        raise InputError(f"it has {len(pages)} pages, over the limit of {limits.PAGES}; split it")
    return pages


def _frames(file: Path) -> int:
    """One for a file that cannot be read, whose page then says why. Other formats' further frames are no pages."""
    try:
        with _open(file) as photo:
            return getattr(photo, "n_frames", 1) if photo.format == "TIFF" else 1
    except (InputError, *_DAMAGE):
        return 1


def _open(file: Path) -> Image.Image:
    limits.check_size(file, limits.DOCUMENT_BYTES)
    with file.open("rb") as stream:
        if stream.read(12)[4:].startswith(_HEIC_BRANDS):
            raise InputError('a HEIC photo is not read; export it as JPEG, or set the camera to "Most Compatible"')
    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        raise InputError("not a JPEG, PNG, WebP, TIFF or BMP picture: it is damaged or misnamed") from None


def _check_size(photo: Image.Image) -> None:
    if photo.width * photo.height > limits.PICTURE_PIXELS:
        raise InputError(f"the photo has over {limits.PICTURE_PIXELS // 10**6} megapixels; make it smaller")
    if max(photo.size) > _LONGEST_SHAPE * min(photo.size) and max(photo.size) > limits.STRIP_PIXELS:
        raise InputError("the picture is too long and narrow to be read as one page; cut it into pages")


def _on_white(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith("I;16"):  # Pillow would clip these to white
        photo = photo.convert("I").point(lambda value: value / 256)
    if not photo.has_transparency_data:
        return photo.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA")).convert("RGB")
