"""The outputs of motion models, rigs with poor names, glTF's rarer forms, and phone video."""

import os
import pickle
import re
import subprocess
import zipfile

import numpy as np
import pytest
from imageio_ffmpeg import get_ffmpeg_exe
from scipy.spatial.transform import Rotation

from mhc_core.errors import MhcError
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.readers import read_human
from mhc_retarget.readers.frames import decode
from mhc_retarget.readers.smpl import JOINTS


def read(path, **options):
    return read_human(path, Options(**options))


def truth(actor):
    return pytest.approx(human_from_positions(actor.times, actor.positions()).points, abs=3e-3)


def smpl_joints(actor):
    found, hips = actor.positions(), actor.world_points()["Hips"]
    return np.stack([found.get(name.replace("foot", "toe"), hips) for name in JOINTS], axis=1)


@pytest.fixture
def walker(actor):
    return actor(motion="walk", fps=20)


@pytest.mark.parametrize(
    "arrange", [lambda j: j, lambda j: j[None], lambda j: j.transpose(1, 2, 0)]
)
def test_joint_positions(walker, tmp_path, arrange):
    np.save(path := tmp_path / "take.npy", arrange(smpl_joints(walker)))
    assert read(path).points == truth(walker)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_pickled_batch_as_mdm_saves_it(walker, tmp_path, order):
    batch = np.zeros((2, 22, 3, 60), np.float32, order)
    batch[1, ..., :41] = smpl_joints(walker).transpose(1, 2, 0)
    saved = {"motion": batch, "text": ["a", "b"], "lengths": np.array([30, 41]), "n": np.int64(2)}
    np.save(path := tmp_path / "results.npy", saved)
    assert read(path).points == truth(walker) and read(path, animation="1").points == truth(walker)


def test_humanml3d_features(walker, tmp_path):
    joints = smpl_joints(walker)
    to_root = Rotation.from_euler("y", 0.05 * np.arange(len(joints))[:, None])  # any turn will do
    root = joints[:, 0] * (1, 0, 1)
    features = np.zeros((len(joints), 263))
    features[:, 0], features[:, 3] = 0.025, joints[:, 0, 1]
    features[:-1, 1:3] = to_root[1:].apply(np.diff(root, axis=0))[:, ::2]
    features[:, 4:67] = np.hstack([to_root.apply(joints[:, j] - root) for j in range(1, 22)])
    np.save(path := tmp_path / "take.npy", features)
    assert read(path).points == truth(walker)
    features[:, -4:] = 0.43
    np.save(path, features)
    with pytest.raises(MhcError, match=r"normalised.*Std\.npy"):
        read(path)


@pytest.fixture
def amass(actor, tmp_path):
    path = actor(motion="jump").smpl(tmp_path / "amass.npz", fps=30)
    return dict(np.load(path)), pytest.approx(read(path).points, abs=1e-4)


def test_motion_x(amass, tmp_path):
    arrays, expected = amass
    rows = np.ones((len(arrays["poses"]), 322))
    rows[:, :156], rows[:, 309:312] = arrays["poses"], arrays["trans"]
    np.save(path := tmp_path / "take.npy", rows)
    assert read(path).points == expected


def test_gvhmr_results(amass, tmp_path):
    torch = pytest.importorskip("torch")
    arrays, expected = amass
    poses = torch.tensor(arrays["poses"]).float()  # its slices share a storage, with offsets
    world = {"global_orient": poses[:, :3], "body_pose": poses[:, 3:66]}
    world["transl"] = torch.tensor(arrays["trans"])
    camera = {name: torch.ones_like(values) for name, values in world.items()}
    saved = {"smpl_params_incam": camera, "smpl_params_global": world}
    torch.save(saved, path := tmp_path / "hmr4d_results.pt")
    assert read(path).points == expected


@pytest.mark.parametrize("kind", ["pt", "npy"])
def test_pickled_code_is_never_run(tmp_path, kind):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.save(tmp_path / "take.npy", {"motion": Code()})
    with zipfile.ZipFile(tmp_path / "take.pt", "w") as archive:
        archive.writestr("take/data.pkl", pickle.dumps(Code()))
    with pytest.raises(MhcError, match="mkdir, and no pickled code"):
        read(tmp_path / f"take.{kind}")
    assert not (tmp_path / "ran").exists()


def nameless(document):
    for node in document["nodes"]:
        del node["name"]


