#pragma once

// A file of tables is compiled once for each hash that is asked of it.

#include "lookup/table_benchmark.hpp"

#ifdef HEADRACE_XXHASH
#ifndef __clang_analyzer__  // which finds null pointers in it that cannot occur
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>
#endif

namespace headrace::detail {

#ifdef HEADRACE_XXHASH
struct ChosenHash {
  [[gnu::flatten]] std::size_t operator()(const Labels& labels) const noexcept {
    return XXH64(labels.bytes.data(), labels.bytes.size(), 0);
  }
};
#else
using ChosenHash = HashCombine;
#endif

}  // namespace headrace::detail

/// Declares the maker of `lookup.table=name`.
#define HEADRACE_TABLE(name) \
  extern "C" [[gnu::visibility("default")]] const TableMaker headrace_table_##name
