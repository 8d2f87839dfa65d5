import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import rawpy
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scenes import LIGHT, colour_difference, error, gray_scene, scene, to_srgb, to_uint16

import colorconstancy as cc

SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
EXIF_IFD, GPS_IFD, EXPOSURE, ORIENTATION = 0x8769, 0x8825, 0x829A, 274


def exif(orientation=6):
    tags = Image.Exif()
    tags[ORIENTATION], tags[271] = orientation, "Maker"
    tags[EXIF_IFD], tags[GPS_IFD] = {EXPOSURE: 0.25}, {1: "N"}
    return tags.tobytes()


@pytest.mark.parametrize("source", ["jpg", "png", "tif"])
@pytest.mark.parametrize("target", ["jpg", "png", "tif"])
def test_metadata_is_kept(tmp_path, source, target):
    before, after = tmp_path / f"in.{source}", tmp_path / f"out.{target}"
    Image.fromarray(to_srgb(gray_scene())).save(before, exif=exif(), icc_profile=SRGB_PROFILE)
    cc.io.balance(before, after, "gray_world")
    with Image.open(after) as picture:
        tags = picture.getexif()
        assert (tags[ORIENTATION], tags[271]) == (6, "Maker")
        assert (tags.get_ifd(EXIF_IFD)[EXPOSURE], tags.get_ifd(GPS_IFD)[1]) == (0.25, "N")
        assert picture.info["icc_profile"] == SRGB_PROFILE
        upright = np.asarray(ImageOps.exif_transpose(picture))
    assert upright.shape == (60, 48, 3)
    assert np.ptp(upright.mean((0, 1))) < 1.5


@pytest.mark.parametrize(("quality", "subsampling"), [(60, 2), (98, 0)])
def test_jpeg_keeps_its_quality_and_notes(tmp_path, quality, subsampling):
    notes = {"comment": b"hello", "xmp": b"<x/>", "dpi": (300, 300), "progressive": 1}
    Image.fromarray(to_srgb(scene())).save(
        tmp_path / "a.jpg", quality=quality, subsampling=subsampling, **notes
    )
    cc.io.balance(tmp_path / "a.jpg", tmp_path / "b.jpg")
    with Image.open(tmp_path / "a.jpg") as before, Image.open(tmp_path / "b.jpg") as after:
        assert (after.quantization, after.layer) == (before.quantization, before.layer)
        assert {key: after.info[key] for key in notes} == notes


def test_png_keeps_its_text(tmp_path):
    (notes := PngImagePlugin.PngInfo()).add_itxt("Title", "Été")
    Image.fromarray(to_srgb(scene())).save(tmp_path / "a.png", pnginfo=notes)
    cc.io.balance(tmp_path / "a.png", tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as after:
        assert after.text == {"Title": "Été"}


@pytest.mark.parametrize(
    ("suffix", "dtype"), [("png", "u1"), ("png", "u2"), ("tif", "u1"), ("tif", "u2"), ("tif", "f4")]
)
def test_depth_and_alpha_are_kept(tmp_path, suffix, dtype):
    rgba = np.dstack([scene(), np.random.default_rng(0).random((48, 60))])
    rgba = (rgba * {"u1": 255, "u2": 65535, "f4": 1}[dtype]).astype(dtype)
    before, after = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    if suffix == "png":
        cv2.imwrite(before, rgba[..., [2, 1, 0, 3]])
    else:
        tifffile.imwrite(
            before, rgba, photometric="rgb", extrasamples=[2], compression="lzw", byteorder=">"
        )
    cc.io.balance(before, after)
    found = cv2.imread(after, -1)[..., [2, 1, 0, 3]] if suffix == "png" else tifffile.imread(after)
    np.testing.assert_array_equal(found, cc.white_balance(rgba), strict=True)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_palette(tmp_path, suffix):
    (picture := Image.fromarray(to_srgb(scene())).quantize()).save(tmp_path / f"a.{suffix}")
    assert (cc.io.read(tmp_path / f"a.{suffix}").pixels == picture.convert("RGB")).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_are_as_a_viewer_shows_them(tmp_path, orientation):
    Image.fromarray(to_srgb(scene())).save(tmp_path / "a.png", exif=exif(orientation))
    with Image.open(tmp_path / "a.png") as picture:
        shown = np.asarray(ImageOps.exif_transpose(picture))
    found = cc.io.estimate(tmp_path / "a.png", "gray_world", roi=(3, 5, 10, 4)).illuminant
    assert error(found, cc.estimate_illuminant(shown[5:9, 3:13], "gray_world")) < 1e-4


def test_region_outside_the_picture(tmp_path):
    Image.fromarray(to_srgb(scene())).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match=r"a\.png: roi.*60 x 48"):
        cc.io.estimate(tmp_path / "a.png", roi=(55, 0, 10, 10))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_bad_files_are_named(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(to_srgb(scene())[..., 1]).save(path)
    with pytest.raises(ValueError, match=f"a.{suffix}: .*grayscale"):
        cc.io.read(path)
    Image.fromarray(to_srgb(scene(200, 200))).save(path)
    content = path.read_bytes()
    for length in 0, 5, 30, len(content) // 2:
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=f"a.{suffix}: "):
            cc.io.read(path)


