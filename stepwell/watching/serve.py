"""The program that runs one file's handlers: `python -m stepwell.watching.serve FILE [OTHER...]`.

The other files add handlers to the first one's `Worker`. The watched folder is the current one,
and `STEPWELL_URL` names the stack.
"""

import logging
import signal
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

from stepwell.documents.python_files import import_file, import_name, traceback_text
from stepwell_client.worker import Worker, hosting


def main(files: list[Path]) -> None:
    # Code that is half written must not claim the tasks of a server that the file names.
    host = hosting.host = hosting.Host()
    sys.path[:0] = [*(str(import_name(file)[0]) for file in files), str(Path.cwd())]
    for file in files:
        import_file(file)
    # A file may have run its worker itself, in which case that has now stopped.
    if not host.has_run_one:
        _run([worker for worker in host.workers if worker.handlers] or [*host.workers])


def _run(workers: list[Worker]) -> None:
    def stop(*_: object) -> None:
        for worker in workers:
            worker.stop()

    signal.signal(signal.SIGTERM, stop)
    logging.basicConfig(format="%(message)s")
    for handler in (handler for worker in workers for handler in worker.handlers):
        print(f"handles {handler.process}/{handler.task}")
    with ThreadPoolExecutor(len(workers)) as threads:
        runs = [threads.submit(worker.run) for worker in workers]
        # With a timeout, since a signal that another thread takes does not end the wait.
        while not wait(runs, timeout=0.2, return_when=FIRST_COMPLETED).done:
            pass
        stop()
    for run in runs:
        run.result()


if __name__ == "__main__":
    try:
        main([*map(Path, sys.argv[1:])])
    except Exception as error:
        sys.exit(traceback_text(error))
