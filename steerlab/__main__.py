"""``python -m steerlab`` is the same as ``steerlab``."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