def test_pages_are_not_lost(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([to_srgb(scene())] * 2))
    with pytest.raises(ValueError, match="pages"):
        cc.io.read(tmp_path / "a.tif")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_pixel_limit_is_read_from_the_header(tmp_path, suffix):
    Image.fromarray(to_srgb(scene())).save(path := tmp_path / f"a.{suffix}")
    content = path.read_bytes()
    if suffix == "jpg":
        content = content.replace(struct.pack(">HH", 48, 60), struct.pack(">HH", 60000, 60000), 1)
    elif suffix == "png":
        header = b"IHDR" + struct.pack(">II", 60000, 60000) + content[24:29]
        content = content[:12] + header + zlib.crc32(header).to_bytes(4) + content[33:]
    else:
        for tag, side in (256, 60), (257, 48):
            content = content.replace(*(struct.pack("<HHII", tag, 4, 1, n) for n in (side, 60000)))
    path.write_bytes(content)
    with pytest.raises(ValueError, match="limit"):
        cc.io.read(path)


def test_misnamed_file_stays_what_it_is(tmp_path):
    Image.fromarray(to_srgb(scene())).save(tmp_path / "a.jpg", "PNG")
    cc.io.balance(tmp_path / "a.jpg", tmp_path / "b.jpg")
    assert cc.io.read(tmp_path / "b.jpg").format == "png"


