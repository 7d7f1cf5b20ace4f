extends: power-6
description: Latency and power of a pipeline at 100,000 messages a second, against its stages.

set: {rate: 100k}
