import shutil

import cv2
import numpy as np
import pytest
from scenes import LIGHT, error, scene, to_uint16

import colorconstancy as cc
from colorconstancy.datasets import prepare, read_labels, write_labels

CLEAN = "image,r,g,b,camera,fold\nimages/é.png,0.5,0.8,0.3,Canon,2\n"


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels[..., ::-1])[1].tobytes())


def frame(black=0, shape=(48, 60)):
    return to_uint16(scene(*shape), 3000) + black


@pytest.fixture
def read(tmp_path):
    save(tmp_path / "images" / "é.png", frame())

    def read(content):
        (tmp_path / "labels.csv").write_bytes(content.encode() if type(content) is str else content)
        return read_labels(tmp_path / "labels.csv")

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace("0.", "0,"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("image,r,g,b,camera,fold", "Image,R,G,B,CAMERA,Fold"),
        CLEAN.replace("\n", "\r\n\r\n,,,,,\r\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("0.5,0.8,0.3", "500,800,300").replace(",2", ",2.0"),
        "My labels\n" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_labels_as_people_save_them(read, content):
    (clean,), (sample,) = read(CLEAN), read(content)
    assert (sample.image, sample.camera, sample.fold) == (clean.image, "Canon", 2)
    assert sample.illuminant == pytest.approx(LIGHT / np.linalg.norm(LIGHT))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("images/gone.png,1,1,1", "gone.png does not exist"),
        ("images/é.png,1,x,1", "g is 'x'"),
        ("images/é.png,1,1", "b is ''"),
        ("images/é.png,0,1,0", "zero"),
        ("images/é.png,1,1e-320,1e6", "zero"),
        ("images/é.png,1,nan,1", "finite"),
        ("images/é.png,0,5,0,8,0,3,Canon,2", "more cells"),
        ('images/é.png,900,"1,043",650', "ambiguous"),
    ],
)
def test_bad_row_is_named_with_its_line(read, row, cause):
    with pytest.raises(ValueError, match=f"labels.csv, line 4: .*{cause}"):
        read(f"{CLEAN}\n{row}\n")


def test_labels_round_trip(read, tmp_path):
    save(tmp_path / "=mask.png", np.tri(48, 60, dtype="u1")[..., None])
    (sample,) = read("image,r,g,b,black level,white level,mask\nimages/é.png,1,2,2,8,900,=mask.png")
    write_labels([sample], tmp_path / "again.csv")
    (again,) = read_labels(tmp_path / "again.csv")
    description = again.load()[1]
    assert (description["black_level"], description["white_level"]) == (8, 900)
    assert (description["mask"] == np.tri(48, 60)).all()
    assert ",=" not in (tmp_path / "again.csv").read_text()


def test_gehler_shi(data, tmp_path):
    source = shutil.copytree(data / "layouts" / "gehler-shi", tmp_path / "source")
    public = {s.image.stem: s for s in read_labels(data / "thumbnails" / "gehler-shi")}
    for stem in public:
        save(source / "cs" / "png" / f"{stem}.png", frame(shape=(146, 218)))
    samples = prepare("gehler-shi", source, tmp_path / "out")
    theirs = [public[sample.image.stem] for sample in samples]
    assert len(samples) == 568
    assert [(s.fold, s.camera) for s in samples] == [(s.fold, s.camera) for s in theirs]
    assert error(*([s.illuminant for s in each] for each in (samples, theirs))).mean() < 0.1
    description = next(s for s in samples if s.image.stem == "IMG_0847").load()[1]
    assert description["black_level"] == 129
    # That chart spans x 2670 to 3748 and y 470 to 1217, of 4368 by 2912.
    assert not description["mask"][26:59, 136:182].any()
    assert (~description["mask"]).sum() < 57 * 40


def test_nus_8(data, tmp_path):
    source = shutil.copytree(data / "layouts" / "nus-8", tmp_path / "source")
    save(source / "PNG" / "SonyA57_0001.PNG", np.full((800, 900, 3), 500, "u2"))
    (sample,) = prepare("nus-8", source, tmp_path / "out")
    assert (sample.camera, sample.black_level, sample.white_level) == ("SonyA57", 128, 4093)
    assert error(sample.illuminant, [0.41269747, 0.85435617, 0.31584227]) < 1e-3
    hidden = ~sample.load()[1]["mask"]
    assert hidden[287:695, 283:788].all()
    assert hidden.sum() < 411 * 508


