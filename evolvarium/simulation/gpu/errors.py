"""What a failing GPU raises."""


class DeviceError(OSError):
    pass
