import subprocess
import sys
import zipfile

from stepwell_engine.preflight import REVISIONS

PACKAGES = {
    "stepwell",
    "stepwell_api",
    "stepwell_engine",
    "stepwell_migrations",
    "stepwell_schema",
    "stepwell_workers",
}

MIGRATE = """
import sys
sys.path.insert(0, sys.argv[1])
import stepwell_migrations
assert stepwell_migrations.__file__.startswith(sys.argv[1])
stepwell_migrations.upgrade(sys.argv[2])
print(*stepwell_migrations.revisions())
"""


def test_the_wheel_holds_every_package_and_can_migrate(pytestconfig, tmp_path, databases):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path]
    subprocess.run([*build, pytestconfig.rootpath], check=True, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    unpacked = tmp_path / "unpacked"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(unpacked)

    assert {path.name for path in unpacked.iterdir() if path.suffix != ".dist-info"} == PACKAGES
    with databases.postgres(migrated=False) as url:
        applied = subprocess.check_output([sys.executable, "-c", MIGRATE, unpacked, url], text=True)
    assert tuple(applied.split()) == REVISIONS
