"""The embedded stack's desk: `python -m finance_assets.desk HOST PORT`."""

import sys

from finance_assets.desk.app import serve
from finance_assets.settings import load_settings

serve(load_settings(), sys.argv[1], int(sys.argv[2]))
