"""The processors that can run the filter."""

from .cpu import Device


def device_named(name: str) -> type[Device]:
    if name == "cpu":
        return Device
    from .cuda import open_device

    return open_device()
