"""The formats that Pillow reads: PNG, JPEG, WebP, BMP, GIF, HEIC and their like, still or animated."""

from typing import Any

from tensorstudio.data.dataset import Dataset
from tensorstudio.files.format import CLIPS, PICTURES, Format, late


class _Png(Format):
    def objection(self, data: Dataset) -> str:
        deep = data.kind == "video" and data.bits != 8
        return super().objection(data) or ("an animated PNG would be cut to 8 bits" if deep else "")


_READ: dict[str, Any] = {"group": "Pictures", "frames": True}
_READ |= {"read": late("pictures.reader:read"), "describe": late("pictures.reader:describe")}
_STILL: dict[str, Any] = _READ | {"axes": PICTURES, "bits": 8, "has_choices": False}
_ANIMATED: dict[str, Any] = _READ | {"axes": PICTURES + CLIPS, "alpha": True}
_LOSSY: dict[str, Any] = {"exact": False, "saved_as": ".png"}  # A result is not compressed with loss again.

PNG = _Png(
    "PNG",
    (".png", ".apng"),
    write=late("pictures.writer:png"),
    signature=b"\x89PNG",
    masks=("image",),
    **_ANIMATED,
)
JPEG = Format(
    "JPEG",
    (".jpg", ".jpeg", ".jpe", ".jfif"),
    write=late("pictures.writer:jpeg"),
    signature=b"\xff\xd8",
    longest_side=65500,
    **_STILL,
    **_LOSSY,
)
WEBP = Format(
    "WebP",
    (".webp",),
    write=late("pictures.writer:webp"),
    signature=b"RIFF....WEBP",
    longest_side=16383,
    bits=8,
    **_ANIMATED,
)
BMP = Format("BMP", (".bmp",), write=late("pictures.writer:bmp"), signature=b"BM", alpha=True, **_STILL)
GIF = Format(
    "GIF",
    (".gif",),
    write=late("pictures.writer:gif"),
    signature=b"GIF8",
    longest_side=65535,
    bits=8,
    **_ANIMATED,
    **_LOSSY,
)
HEIC = Format("HEIC", (".heic", ".heif", ".hif"), signature=b"....ftyp", saved_as=".png", **_READ)
OTHERS = Format(
    "Other pictures",
    (".avif", ".pgm", ".ppm", ".pbm"),
    signature=rb"....ftypavi|P[1-6f]",
    saved_as=".png",
    **_READ,
)
