#pragma once

// The input of shell_model, a stand-in for LSU3shell. It is shaped like that program's, and means
// nothing in physics.

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace headrace::detail::shell {

inline constexpr std::size_t kMostShells = 15;
inline constexpr std::size_t kMostParts = 7;
inline constexpr std::size_t kMostPaths = 3;
inline constexpr std::size_t kMostElements = 32;

struct Shell {
  std::uint8_t occupation = 0;
  std::uint8_t label = 0;
};

struct State {
  std::size_t shell_count = 0;
  std::array<Shell, kMostShells> shells;  ///< empty beyond the count
};

/// What a tensor does to one shell. It gives one reduced matrix element (RME).
struct Part {
  std::uint8_t shell = 0;  ///< modulo the shells that either state occupies
  std::uint8_t label = 0;
  std::uint8_t elements = 0;  ///< of its RME
  std::uint8_t paths = 0;     ///< coefficients that it needs
};

struct Tensor {
  double strength = 0;
  bool contracts = false;  ///< its first and last RME are also multiplied out
  std::size_t part_count = 0;
  std::array<Part, kMostParts> parts;
};

/// A bra meets the tensors from `first` on; how many, its ket decides.
struct Bra : State {
  std::size_t first_tensor = 0;
};

struct Ket : State {
  std::size_t tensor_count = 0;
};

struct Size {
  /// So few stay in the first cache.
  static constexpr std::uint64_t kHotCoefficients = 128;

  /// The number of the coefficient that a random `draw` picks.
  [[nodiscard]] std::uint64_t coefficient_for(std::uint32_t draw) const noexcept {
    const std::uint64_t number = draw * coefficients >> 32;
    return static_cast<std::uint16_t>(draw) < hot_share ? number % kHotCoefficients : number;
  }

  std::uint64_t blocks = 0;
  std::uint64_t coefficients = 0;  ///< distinct ones, at most
  std::uint32_t hot_share = 0;     ///< of 2^16 look-ups, those that go to the hot coefficients
};

/// A matrix, whose block `b` is between `bras[b / kets.size()]` and `kets[b % kets.size()]`.
struct Problem {
  Problem(Size wanted, std::uint64_t seed);

  Size size;
  std::vector<Bra> bras;
  std::vector<Ket> kets;
  std::vector<Tensor> tensors;
};

}  // namespace headrace::detail::shell
