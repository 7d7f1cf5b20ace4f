#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "signatures/matcher.hpp"

namespace headrace::detail {

/// Of 16 to 64 bytes: binary code, scripts, and variants that start like an earlier one.
Signatures generate_signatures(std::size_t count, std::uint64_t seed);

/// Each follows its length, which is two bytes, the low one first. Throws `std::invalid_argument`
/// if there is none, or a length is out of range.
Signatures unpack_signatures(std::span<const std::uint8_t> column);

}  // namespace headrace::detail
