#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "headrace/table/fixed_table.hpp"
#include "shell_model/problem.hpp"
#include "shell_model/storage.hpp"

namespace headrace::detail::shell {

struct Remedies {
  Pooling pooling = Pooling::none;
  bool small_vectors = false;
  bool exact_buffers = false;
};

struct WignerKey : std::array<std::uint8_t, 18> {
  /// Unlike the array's own, this comparison is inlined.
  bool operator==(const WignerKey& other) const noexcept {
    return std::memcmp(data(), other.data(), sizeof other) == 0;
  }
};

using KeyHash = std::size_t (*)(const WignerKey&) noexcept;

/// Boost's, over the key as five integers, which is how the thesis' profile shows its type.
std::size_t hash_combine(const WignerKey& key) noexcept;

/// A reduced matrix element.
struct Rme {
  Rme(Array<float> buffer, Rme* before, std::uint32_t couplings) noexcept
      : elements(std::move(buffer)), previous(before), history(couplings) {}

  Array<float> elements;
  Rme* previous;
  std::uint32_t history;  ///< sums up the couplings so far, and picks the coefficients
};

/// Couples one tensor between two states, and keeps the RMEs.
struct Calculator {
  struct Step {
    Shell bra;
    Shell ket;
    Part part;
  };

  explicit Calculator(const Tensor& coupled) noexcept : tensor(coupled) {}

  const Tensor& tensor;
  Rme* last = nullptr;
  std::array<Step, kMostParts> steps;
};

/// What the threads of shell_model share.
struct Model {
  /// Pools take their memory from `upstream`.
  Model(const Problem& input, Remedies chosen, KeyHash hash, Allocator& upstream)
      : problem(input),
        remedies(chosen),
        coefficients(input.size.coefficients, hash),
        rmes(chosen.pooling, upstream),
        calculators(chosen.pooling, upstream) {}

  const Problem& problem;
  const Remedies remedies;
  FixedTable<WignerKey, double, KeyHash> coefficients;
  Objects<Rme> rmes;
  Objects<Calculator> calculators;
};

/// Any thread may call it, with a heap of its own. It frees all that it allocates.
double calculate_block(Model& model, Heap& heap, std::uint64_t block);

}  // namespace headrace::detail::shell
