"""Work spread over this machine's cores or a Ray cluster, and the journal that lets it resume."""
