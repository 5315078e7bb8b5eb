"""The console's clip picker."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import viser

from mhc_core import pose
from mhc_core.client import Client, Motion
from mhc_core.clip import clip_files
from mhc_core.errors import MhcError
from mhc_core.files import SHIPPED_CLIPS
from mhc_teleop.console.buttons import on_click
from mhc_teleop.player.showing import Showing

_PARTS = {name.replace("_", " "): mask for name, mask in pose.LIMBS.items()}
_PARTS["root"] = pose.ROOT_MASK


class Player:
    def __init__(self, gui: viser.GuiApi, client: Client, featured: Showing | None) -> None:
        self._client, self._featured = client, featured
        self._motion: Motion | None = None
        self._files = {featured.clip.stem: featured.clip} if featured else {}
        self._files |= {str(f.relative_to(SHIPPED_CLIPS).with_suffix("")): f for f in clip_files()}
        with gui.add_folder("Clip"):
            self._choice = gui.add_dropdown("Clip", tuple(self._files))
            self._parts = {name: gui.add_checkbox(f"Follow {name}", True) for name in _PARTS}
            self._loop = gui.add_checkbox("Loop", featured is not None)
            self.ghost = gui.add_checkbox("Show ghost", True)
            on_click(gui.add_button("Play"), lambda _: self.play())
            on_click(gui.add_button("End clip"), lambda _: self.end())
            on_click(gui.add_button("Save video"), self._save_video)

    def play(self) -> None:
        self.end()
        chosen = (_PARTS[name] & box.value for name, box in self._parts.items())
        self._file = self._files[self._choice.value]
        self._motion = self._client.play(self._file, np.any(list(chosen), 0), self._loop.value)

    def end(self) -> None:
        if self._motion:
            self._motion.cancel()

    @property
    def playing(self) -> bool:
        return bool(self._motion and not self._motion.done)

    def bones(self) -> np.ndarray | None:
        """The human behind the clip that is playing, if its source is at hand."""
        featured, motion = self._featured, self._motion
        if not (featured and motion and self.playing and self._file == featured.clip):
            return None
        return featured.bones_at(motion.steps)

    def _save_video(self, browser: viser.ClientHandle) -> None:
        """In a process of its own, so that rendering cannot hold up this one."""
        clip, featured = self._files[self._choice.value], self._featured
        browser.add_notification("Rendering", "The video will download.", auto_close_seconds=5)
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder) / f"{clip.stem}.mp4"
            command = [sys.executable, "-m", "mhc_core", "play", str(clip.resolve()), "--headless"]
            if featured and featured.source and clip == featured.clip:
                command += ["--source", str(featured.source.resolve())]
            run = subprocess.run([*command, "--video", str(video)], capture_output=True, text=True)
            if not video.exists():
                raise MhcError(run.stderr.strip().splitlines()[-1])
            browser.send_file_download(video.name, video.read_bytes(), save_immediately=True)
