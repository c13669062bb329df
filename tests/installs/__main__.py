"""Installs both packages as users do, from wheels and from git, and uses them: `make installs`.

The git URL gives what is committed, and the wheels what is in the working tree.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stepwell.local.processes import Process, Supervisor
from tests.support.stack import clean_environ

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
UV = os.path.abspath(shutil.which(sys.argv[1]))  # noqa: PTH100
ENVIRON = {name: value for name, value in clean_environ().items() if name != "PYTHONPATH"}
MOST_CLIENT_PACKAGES = 15


def run(*command, cwd, **environ):
    done = subprocess.run(command, cwd=cwd, env=ENVIRON | environ, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def pip(venv, *arguments):
    return run(UV, "pip", *arguments, "--python", venv, cwd=venv)


def install(venv, source):
    """Make an environment with just that in it, say how large it is, and count its packages."""
    run(UV, "venv", "--python", sys.executable, venv, cwd=venv.parent)
    pip(venv, "install", source)
    count = len(json.loads(pip(venv, "list", "--format=json")))
    size = sum(file.stat().st_size for file in (venv / "lib").rglob("*") if file.is_file())
    print(f"{venv.name}: {count} packages, {size / 1e6:.1f} MB without bytecode", flush=True)
    return count


def use(folder, main, client):
    stepwell, project = main / "bin/stepwell", folder / "project"
    run(stepwell, "init", project, cwd=folder)
    run(stepwell, "test", ".", cwd=project)
    with Supervisor() as supervisor:
        command = [str(stepwell), "dev", "--port=0", "--watch", "."]
        dev = Process(
            supervisor, "dev", command, ready_text="open the console", env=ENVIRON, cwd=project
        )
        dev.wait_until_ready()
        url = dev.output().partition("Open the console at ")[2].split()[0]
        order = ["--set", "item=tea", "--set", "quantity=3"]
        assert "13.50" in run(
            stepwell, "run", "quote", *order, "--wait", cwd=project, STEPWELL_URL=url
        )
        print("  stepwell ran init, test, dev and the new project's process", flush=True)

        pip(client, "install", "celery[redis]==5.5.*", "fastapi")
        pip(client, "check")
        run(
            client / "bin/python",
            shutil.copy(HERE / "shop.py", folder),
            cwd=folder,
            STEPWELL_URL=url,
        )
        print("  the client, beside Celery 5.5, started an instance from FastAPI and served it")


def check_types(folder, main):
    file = shutil.copy(HERE / "typed.py", folder)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--disallow-any-unimported"]
    run(*mypy, "--python-executable", main / "bin/python", file, cwd=folder)
    print("mypy knows the public types")


def check_both_together(main, main_source, client_source):
    importing = [main / "bin/python", "-c", "from stepwell import Client"]
    pip(main, "install", client_source)
    pip(main, "check")
    run(*importing, cwd=main)
    pip(main, "uninstall", "stepwell-client")
    broken = subprocess.run(importing, cwd=main, env=ENVIRON, capture_output=True, text=True)
    assert "Install stepwell again" in broken.stderr
    pip(main, "install", "--reinstall-package", "stepwell", main_source)
    run(*importing, cwd=main)
    print("both can be installed together, and removing the client is explained")


def wheel(project, folder):
    run(UV, "build", "--wheel", "--out-dir", folder, project, cwd=folder.parent)
    return next(folder.glob("*.whl"))


with tempfile.TemporaryDirectory() as scratch:
    top = Path(scratch)
    git = f"git+{ROOT.as_uri()}@{run('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
    sources = {
        "wheel": (wheel(ROOT, top / "main"), wheel(ROOT / "client", top / "client")),
        "git": (f"stepwell @ {git}", f"stepwell-client @ {git}#subdirectory=client"),
    }
    for way, (main_source, client_source) in sources.items():
        folder = top / way
        folder.mkdir()
        main, client = folder / f"stepwell-from-{way}", folder / f"client-from-{way}"
        install(main, main_source)
        assert install(client, client_source) <= MOST_CLIENT_PACKAGES
        use(folder, main, client)
    check_types(folder, main)
    check_both_together(main, *sources["wheel"])
