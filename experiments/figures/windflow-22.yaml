extends: windflow-21
description: Throughput of the Yahoo benchmark with one campaign, which a key_farm cannot split.

set: {keys: 1}
sweep: {pattern: [key_farm, win_mapreduce]}
