"""The worker protocol. All of it runs on the loop of `premise._loop`."""
