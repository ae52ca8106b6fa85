name: inspect
memory: { scope: plant, origins: [anomaly] }
cooldown: { key: '${event.stream.series}', durationMs: 3600000 }
agent: inspector
