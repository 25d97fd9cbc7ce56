"""A button that uploads one file into the kernel's memory, however large a photograph it is."""

import io
from pathlib import Path
from typing import Any

import anywidget
import traitlets


class FileChooser(anywidget.AnyWidget):
    """`value` becomes each chosen file: an `io.BytesIO` with the `name` and `size` it had.

    A file over `max_bytes` arrives empty.
    """

    _esm = Path(__file__).with_suffix(".js")

    description = traitlets.Unicode().tag(sync=True)
    max_bytes = traitlets.Int(200_000_000).tag(sync=True)
    value = traitlets.Any()

    def __init__(self, label: str) -> None:
        super().__init__(description=label, layout={"margin": "0 8px"})
        self._arriving: Any = io.BytesIO()
        self.on_msg(lambda _widget, message, buffers: self._receive(message, buffers))

    def choose(self, name: str, content: bytes) -> None:
        """Do what choosing a file in the browser does."""
        self._receive({"start": 0}, [content])
        self._receive({"name": name, "size": len(content)}, [])

    def _receive(self, message: dict, buffers: list) -> None:
        if "start" in message:
            self._arriving.seek(message["start"])
            self._arriving.write(buffers[0])
            self._arriving.truncate()  # what an abandoned upload left
            return
        file, self._arriving = self._arriving, io.BytesIO()
        file.name, file.size = message["name"], message["size"]
        self.value = file
