"""What can go wrong between a built `out/` and a device."""


class DeviceError(Exception):
    """The library cannot be loaded, or the device cannot run it."""


class PlanError(ValueError):
    """The planner refused an op. `code` is "argument", "variant", "feature" or "limit"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
