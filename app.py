"""`python app.py` is `mdv-dash serve`. Imported, this module gives a WSGI server `app` and `server`."""

import os
import sys

if __name__ == "__main__":
    from mdv_dash.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))

from mdv_dash.web.app import create_app
from mdv_dash.web.guard import Access
from mdv_dash.web.server import data_folder, quota
from mdv_dash.workspace.tenancy import Tenancy
from mdv_dash.workspace.workspace import Workspace

# Where the WSGI server listens is unknown here, so without a token only this machine is answered.
_token = os.environ.get("MDV_DASH_TOKEN") or None
_tenancy = Tenancy(data_folder())
_workspace = Workspace(data_folder(), quota=quota(None, shared=_token is not None))
app = create_app(_workspace, Access(_token, shared=_token is not None))
server = app.server
