"""`python -m stepwell_api [--host H] [--port P]`"""

import os

if __name__ == "__main__":
    os.environ.setdefault("GEVENT_TRACK_GREENLET_TREE", "0")
    from gevent import monkey

    # Whatever imports ssl or psycopg before this would block every greenlet.
    monkey.patch_all()

    from stepwell_api.server import main

    main()