def test_cube_plus(run, tmp_path):
    (tmp_path / "cube+_gt.txt").write_text("".join(f"{n} 20 5\n" for n in range(1, 31)))
    for number in 2, 10, 21:
        save(tmp_path / f"{number}.PNG", np.full((1060, 2060, 3), 9000 + number, "u2"))
    assert run("prepare", "cube+", tmp_path, "-o", tmp_path / "out")[0] == 0
    samples = read_labels(tmp_path / "out")
    assert [round(20 * s.illuminant[0] / s.illuminant[1]) for s in samples] == [2, 10, 21]
    assert [(s.fold, s.white_level) for s in samples] == [(1, 9000), (1, 9008), (2, 9019)]
    assert (~samples[0].load()[1]["mask"]).sum() == 100
    assert run("prepare", "cube+", tmp_path, "-o", tmp_path / "out")[0] == 1


@pytest.mark.parametrize("header", ["image,mean_r,mean_g,mean_b", "image,r,g,b"])
def test_simple_cube_plus_plus(tmp_path, header):
    for part in "train", "test":
        save(tmp_path / part / "PNG" / "00_0007.png", frame(2048))
        (tmp_path / part / "gt.csv").write_text(f"{header}\n00_0007,0.5,0.8,0.3\n")
    samples = prepare("cube++", tmp_path, tmp_path / "out")
    assert [(s.image.parts[-3], s.fold) for s in samples] == [("test", 2), ("train", 1)]
    assert cc.training.evaluate(samples, "gray_world")[0].summary.max < 3


def test_intel_tau(tmp_path):
    for name in "Nikon/field_1_cameras/N_field_021", "Sony/lab_printouts/S_lab_printouts_045":
        save(tmp_path / f"{name}.tiff", frame())
        (tmp_path / f"{name}.wp").write_text("0.5 0.8 0.3\n")
    samples = prepare("intel-tau", tmp_path, tmp_path / "out")
    assert [(s.camera, s.fold) for s in samples] == [("Nikon", 2), ("Sony", 1)]
    assert (samples[0].load()[0] == frame()).all()
    assert error(samples[0].illuminant, LIGHT) < 1e-3


def test_npy_thumbnails(tmp_path):
    for kind, values in ("data", scene(64, 64)), ("labels", LIGHT):
        (tmp_path / "CC2018" / f"numpy_{kind}").mkdir(parents=True)
        np.save(tmp_path / "CC2018" / f"numpy_{kind}" / "1_8D5U5524.npy", values)
    (sample,) = prepare("npy", tmp_path, tmp_path / "out")
    assert sample.image.name == "8D5U5524.png"
    assert sample.load()[0] / 65520 == pytest.approx(scene(64, 64) / scene(64, 64).max(), abs=2e-4)


def test_wrong_folder_says_what_is_missing(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"folds\.mat"):
        prepare("gehler-shi", tmp_path, tmp_path / "out")


@pytest.mark.parametrize("by_table", [False, True])
def test_gray_cards(run, tmp_path, by_table):
    lights = [(500, 800, 300), (700, 800, 200), (300, 800, 600)]
    for number, light in enumerate(lights):
        pixels = frame(64)
        pixels[10:20, 30:42] = np.add(light, 64)
        save(tmp_path / "frames" / f"{number}.png", pixels)
    rows = "".join(f"frames/{number}.png;32;12;8;6\n" for number in range(3))
    (tmp_path / "cards.csv").write_text(f"Image;X;Y;Width;Height\n{rows}")
    source = [tmp_path / "cards.csv"] if by_table else [tmp_path / "frames", "--roi", "32,12,8,6"]
    assert run("prepare", "gray-card", *source, "--black-level", 64, "-o", tmp_path / "out")[0] == 0
    samples = read_labels(tmp_path / "out")
    assert error([sample.illuminant for sample in samples], lights).max() < 1e-3
    assert [sample.fold for sample in samples] == [1, 2, 3]
    assert not samples[0].load()[1]["mask"][10:20, 30:42].any()
