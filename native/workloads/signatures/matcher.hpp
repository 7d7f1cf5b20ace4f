#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::detail {

/// Byte strings, known by their place in the list. Some may be equal.
using Signatures = std::vector<std::string>;

inline constexpr std::size_t kLongestSignature = 2048;

struct Match {
  std::uint32_t signature;
  std::uint32_t end;  ///< one past its last byte, in the piece that completed it

  auto operator<=>(const Match&) const = default;
};

/// One thread's search through many streams, which are numbered densely from 0.
class Scanner {
 public:
  virtual ~Scanner() = default;

  /// Appends, in any order, every match that ends in `piece`, the stream's next bytes.
  virtual void scan(std::size_t stream, std::string_view piece, std::vector<Match>& found) = 0;

  /// Forgets the stream's bytes so far.
  virtual void restart(std::size_t stream) = 0;
};

/// Compiled signatures, which threads share. It must outlive its scanners.
class Matcher {
 public:
  virtual ~Matcher() = default;

  [[nodiscard]] virtual std::unique_ptr<Scanner> make_scanner() const = 0;
};

// These need at least one signature, each of 1 to `kLongestSignature` bytes.
std::unique_ptr<Matcher> make_aho_corasick(const Signatures& signatures);
std::unique_ptr<Matcher> make_hyperscan(const Signatures& signatures);

/// Why neither Hyperscan nor Vectorscan can be used here; empty if one can.
std::string hyperscan_obstacle();

}  // namespace headrace::detail