def test_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"old")
    with pytest.raises(ValueError, match="8 bits"):
        cc.io.write(cc.io.Picture(to_uint16(scene()), "png"), tmp_path / "a.jpg", overwrite=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_cameras_mark_of_adobe_rgb(tmp_path):
    (tags := Image.Exif())[EXIF_IFD] = {0xA005: {1: "R03"}}
    Image.fromarray(to_srgb(scene())).save(tmp_path / "a.jpg", exif=tags.tobytes())
    assert cc.io.read(tmp_path / "a.jpg").description["encoding"] == pytest.approx(2.2, abs=0.01)


def test_profiles(data):
    adobe, p3, srgb = (cc.io.read(path) for path in sorted((data / "formats" / "icc").iterdir()))
    assert adobe.description["encoding"] == pytest.approx(2.2, abs=0.02)
    assert p3.description["encoding"] == "srgb"
    for picture, green in (adobe, (0.21, 0.71)), (p3, (0.265, 0.69)), (srgb, (0.3, 0.6)):
        assert picture.rgb_to_xyz[:2, 1] / picture.rgb_to_xyz[:, 1].sum() == pytest.approx(
            green, abs=0.002
        )
    for picture in adobe, p3:
        picture.pixels = picture.pixels[::8, ::8]
        profiles = ImageCms.ImageCmsProfile(io.BytesIO(picture.icc)), ImageCms.createProfile("sRGB")
        converted = ImageCms.profileToProfile(Image.fromarray(picture.pixels), *profiles)
        assert colour_difference(picture.preview(), picture.upright(np.asarray(converted))) < 0.2


def test_every_format_is_balanced_rightly_or_refused_clearly(data, tmp_path):
    outcomes = cc.io.balance_files(data / "formats", tmp_path, illuminant=LIGHT)
    done = [outcome for outcome in outcomes if isinstance(outcome, cc.io.Result)]
    assert all("grayscale" in str(o) for o in outcomes if isinstance(o, cc.io.Failure))
    assert len(done) > 120
    for result in done:
        before, after = cc.io.read(result.file), cc.io.read(result.output)
        assert (after.description, after.orientation) == (before.description, before.orientation)
        expected = cc.apply_white_balance(before.pixels, LIGHT, **before.description)
        assert after.pixels.dtype == expected.dtype
        assert abs(after.pixels - expected.astype(float)).mean() <= (
            4 if after.format == "jpeg" else 0
        )
        if before.format == "png":
            assert (cv2.imread(result.file, -1)[..., 2::-1] == before.pixels[..., :3]).all()


X_TRANS = "GGRGGB GGBGGR BRGRBG GGBGGR GGRGGB RBGBRG".replace(" ", "")


@pytest.mark.parametrize("pattern", ["RGGB", "BGGR", "GRBG", "gbrg", X_TRANS])
def test_mosaic_with_levels_and_a_lamp(pattern):
    side = round(len(pattern) ** 0.5)
    cell = np.reshape([LIGHT["RGB".index(c)] for c in pattern.upper()], (side, side))
    mosaic = np.rint(np.kron(gray_scene()[..., 1], cell) * 4000 + 256).astype("u2")[:-1, :-1]
    mosaic[: 5 * side, : 5 * side] = 4095
    for white in 4095, None:
        light = cc.io.estimate_bayer(
            mosaic, pattern, "gray_world", black_level=256, white_level=white
        )
        assert error(light, LIGHT) < 0.01


def test_bad_pattern():
    with pytest.raises(ValueError, match="RGGB"):
        cc.io.estimate_bayer(np.ones((4, 4)), "CMYG")


def test_raw_estimate_matches_a_linear_render(data):
    path = data / "raw" / "colorchart.dng"
    with rawpy.imread(str(path)) as raw:
        levels = {"black_level": raw.black_level_per_channel, "white_level": raw.white_level}
        mosaic = cc.io.estimate_bayer(
            raw.raw_image_visible, raw.raw_pattern, "gray_world", **levels
        )
        options = {"gamma": (1, 1), "no_auto_bright": True, "output_bps": 16, "user_wb": [1] * 4}
        render = raw.postprocess(output_color=rawpy.ColorSpace.raw, **options)
    assert error(cc.io.estimate(path, "gray_world").illuminant, render.mean((0, 1))) < 0.2
    assert error(mosaic, render.mean((0, 1))) < 0.2


@pytest.mark.parametrize("name", ["colorchart.dng", "canon_eos_6d.dng", "RAW_KODAK_DC50_é.KDC"])
def test_raw_files_develop_normally(data, tmp_path, name):
    result = cc.io.balance(data / "raw" / name, tmp_path / "a.png")
    pixels = cv2.imread(tmp_path / "a.png", -1)[..., ::-1]
    with (data / "raw" / name).open("rb") as file, rawpy.imread(file) as raw:
        gains = cc.color.illuminant_to_user_wb(result.illuminant)
        expected = raw.postprocess(user_wb=gains, gamma=(2.4, 12.92))
    assert abs(pixels / 257 - expected).max() < 1.01
    assert 40 < expected.mean() < 190


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}])
def test_jpeg_pixels_are_pillows_and_a_trailer_is_no_damage(tmp_path, options):
    Image.fromarray(to_srgb(scene())).save(path := tmp_path / "a.jpg", **options)
    path.write_bytes(path.read_bytes() + b"a phone's motion clip")
    assert abs(cc.io.read(path).pixels - np.asarray(Image.open(path), int)).max() <= 1


def test_colour_key_becomes_alpha(tmp_path):
    pixels = to_srgb(scene())
    pixels[:10] = 255, 0, 255
    Image.fromarray(pixels).save(tmp_path / "a.png", transparency=(255, 0, 255))
    cc.io.balance(tmp_path / "a.png", tmp_path / "b.png")
    assert (np.asarray(Image.open(tmp_path / "b.png"))[:, 0, 3] == [0] * 10 + [255] * 38).all()


def test_previews_of_a_masked_picture(tmp_path):
    Image.fromarray(to_srgb(scene(20, 1000))).save(tmp_path / "in.png")
    options = {"mask": np.tri(20, 1000), "previews": True}
    result = cc.io.balance(tmp_path / "in.png", tmp_path / "out.png", "gray_world", **options)
    assert [preview.min() > 0 for preview in result.previews] == [True, True]
