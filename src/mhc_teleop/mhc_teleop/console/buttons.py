"""Buttons that tell the user when what they asked for is refused."""

from collections.abc import Callable
from typing import Any

import viser

from mhc_core.errors import MhcError


def on_click(button: Any, action: Callable[[viser.ClientHandle], object]) -> None:
    def click(event: viser.GuiEvent[Any]) -> None:
        if browser := event.client:
            try:
                action(browser)
            except (MhcError, OSError) as error:
                browser.add_notification("Not done", str(error), color="red", auto_close_seconds=6)

    button.on_click(click)
