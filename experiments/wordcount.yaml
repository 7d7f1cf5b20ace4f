description: WordCount, by the size of its vocabulary and the number of workers.

set: {workload: wordcount, duration: 0.5s}

sweep:
  keys: [1k, 100k]
  workers: [1, 2]

scales:
  quick:
    with_cores:
      8: {sweep: {workers: [1, 2, 4, 6]}}

plots:
  - {x: workers, y: throughput_per_s, by: keys, title: "WordCount, in lines of ten words"}
  - {x: workers, y: peak_rss_bytes, by: keys}
