"""What spans the other packages: stream settings, retention, backups and the running service."""
