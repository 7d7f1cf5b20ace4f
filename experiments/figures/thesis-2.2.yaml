extends: thesis-2.1
description: Self and total time of the hot functions of shell_model, a stand-in for LSU3shell.

profile: {with: perf, show: functions, title: The hottest functions}

claims:
  1:
    text: In self time, the allocator has the first function and three of the first five.
    paper: the first three by its table, and four of five by its text
    cores: 8
    tests:  # Three are in the top five if the allocator's third is ahead of the others' third.
      - share: functions.self_s
        of: {in_allocator: true, rank: 1}
        above: {in_allocator: false, rank: 1}
      - share: functions.self_s
        of: {in_allocator: true, rank: 3}
        above: {in_allocator: false, rank: 3}
    reduced: {cores: 2}
    marks: [calibration]

paper:
  caption: >-
    In the thesis, glibc's allocator leads in self time. Its functions are set against the two of
    the hash table, which take 1,610 s together.
  values:
    - name: Self time of the allocator over the look-ups, in s
      section: Figure 2.2
      value: 6856 / 1610
      claim: 1
      ours:
        share: functions.self_s
        of: {in_allocator: true}
        over: {function: "headrace::detail::shell::look_up_coefficient"}
    - name: Self time of malloc over the look-ups
      section: Figure 2.2
      value: 2498 / 1610
      claim: 1
      ours:
        share: functions.self_s
        of: {function: malloc}
        over: {function: "headrace::detail::shell::look_up_coefficient"}
    - name: Self time of _int_free over the look-ups
      section: Figure 2.2
      value: 2039 / 1610
      claim: 1
      ours:
        share: functions.self_s
        of: {function: _int_free}
        over: {function: "headrace::detail::shell::look_up_coefficient"}
    - name: Self time of _int_malloc over the look-ups
      section: Figure 2.2
      value: 1586 / 1610
      claim: 1
      ours:
        share: functions.self_s
        of: {function: _int_malloc}
        over: {function: "headrace::detail::shell::look_up_coefficient"}
    - {name: Self time of __libc_malloc, section: Figure 2.2, value: 2497.943, unit: s}
    - {name: Self time of _int_free, section: Figure 2.2, value: 2038.622, unit: s}
    - {name: Self time of _int_malloc, section: Figure 2.2, value: 1585.555, unit: s}
    - {name: "Self time of HashFixed, of floats", section: Figure 2.2, value: 1257.300, unit: s}
    - {name: Self time of memcmp, section: Figure 2.2, value: 1155.760, unit: s}
    - {name: "Self time of SU3::mult", section: Figure 2.2, value: 1017.657, unit: s}
    - {name: "Self time of RME::RME", section: Figure 2.2, value: 882.831, unit: s}
    - {name: Self time of cfree, section: Figure 2.2, value: 733.934, unit: s}
    - {name: Self time of GetRelevantTensorGroups, section: Figure 2.2, value: 456.164, unit: s}
    - name: Self time of CalculateME_nonDiagonal_Scalar
      section: Figure 2.2
      value: 435.838
      unit: s
    - {name: Self time of GetRMECalculator, section: Figure 2.2, value: 426.367, unit: s}
    - {name: "Self time of HashFixed, of pointers", section: Figure 2.2, value: 352.519, unit: s}
    - {name: "Self time of CTensorStructure::Couple", section: Figure 2.2, value: 197.217, unit: s}
    - {name: Self time of GetWigner9lm, section: Figure 2.2, value: 113.658, unit: s}
    - {name: "Self time of CRMECalculator::Couple", section: Figure 2.2, value: 101.751, unit: s}
    - {name: Self time of GetWigner9j, section: Figure 2.2, value: 54.063, unit: s}
