#include "shell_model/problem.hpp"

#include <cmath>
#include <span>

#include "heap/objects.hpp"

namespace headrace::detail::shell {
namespace {

struct Range {
  std::uint32_t percent;
  std::uint32_t least;
  std::uint32_t most;
};

// These shares give the mix of sizes in Kočička (2019), sections 2.3.2 and 8.3.

/// Always under 16, and mostly under 12.
constexpr auto kShells = std::to_array<Range>({{90, 3, 8}, {8, 9, 11}, {2, 12, kMostShells}});
/// Buffers of one or two floats are 22% of the allocations of up to 8 bytes.
constexpr auto kElements =
    std::to_array<Range>({{52, 1, 2}, {26, 3, 4}, {17, 5, 8}, {4, 9, 16}, {1, 17, kMostElements}});
/// With these keys beside them, RME objects are 39% of the allocations of 33 to 64 bytes.
constexpr auto kPaths = std::to_array<Range>({{48, 1, 1}, {52, 2, kMostPaths}});
/// Exact-size buffers cut the bytes allocated from 490 to 110.
constexpr std::uint32_t kContractingPercent = 34;

constexpr std::uint32_t kTensors = 2048;
constexpr std::uint32_t kLeastInBlock = 12;
constexpr std::uint32_t kMostInBlock = 28;
constexpr std::uint32_t kLargestLabel = 63;

class Draws {
 public:
  explicit Draws(std::uint64_t seed) : random_(seed, 0) {}

  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + random_.below(most - least + 1);
  }

  void fill(State& state) {
    state.shell_count = among(kShells);
    for (Shell& shell : std::span(state.shells).first(state.shell_count)) {
      shell = {.occupation = byte_between(1, 8), .label = byte_between(0, kLargestLabel)};
    }
  }

  void fill(Tensor& tensor) {
    tensor.strength = between(50, 150) / 100.0;
    tensor.contracts = random_.below(100) < kContractingPercent;
    tensor.part_count = between(3, kMostParts);
    for (Part& part : std::span(tensor.parts).first(tensor.part_count)) {
      part = {.shell = byte_between(0, 255),
              .label = byte_between(0, kLargestLabel),
              .elements = among(kElements),
              .paths = among(kPaths)};
    }
  }

 private:
  std::uint8_t byte_between(std::uint32_t least, std::uint32_t most) {
    return static_cast<std::uint8_t>(between(least, most));
  }

  std::uint8_t among(std::span<const Range> ranges) {
    const Range* range = ranges.data();
    for (std::uint32_t draw = random_.below(100); draw >= range->percent; ++range) {
      draw -= range->percent;
    }
    return byte_between(range->least, range->most);
  }

  QuickRandom random_;
};

}  // namespace

Problem::Problem(Size wanted, std::uint64_t seed) : size(wanted), tensors(kTensors + kMostInBlock) {
  const auto side = static_cast<std::size_t>(std::sqrt(static_cast<double>(size.blocks))) + 1;
  bras.resize(side);
  kets.resize(side);
  Draws draws(seed);
  for (Tensor& tensor : tensors) draws.fill(tensor);
  for (Bra& bra : bras) {
    draws.fill(bra);
    bra.first_tensor = draws.between(0, kTensors);
  }
  for (Ket& ket : kets) {
    draws.fill(ket);
    ket.tensor_count = draws.between(kLeastInBlock, kMostInBlock);
  }
}

}  // namespace headrace::detail::shell
