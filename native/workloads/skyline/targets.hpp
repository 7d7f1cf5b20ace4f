#pragma once

// Compiles a loop, `Loop::run<Lanes>`, once for each instruction set.

#include "headrace/platform/cpu.hpp"
#include "skyline/lanes.hpp"

namespace headrace::detail {

struct PortableTarget {
  template <class Loop, class... Arguments>
  __attribute__((flatten)) static void run(Arguments... arguments) {
    Loop::template run<PortableLanes>(arguments...);
  }
};

#ifdef __x86_64__

struct Avx2Target {
  template <class Loop, class... Arguments>
  __attribute__((target("avx2"), flatten)) static void run(Arguments... arguments) {
    Loop::template run<Avx2Lanes>(arguments...);
  }
};

struct Avx512Target {
  template <class Loop, class... Arguments>
  __attribute__((target("avx512f,avx512dq"), flatten)) static void run(Arguments... arguments) {
    Loop::template run<Avx512Lanes>(arguments...);
  }
};

#endif

/// Calls `action` with the target for `isa`.
template <class Action>
auto with_target([[maybe_unused]] VectorIsa isa, Action action) {
#ifdef __x86_64__
  if (isa == VectorIsa::avx512) return action(Avx512Target{});
  if (isa == VectorIsa::avx2) return action(Avx2Target{});
#endif
  return action(PortableTarget{});
}

}  // namespace headrace::detail
