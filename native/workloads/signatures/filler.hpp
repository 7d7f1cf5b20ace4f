#pragma once

// Made-up content, of exactly `size` bytes.

#include <cstddef>
#include <random>
#include <string>

namespace headrace::detail {

/// As in images and archives.
std::string random_bytes(std::size_t size, std::mt19937_64& random);

/// Letters and digits.
std::string random_name(std::size_t size, std::mt19937_64& random);

/// HTML with scripts.
std::string random_page(std::size_t size, std::mt19937_64& random);

}  // namespace headrace::detail
