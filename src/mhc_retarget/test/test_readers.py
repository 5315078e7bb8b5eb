import base64
import gzip
import json
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mhc_core import pose
from mhc_core.errors import MhcError
from mhc_retarget.human import LANDMARKS
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.pipeline import retarget_human
from mhc_retarget.readers import read_human
from mhc_retarget.readers.gltf import _sample
from mhc_retarget.readers.video import MODEL_ORDER, human_from_landmarks
from mhc_retarget.signals import unit


def read(path, **options):
    return read_human(path, Options(**options))


@pytest.fixture
def take(actor, tmp_path):
    return actor.bvh(tmp_path / "take.bvh")


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_formats_agree(actor, tmp_path, kind):
    walker = actor(motion="walk", fps=50, world=Rotation.from_euler("y", 1))
    other = getattr(walker, kind)(tmp_path / f"take.{kind.upper()}")
    assert read(other).points == pytest.approx(
        read(walker.bvh(tmp_path / "a.bvh")).points, abs=1e-3
    )


def test_smpl_points_the_arms_the_same_way(actor, take, tmp_path):
    amass = actor(world=Rotation.from_euler("x", np.pi / 2))
    unused = np.array([{"a pickle": "that is never opened"}])
    path = amass.smpl(tmp_path / "take.npz", mocap_framerate=30.0, extra=unused)
    ours, theirs = (unit(h["wrist"] - h["shoulder"]) for h in (read(path), read(take)))
    assert ours == pytest.approx(theirs, abs=0.08)


def test_smpl_with_no_rate_takes_the_option(actor, tmp_path):
    path = actor.smpl(tmp_path / "take.npz")
    with pytest.raises(MhcError, match="--fps"):
        read(path)
    assert len(read(path, fps=60).points) == 51


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text.replace("\n", " \n\n"),
        lambda text: text.replace(" ", "\t").replace("\n{", " {"),
        str.lower,
        str.upper,
    ],
)
def test_bvh_as_it_is_really_saved(take, change):
    other = take.with_name("other.BVH.GZ")
    other.write_bytes(gzip.compress(change(take.read_text()).encode()))
    assert read(other).points == pytest.approx(read(take).points)


def test_bvh_with_positions_on_every_joint(actor, take):
    other = actor.bvh(take.with_name("other.bvh"), all_positions=True)
    assert read(other).points == pytest.approx(read(take).points, abs=1e-5)


@pytest.mark.parametrize(
    "names",
    [
        "Clav_{S} CC_Base_{S}_Upperarm CC_Base_{S}_Forearm CC_Base_{S}_Hand CC_Base_{S}_Foot",
        "clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s} foot_{s}",
        "DEF-shoulder.{S} DEF-upper_arm.{S} DEF-forearm.{S} DEF-hand.{S} DEF-foot.{S}",
        "{Side}Collar {Side}Shoulder {Side}Elbow {Side}Wrist {Side}Ankle",
        "{s}clavicle {s}humerus {s}radius {s}wrist {s}foot",
        "Bip01~{S}~Clavicle Bip01~{S}~UpperArm Bip01~{S}~Forearm Bip01~{S}~Hand Bip01~{S}~Foot",
        "Clavicle{Side} Shoulder{Side} Elbow{Side} Wrist{Side} Ankle{Side}",
    ],
)
def test_exporters_names(take, names):
    new = dict(zip(("Shoulder", "Arm", "ForeArm", "Hand", "Foot"), names.split(), strict=True))

    def rename(match):
        side = match[1]
        return new[match[2]].format(Side=side, S=side[0], s=side[0].lower()).replace("~", " ")

    other = take.with_name("other.bvh")
    other.write_text(re.sub(rf"(Left|Right)({'|'.join(new)})\b", rename, take.read_text()))
    assert read(other).points == pytest.approx(read(take).points)


@pytest.mark.parametrize("helper", ["LeftForeArmTwist", "LeftForeArm.001"])
def test_a_twist_bone_is_no_elbow(take, helper):
    hand = re.search(r"JOINT LeftHand.*?\}", text := take.read_text(), re.DOTALL)[0]
    split = f"JOINT {helper}\n{{\nOFFSET 0.13 0 0\n{hand.replace('0.26', '0.13')}\n}}"
    other = take.with_name("other.bvh")
    other.write_text(text.replace(hand, split))
    assert read(other).points == pytest.approx(read(take).points)


def test_a_joint_map_names_what_is_not_recognised(take):
    other, names = take.with_name("other.bvh"), take.with_name("map.toml")
    other.write_text(take.read_text().replace("LeftHand", "Bone12"))
    names.write_text('left_wrist = "Bone12"')
    mapped = read(other, joint_map=names)
    assert mapped.points == pytest.approx(read(take).points) and not mapped.remarks


def test_a_choice_of_animation_is_told(actor, tmp_path):
    path = actor.glb(tmp_path / "take.glb", names=("idle", "wave"))
    assert "'idle', 'wave'" in read(path).remarks[0].text
    assert read(path, animation="wave").remarks == ()
    with pytest.raises(MhcError, match="no animation 'run'"):
        read(path, animation="run")


