extends: thesis-8.1
description: Time and memory of each malloc on dataset B of shell_model, a stand-in for LSU3shell.

set: {shell_model.dataset: B}

claims:
  5: null  # The thesis counts switches on dataset A only.

paper:
  values:
    - {name: Memory of LLAlloc over the others, section: 8.1, value: 4, qualifier: about}
