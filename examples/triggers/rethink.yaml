name: rethink
beliefs: { workspace: launch, statuses: [INVALIDATED, NEEDS_REVISION] } # without statuses, any
agent: reviewer
