#pragma once

#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Serves the messages of one thread. Any thread may free them.
using Allocator = std::pmr::memory_resource;

/// "malloc" passes every request on to whichever library serves `malloc` in this process.
std::unique_ptr<Allocator> make_allocator(std::string_view name);

std::vector<std::string> allocator_names();

}  // namespace headrace::detail
