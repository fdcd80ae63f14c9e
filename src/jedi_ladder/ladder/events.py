"""Server-sent events, read from bytes that may be split anywhere."""

_FIELDS = (b"data", b":", b"event", b"id", b"retry", b"error")


class EventReader:
    """Gives each event's data. A body that is no event stream is kept whole, in `other`."""

    def __init__(self) -> None:
        self.other: list[bytes] = []
        self._begun = False
        self._unfinished: list[bytes] = []
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> list[bytes]:
        if self.other:
            self.other.append(piece)
            return []
        self._unfinished.append(piece)
        if b"\n" not in piece:
            return []
        text = b"".join(self._unfinished)
        if not self._begun:
            text = text.removeprefix(b"\xef\xbb\xbf").lstrip()
            self._begun = bool(text)
            if text and not text.startswith(_FIELDS):
                self.other.append(text)
                return []
        *lines, rest = text.split(b"\n")
        self._unfinished = [rest]
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif line.startswith(b"error:"):  # llama.cpp's own field
                events.append(b'{"error":%s}' % line[6:])
            elif self._data and not line.strip():
                if data := b"\n".join(self._data).strip():
                    events.append(data)
                self._data = []
        return events

    def close(self) -> list[bytes]:
        """The last event, if the body ended without the blank line after it."""
        return self.feed(b"\n\n")
