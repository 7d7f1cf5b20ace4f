#pragma once

// The pattern late_merge. Its threads meet only at junctions, so it adds no thread and no channel.

#include <string>
#include <vector>

#include "wiring.hpp"

namespace headrace::detail {

/// Makes a thread wait while its closed slices are far ahead of another's, as all would be kept.
Exits keep_in_step(Wiring& wiring, Exits input);

/// Merges the closed slices that each of `input` sends, and gives them to the node of `make_last`.
/// They meet in pairs, so that no lock is wanted by more than two threads.
Exits merge_slices(Wiring& wiring, Exits input, const std::string& name, const Slicing& slicing,
                   const Windows& windows, const Query::Factory& make_last);

/// Brings the rows of all `input` to one of `shards` nodes, which their key ids choose.
Exits meet(Wiring& wiring, Exits input, const std::string& name, const Query::Factory& make,
           std::size_t shards);

}  // namespace headrace::detail
