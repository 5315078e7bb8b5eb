"""FBX, binary or ASCII. Call it in a child process: ufbx's bindings can crash the interpreter."""

from pathlib import Path

import numpy as np
import ufbx

from mhc_core.errors import MhcError
from mhc_core.pose import RATE_HZ
from mhc_retarget.options import Options
from mhc_retarget.readers.files import read_bytes
from mhc_retarget.readers.rig import Rig, Transform, choose_animation, sample_times, transform_of

# The bindings free their objects twice, so none is let go before the process ends.
_alive: list[object] = []


def _span(scene: ufbx.Scene, take: ufbx.AnimStack) -> tuple[float, float]:
    """The times that the take states, or else those of its first and last keys."""
    if take.time_end > take.time_begin:
        return take.time_begin, take.time_end
    baked = ufbx.bake_anim(scene, animation := take.anim)
    _alive.extend([animation, baked])
    return baked.key_time_min, baked.key_time_max


def read_fbx(path: Path, options: Options) -> Rig:
    try:
        scene = ufbx.load_memory(
            read_bytes(path),
            ignore_geometry=True,
            ignore_embedded=True,
            inherit_mode_handling=ufbx.InheritModeHandling.COMPENSATE,
        )
    except ufbx.UfbxError as error:
        raise MhcError(f"truncated, or not an FBX file: {error}") from None
    nodes, stacks = list(scene.nodes), list(scene.anim_stacks)
    layers = [list(stack.layers) for stack in stacks]
    parents, settings = [node.parent for node in nodes], scene.settings
    _alive.extend([scene, nodes, stacks, layers, parents, settings])

    # Mixamo's files carry an empty take beside the real one.
    takes = [
        stack
        for stack, own in zip(stacks, layers, strict=True)
        if any(len(layer.anim_props) for layer in own)
    ]
    spans = [_span(scene, take) for take in takes]
    chosen, remarks = choose_animation(
        [(take.name, end - start) for take, (start, end) in zip(takes, spans, strict=True)],
        options.animation,
    )
    stated = settings.frames_per_second
    pace = options.fps / stated if options.fps else 1
    rate = stated if 20 <= stated * pace < RATE_HZ else RATE_HZ / pace
    times, animation = sample_times(*spans[chosen], rate), takes[chosen].anim
    _alive.append(animation)

    def local(joint: int) -> Transform:
        samples = [ufbx.evaluate_transform(animation, nodes[joint], t) for t in times.tolist()]
        return transform_of(*map(np.array, zip(*samples, strict=True)))

    indices = [-1 if parent is None else parent.typed_id for parent in parents]
    return Rig([node.name for node in nodes], indices, times / pace, local, stated, remarks)