@pytest.mark.parametrize("inline", [True, False])
def test_gltf_as_text_matches_glb(actor, tmp_path, inline):
    glb = actor.glb(tmp_path / "take.glb")
    text, buffer = glb.read_bytes()[20:].split(b"BIN\0", 1)
    document = json.loads(text[:-4])
    (tmp_path / "my take.bin").write_bytes(buffer)
    embedded = f"data:application/gltf-buffer;base64,{base64.b64encode(buffer).decode()}"
    document["buffers"][0]["uri"] = embedded if inline else "my%20take.bin"
    (gltf := tmp_path / "take.gltf").write_text(json.dumps(document), "utf-8-sig")
    assert np.array_equal(read(gltf).points, read(glb).points)


def test_a_cut_glb_is_refused(actor, tmp_path):
    glb = actor.glb(tmp_path / "take.glb")
    glb.write_bytes(glb.read_bytes()[:-8])
    with pytest.raises(MhcError, match="truncated"):
        read(glb)


def test_gltf_interpolations():
    keys, times = np.array([0.0, 2]), np.array([0.5, 3])
    assert _sample(keys, np.c_[[1.0, 5]], "LINEAR", times).ravel() == pytest.approx([2, 5])
    assert _sample(keys, np.c_[[1.0, 5]], "STEP", times).ravel() == pytest.approx([1, 5])
    square = np.c_[[0.0, 0, 0, 4, 4, 0]]  # t², with the unused outer slopes left at 0
    assert _sample(keys, square, "CUBICSPLINE", times).ravel() == pytest.approx([0.25, 4])


def test_toes_that_point_backwards_do_not_mirror_the_actor(take):
    other = take.with_name("other.bvh")
    other.write_text(take.read_text().replace("-0.06 0.13", "0 -0.13"))
    assert read(other)["wrist"] == pytest.approx(read(take)["wrist"])


def test_named_positions_may_be_left_handed(actor, tmp_path):
    human = read(actor(motion="kneel", seconds=0.6).bvh(tmp_path / "take.bvh"))
    times = 1e9 + np.arange(len(human.points)) * pose.DT
    left_handed = dict(zip(LANDMARKS, human.points.swapaxes(0, 1)[..., [0, 2, 1]], strict=True))
    assert human_from_positions(times, left_handed).points == pytest.approx(human.points, abs=1e-4)


def filmed(human, hidden=()):
    """What the pose model would give: from the hips, through a camera that looks down a little."""
    camera = Rotation.from_euler("zx", [-np.pi / 2, np.pi / 2 + 0.2]).as_matrix()
    landmarks = np.zeros((len(human.points), 33, 4))
    landmarks[:, MODEL_ORDER, :3] = (human.points - human.middle("hip")[:, None]) @ camera.T
    landmarks[:, MODEL_ORDER, 3] = [not name.endswith(hidden) for name in LANDMARKS]
    return np.arange(len(landmarks)) * pose.DT, landmarks


@pytest.mark.parametrize("swapped", [slice(40, 50), slice(0, 30), slice(30, 72)])
def test_video_is_levelled_and_travels(actor, tmp_path, swapped):
    human = read(actor(motion="walk").bvh(tmp_path / "walk.bvh"))
    times, landmarks = filmed(human)
    landmarks[swapped, MODEL_ORDER] = landmarks[
        swapped, np.reshape(MODEL_ORDER, (-1, 2))[:, ::-1].ravel()
    ]
    seen = human_from_landmarks(times, landmarks, Options())
    assert seen.mask.all()
    assert seen.middle("hip")[-1] == pytest.approx(human.middle("hip")[-1], rel=0.4, abs=0.05)
    assert np.abs(seen.heading).max() < 0.05
    assert unit(seen.middle("shoulder") - seen.middle("hip"))[:, 2].min() > np.cos(0.07)


def test_video_of_an_upper_body_gives_arms_only(take):
    seen = human_from_landmarks(*filmed(read(take), ("knee", "ankle", "toe")), Options())
    clip, report = retarget_human(seen)
    assert (clip.mask == pose.ARMS).all() and report.steps == 0
    assert np.ptp(clip.pose[:, pose.INDEX["left_shoulder_pitch"]]) > 1
    one_arm = human_from_landmarks(*filmed(read(take), ("ankle", "right_wrist")), Options())
    assert (one_arm.mask == pose.LIMBS["left_arm"]).all()


def test_video_of_nobody():
    with pytest.raises(MhcError, match="nobody"):
        human_from_landmarks(np.arange(30) / 30, np.zeros((30, 33, 4)), Options())


@pytest.mark.parametrize(
    ("name", "seconds", "travel"),
    [
        ("100style_rushed_walk.bvh.gz", 10.0, None),
        ("cmu_115_05_box_ascii.fbx.gz", 4.8, 0),
        ("cmu_12_01_walk_120fps.bvh.gz", 4.4, 4),
        ("cmu_91_54_turn_binary.fbx", 5.66, None),
        ("fair_wave_zup.bvh.gz", 7.0, 0),
        ("mesh2motion_human.glb", 1.2, 0),
        ("pose2sim_balance.mp4", 1.6, 0.5),
        ("rokoko_dance.bvh.gz", 10.1, 0),
        ("smplx_arms_forward.npz", 1.1, 0),
    ],
)
def test_real_files(shared, name, seconds, travel):
    human = read(shared / "mocap/formats" / name, start=0, fps=30 if name.endswith("npz") else None)
    assert len(human.points) * pose.DT == pytest.approx(seconds, abs=0.06)
    assert np.median(human.middle("hip")[:, 2]) == pytest.approx(0.87, abs=0.1)
    assert travel is None or human.middle("hip")[-1, 0] == pytest.approx(travel, abs=0.4)
