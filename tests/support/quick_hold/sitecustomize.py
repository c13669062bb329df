"""On `PYTHONPATH`, this makes the API and workers notice a hold or a trouble ten times as soon."""

import sys

if {"stepwell_api", "stepwell_workers"}.intersection(sys.orig_argv):
    from stepwell_workers.shared.patching import patch_standard_library

    patch_standard_library()

    from stepwell_workers.shared import hold_watcher, trouble_watcher

    hold_watcher.PERIOD_S /= 10
    trouble_watcher.PERIOD_S /= 10
