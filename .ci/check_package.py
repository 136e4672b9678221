"""Install the last commit from a wheel and from a git URL, and use it outside the checkout."""

import csv
import os
import random
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]


def install(requirement: str, folder: Path) -> Path:
    """The `mdv-dash` command of a new environment, which borrows only the dependencies of this one."""
    venv.create(folder, symlinks=True)
    options = "--python", folder / "bin/python", "install", "--no-deps", "--no-compile"
    subprocess.run([*PIP, *options, requirement], check=True)
    # A path named in a .pth file is not searched for further ones, so the editable checkout stays out.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/mdv-dash"


def installed(folder: Path) -> dict[str, bytes]:
    site = next(folder.glob("lib/*/site-packages"))
    paths = [*site.glob("mdv_dash/**/*"), *site.glob("mdv_dash-*/entry_points.txt")]
    return {path.relative_to(site).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def check_score(command: Path) -> None:
    rng = random.Random(0)
    table = "a,b\n" + "".join(f"{rng.gauss(0, 1)},{rng.gauss(0, 1)}\n" for _ in range(200)) + "40.5,0.5\n"
    scored = subprocess.run(
        [command, "score", "-q"], input=table, stdout=subprocess.PIPE, text=True, check=True
    )
    rows = list(csv.DictReader(scored.stdout.splitlines()))
    assert (len(rows), rows[-1]["mdv_kind"]) == (201, "extreme value"), rows[-1]


def check_serve(command: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def get(path: str) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/{path}", timeout=60) as response:
            return response.read()

    with subprocess.Popen(
        [command, "serve", "--port", str(port), "--data-dir", "data", "--no-browser"]
    ) as server:
        try:
            deadline = time.monotonic() + 60
            while True:
                try:
                    assert get("healthz") == b"OK"
                    break
                except OSError:
                    assert server.poll() is None and time.monotonic() < deadline, "The server did not start."
                    time.sleep(0.2)
            for asset in Path("clone/assets").glob("*.*"):
                assert get(f"assets/{asset.name}") == asset.read_bytes(), asset.name
        finally:
            server.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(["git", "clone", "--quiet", ROOT, "clone"], check=True)
        subprocess.run([*PIP, "wheel", "--no-deps", "./clone"], check=True)
        from_wheel, from_git = Path(folder, "from-wheel"), Path(folder, "from-git")
        command = install(str(next(Path().glob("*.whl"))), from_wheel)
        install(f"git+{ROOT.as_uri()}", from_git)
        files = installed(from_wheel)
        assert {"mdv_dash/examples/data/CREDITS.md", "mdv_dash/examples/data/columbus.csv"} <= files.keys()
        # So what holds for one holds for the other, and the kernels are compiled once.
        assert files == installed(from_git), "The wheel and the git URL install different files."
        check_score(command)
        check_serve(command)
        print("A wheel and a git URL install the same files, and score and serve work from them.")


if __name__ == "__main__":
    main()
