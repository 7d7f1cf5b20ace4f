#include "signatures/signature_list.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>

#include "signatures/filler.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kShortest = 16;
constexpr std::size_t kLongest = 64;

/// Harmless pages have these too, so a matcher cannot rule them out at their first bytes.
constexpr auto kScriptOpenings = std::to_array<std::string_view>(
    {"<script>", "eval(", "unescape(", "document.", "<iframe ", "function "});

std::string next_signature(const Signatures& earlier, std::mt19937_64& random) {
  const std::size_t size = kShortest + random() % (kLongest - kShortest + 1);
  const std::uint64_t kind = random() % 8;
  if (kind < 2) {
    const std::string opening(kScriptOpenings[random() % kScriptOpenings.size()]);
    return opening + random_name(size - opening.size(), random);
  }
  if (kind == 2 && !earlier.empty()) {
    const std::string& relative = earlier[random() % earlier.size()];
    const std::string shared = relative.substr(0, std::min(size, relative.size()) / 2);
    return shared + random_bytes(size - shared.size(), random);
  }
  return random_bytes(size, random);
}

}  // namespace

Signatures generate_signatures(std::size_t count, std::uint64_t seed) {
  // Not the traffic's sequence, or its random bodies would hold these bytes.
  std::mt19937_64 random(~seed);
  Signatures signatures;
  signatures.reserve(count);
  while (signatures.size() < count) signatures.push_back(next_signature(signatures, random));
  return signatures;
}

Signatures unpack_signatures(std::span<const std::uint8_t> column) {
  Signatures signatures;
  do {
    const std::size_t size = column.size() < 2 ? 0 : column[0] + std::size_t{256} * column[1];
    if (size == 0 || size > kLongestSignature || 2 + size > column.size()) {
      throw std::invalid_argument("the column of signatures is damaged");
    }
    const auto bytes = column.subspan(2, size);
    signatures.emplace_back(bytes.begin(), bytes.end());
    column = column.subspan(2 + size);
  } while (!column.empty());
  return signatures;
}

}  // namespace headrace::detail
