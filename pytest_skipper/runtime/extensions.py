"""What a project or a vendor can tell a run that Skipper can't find out by itself."""

from pytest_skipper.compat import torch_devices


class Extensions:
    """These answers leave everything to Skipper. The pytest plugin has a subclass that asks its hooks."""

    def fact(self, name: str) -> object:
        """A fact about the run, or None to have it detected."""
        return None

    def has(self, capability: str, device: str) -> bool | None:
        """Whether the device has the capability, or None to have that detected."""
        return None

    def check_device(self) -> None:
        """Raise if the device can no longer be used in this process."""
        torch_devices.check_devices()

    def device_problem(self) -> str | None:
        """Why the device is unusable, if it is. An error that is raised only once hasn't poisoned it."""
        for _ in range(2):
            try:
                self.check_device()
            except Exception as error:
                problem = f"the device is no longer usable: {type(error).__name__}: {error}"
            else:
                return None
        return problem
