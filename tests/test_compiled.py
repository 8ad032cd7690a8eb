import os
import subprocess
import sys
from pathlib import Path

LOOP = """
import sys
import cuelearn_lite
assert "numba" not in sys.modules, "importing the package must stay quick"

from cuelearn_lite._compiled import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), double.stats.cache_path)
"""


def test_compiling_works_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    # A file in a folder's place stops even root from writing there.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = os.environ | folders | {"PYTHONPATH": str(Path(__file__).parents[1])}
    printed = subprocess.check_output([sys.executable, tmp_path / "loop.py"], env=environment)
    assert printed.split()[0] == b"42"
    assert sys.platform == "win32" or printed.split()[1] == b"None"