def test_vrm_animation_names_its_own_bones(actor, tmp_path):
    bones = {"UpperArm": "Arm", "LowerArm": "ForeArm", "Hand": "Hand"}
    bones |= {"UpperLeg": "UpLeg", "LowerLeg": "Leg", "Foot": "Foot", "Toes": "ToeBase"}

    def as_vrma(document):
        names = [node["name"].partition(":")[2] for node in document["nodes"]]
        human = {
            side.lower() + bone: {"node": names.index(side + joint)}
            for side in ("Left", "Right")
            for bone, joint in bones.items()
        }
        document["extensions"] = {"VRMC_vrm_animation": {"humanoid": {"humanBones": human}}}
        nameless(document)

    human = read(actor.glb(tmp_path / "take.vrma", edit=as_vrma))
    assert human.points == truth(actor) and not human.remarks


@pytest.mark.parametrize("seed", range(4))
def test_a_rig_with_no_names_is_known_by_its_shape(actor, tmp_path, seed):
    world = Rotation.create_group("O")[5 * seed]
    actor = actor(motion=["walk", "raise_left"][seed % 2], fps=50, world=world, scale=10.0**seed)
    human = read(actor.glb(tmp_path / "take.glb", edit=nameless))
    assert human.points == truth(actor) and "shape" in human.remarks[0].text


def test_a_nameless_twist_bone_is_no_elbow(actor, tmp_path):
    path = actor.bvh(tmp_path / "take.bvh")
    hand = re.search(r"JOINT LeftHand.*?\}", text := path.read_text(), re.DOTALL)[0]
    text = text.replace(hand, f"JOINT x\n{{\nOFFSET 0.13 0 0\n{hand.replace('0.26', '0.13')}\n}}")
    path.write_text(re.sub(r"JOINT \w+", "JOINT Bone", text))
    assert read(path).points == truth(actor)


def test_sparse_accessors(actor, tmp_path):
    actor = actor(fps=50)

    def sparse(document):
        """The last track's values all come as substitutions into zeros."""
        last = document["accessors"][-1]
        rows = np.arange(last["count"], dtype="<u2").tobytes()
        (tmp_path / "rows.bin").write_bytes(rows)
        document["buffers"].append({"uri": "rows.bin"})
        document["bufferViews"].append({"buffer": 1})
        for accessor in document["accessors"][1:]:
            values = {key: accessor.pop(key) for key in ("bufferView", "byteOffset")}
            indices = {"bufferView": 1, "componentType": 5123}
            accessor["sparse"] = {"count": last["count"], "indices": indices, "values": values}

    assert read(actor.glb(tmp_path / "take.glb", edit=sparse)).points == truth(actor)


def test_animations_with_one_name_are_both_there(actor, tmp_path):
    def second_is_partial(document):
        document["animations"][1]["channels"] = document["animations"][1]["channels"][::2]

    path = actor(fps=50).glb(tmp_path / "take.glb", ("wave", "wave"), second_is_partial)
    assert read(path).points == truth(actor(fps=50))
    assert np.ptp(read(path, animation="wave#2").points, axis=0).max() < 1e-6


@pytest.mark.parametrize("kind", ["bvh", "glb", "smpl", "fbx"])
def test_fps_overrides_the_rate_that_a_file_states(actor, tmp_path, kind):
    path = tmp_path / f"take.{kind.replace('smpl', 'npz')}"
    getattr(actor(fps=24), kind)(path, **({"fps": 24} if kind == "smpl" else {}))
    human = read(path, fps=12)
    assert len(human.points) == 201 and "in place of its own 24" in human.remarks[0].text
    assert human.points[::2] == pytest.approx(read(path).points, abs=0.01)


def ffmpeg(*arguments):
    subprocess.run([get_ffmpeg_exe(), "-v", "error", *map(str, arguments)], check=True)
    return arguments[-1]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Six seconds with one keyframe, white on the left."""
    picture = "color=black:64x32:30:6,drawbox=0:0:32:32:white:fill"
    path = tmp_path_factory.mktemp("video") / "take.mp4"
    return ffmpeg("-f", "lavfi", "-i", picture, "-g", 999, "-movflags", "faststart", path)


def test_a_phones_rotation_flag_turns_the_picture(video, tmp_path):
    turned = ffmpeg("-display_rotation", 90, "-i", video, "-c", "copy", tmp_path / "phone.mov")
    _, _, size, frames = decode(turned)
    picture = np.frombuffer(b"".join(frames), np.uint8).reshape(-1, 64, 32, 3)[0]
    assert size == (32, 64) and picture[:30].max() < 30 and picture[34:].min() > 220


def test_a_video_trimmed_without_encoding_is_whole_and_a_cut_file_is_not(video, tmp_path):
    trimmed = ffmpeg("-ss", 4, "-i", video, "-c", "copy", tmp_path / "trimmed.mp4")
    assert len(list(decode(trimmed)[3])) == pytest.approx(60, abs=2)
    data = video.read_bytes()
    (cut := tmp_path / "cut.mp4").write_bytes(data[: (data.index(b"mdat") + len(data)) // 2])
    with pytest.raises(MhcError, match="truncated"):
        list(decode(cut)[3])
