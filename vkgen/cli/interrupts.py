"""Imported first, so that Ctrl-C gives no traceback even before click is there to catch it."""

import sys

_report = sys.excepthook
sys.excepthook = lambda kind, *rest: None if kind is KeyboardInterrupt else _report(kind, *rest)
