"""Real backups, made and restored as the manual says."""

import subprocess

from stepwell.local.programs import find_postgres


def dump(database_url, file):
    _run("pg_dump", "--format=custom", "--schema=stepwell", f"--file={file}", database_url)
    return file


def restore(database_url, file, *options):
    usual = ("--single-transaction", "--no-owner", "--no-privileges")
    _run("pg_restore", *usual, *options, f"--dbname={database_url}", file)


def _run(program, *arguments):
    subprocess.run([find_postgres() / program, *arguments], check=True, timeout=60)
