extends: thesis-2.1
description: Self and total time of the hot functions of shell_model, a stand-in for LSU3shell.

profile: {with: perf, show: functions}
