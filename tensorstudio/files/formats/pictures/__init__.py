"""The formats that Pillow reads: PNG, JPEG, WebP, BMP, GIF, HEIC and their like, still or animated."""

from typing import Any

from tensorstudio.data.dataset import Dataset
from tensorstudio.files.format import CLIPS, PICTURES, Format, late


class _Png(Format):
    def objection(self, data: Dataset) -> str:
        deep = data.kind == "video" and data.bits != 8
        return super().objection(data) or ("an animated PNG would be cut to 8 bits" if deep else "")


def _picture(
    name: str, suffixes: str, signature: bytes, writer: str = "", cls: type[Format] = Format, **abilities: Any
) -> Format:
    read, describe = late("pictures.reader:read"), late("pictures.reader:describe")
    write = late(f"pictures.writer:{writer}") if writer else None
    abilities |= {"frames": True, "signature": signature}
    return cls(name, tuple(suffixes.split()), "Pictures", read, write, describe, **abilities)


_STILL: dict[str, Any] = {"axes": PICTURES, "bits": 8, "has_choices": False}
_ANIMATED: dict[str, Any] = {"axes": PICTURES + CLIPS, "alpha": True}
_LOSSY: dict[str, Any] = {"exact": False, "saved_as": ".png"}  # A result is not compressed with loss again.

PNG = _picture("PNG", ".png .apng", b"\x89PNG", "png", _Png, masks=("image",), **_ANIMATED)
JPEG = _picture("JPEG", ".jpg .jpeg .jpe .jfif", b"\xff\xd8", "jpeg", longest_side=65500, **_STILL, **_LOSSY)
WEBP = _picture("WebP", ".webp", b"RIFF....WEBP", "webp", longest_side=16383, bits=8, **_ANIMATED)
BMP = _picture("BMP", ".bmp", b"BM", "bmp", alpha=True, **_STILL)
GIF = _picture("GIF", ".gif", b"GIF8", "gif", longest_side=65535, bits=8, **_ANIMATED, **_LOSSY)
HEIC = _picture("HEIC", ".heic .heif .hif", b"....ftyp", saved_as=".png")
OTHERS = _picture("Other pictures", ".avif .pgm .ppm .pbm", b"....ftypavi|P[1-6f]", saved_as=".png")
