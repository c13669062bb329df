"""For the commands that work on the database itself, with no server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from stepwell_client.errors import StepwellError, Unavailable

if TYPE_CHECKING:
    from stepwell_engine.engine import Database


@contextmanager
def open_database() -> Iterator["Database"]:
    """Open STEPWELL_DATABASE_URL. The errors of the engine leave as those of the client."""
    from stepwell_engine import errors
    from stepwell_engine.engine import Database
    from stepwell_engine.preflight import check_database
    from stepwell_engine.settings import read_database_url

    try:
        url = read_database_url()
        check_database(url)
        with closing(Database(url, max_connections=1)) as database:
            yield database
    except errors.Unavailable as error:
        raise Unavailable(str(error)) from None
    except errors.EngineError as error:
        raise StepwellError(str(error)) from None
