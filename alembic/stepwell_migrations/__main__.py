"""Write the script of the next migration: `python -m stepwell_migrations "What it adds"`."""

import argparse

from alembic import command

from stepwell_migrations import alembic_config, head_revision

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the script of the next migration.")
    parser.add_argument("summary")
    summary = parser.parse_args().summary
    command.revision(alembic_config(), summary, rev_id=f"{int(head_revision()) + 1:04}")
