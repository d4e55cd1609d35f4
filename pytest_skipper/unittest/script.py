"""The file that Python was started on. Its import and its run are one, so an error has to be placed in either."""

import os
import sys
from pathlib import Path
from types import TracebackType

_MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")


def running_script() -> Path | None:
    """None unless it is named like a test module."""
    file = getattr(sys.modules.get("__main__"), "__file__", None)
    name = os.path.basename(file or "")
    is_test_module = name.startswith("test") or name.endswith("_test.py")
    return Path(file) if file and is_test_module and "--use-pytest" not in sys.argv else None


def is_under_main_guard(traceback: TracebackType) -> bool:
    """Whether the script was in its `if __name__ == "__main__"` block, which no import would have run.

    A launcher such as torch's `run_test.py` raises there to say that tests have failed.
    """
    import ast
    import linecache

    source = "".join(linecache.getlines(traceback.tb_frame.f_code.co_filename))
    for statement in ast.parse(source).body:
        if statement.lineno <= traceback.tb_lineno <= (statement.end_lineno or statement.lineno):
            return isinstance(statement, ast.If) and any(guard in ast.unparse(statement.test) for guard in _MAIN_GUARDS)
    return False
