"""`python -m stepwell_api [--host H] [--port P]`"""

from stepwell_workers.shared.patching import patch_standard_library

if __name__ == "__main__":
    patch_standard_library()

    from stepwell_api.server import main

    main()
