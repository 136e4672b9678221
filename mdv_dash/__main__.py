from mdv_dash.cli import main

raise SystemExit(main())
