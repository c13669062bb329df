import time


def wait_until(condition, timeout=30):
    """Poll until `condition()` is truthy, and return that value."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"the condition still gave {value!r} after {timeout} s")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
