import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_is_pure_python_and_holds_the_whole_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    sources = {path for path in (ROOT / "src").rglob("*.*") if "__pycache__" not in path.parts}
    assert {path.relative_to(ROOT / "src").as_posix() for path in sources} <= set(zipfile.ZipFile(wheel).namelist())
