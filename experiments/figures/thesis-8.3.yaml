extends: thesis-8.1
description: Time and memory under each malloc, on dataset C of shell_model, a stand-in for LSU3shell.

set: {shell_model.dataset: C}
