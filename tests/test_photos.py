import io
import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from mnmt_cli.errors import DataError
from mnmt_cli.formats.photos import Photo
from mnmt_cli.vision.colours import colour_histograms


def load(path):
    return np.asarray(Photo(path.name, path, "line 3").load())


def encoded(kind):
    packed = io.BytesIO()
    Image.effect_noise((64, 64), 50).save(packed, kind)
    return packed.getvalue()


def gigapixel_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 40_000, 40_000, 8, 0, 0, 0, 0)
    return encoded("PNG")[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded("PNG")[33:]


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.effect_noise((40, 20), 50).convert("RGB").save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as image:
        assert np.array_equal(load(tmp_path / name), ImageOps.exif_transpose(image))
    assert load(tmp_path / name).shape[0] == (40 if orientation > 4 else 20)


def test_an_exif_tag_of_the_wrong_type_does_no_harm(tmp_path):
    tags = struct.pack("<HHII", 0x0112, 3, 1, 6) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4))
    assert load(tmp_path / "a.jpg").shape == (40, 20, 3)


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.array([[0, 32768, 65535]], np.uint16)).save(tmp_path / "a.png")
    assert load(tmp_path / "a.png")[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(
    ("name", "mode", "colour", "expected"),
    [
        ("a.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("a.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.webp", "RGB", (0, 0, 255), (0, 0, 255)),
    ],
)
def test_colour_modes(tmp_path, name, mode, colour, expected):
    Image.new(mode, (8, 8), colour).save(tmp_path / name)
    assert load(tmp_path / name)[4, 4].tolist() == pytest.approx(expected, abs=4)


def test_an_animation_gives_its_first_frame(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "a.gif", save_all=True, append_images=[Image.new("RGB", (4, 4))])
    assert load(tmp_path / "a.gif")[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("enough_pixels", [None, 1])
@pytest.mark.parametrize(
    "content",
    [None, b"", b"<html>404</html>", encoded("JPEG")[:900], gigapixel_png()],
    ids=["missing", "empty", "html", "half", "gigapixel"],
)
def test_a_bad_photo_names_its_line_and_file(tmp_path, content, enough_pixels):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(DataError, match=r"line 3: .*a\.jpg: "):
        Photo("a.jpg", tmp_path / "a.jpg", "line 3").load(enough_pixels)


def test_a_histogram_counts_the_middle_of_its_box():
    pixels = torch.zeros(32, 32, 3, dtype=torch.uint8)
    pixels[:, 16:, 0] = 255
    histograms = colour_histograms(pixels, torch.tensor([[0.4, 0, 1, 1], [0, 0, 0.6, 1], [1, 1, 1, 1]]))
    assert histograms.argmax(dim=1).tolist() == [48, 0, 48] and histograms.amax(dim=1).tolist() == [1, 1, 1]
