import threading
from concurrent.futures import Future

import pytest


@pytest.fixture
def run():
    """Runs a worker in a thread until the test ends. Gives the future of `run()`."""
    running = []

    def start(worker):
        ended = Future()

        def work():
            try:
                ended.set_result(worker.run())
            except Exception as error:
                ended.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        running.append((worker, ended))
        return ended

    yield start
    for worker, ended in running:
        worker.stop()
        ended.exception(timeout=30)
