#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "headrace/application/column.hpp"
#include "headrace/platform/cpu.hpp"

namespace headrace::detail {

/// How far two floating-point results may differ.
class Tolerance {
 public:
  /// Throws `std::invalid_argument` unless `relative` is from 0 to 1, and `absolute` 0 or more.
  Tolerance(double relative, double absolute);

  /// Numbers the doubles in their order, given their bits. A difference of places is a relative
  /// error, whatever the size of the values, and places add up exactly in any order.
  [[nodiscard]] std::int64_t place_of(std::int64_t bits) const noexcept;

  /// For two sums, modulo 2^64, of so many places each.
  [[nodiscard]] bool agree(std::uint64_t one, std::uint64_t other,
                           std::uint64_t places = 1) const noexcept;

 private:
  double most_steps_;
  double floor_;  // added to each size, so that the error of a smaller one counts as absolute
};

/// What is kept of any number of results. It does not depend on their order.
struct Digest {
  struct Bucket {
    std::uint64_t places = 0;
    std::uint64_t count = 0;
  };

  std::uint64_t results = 0;
  std::uint64_t exact = 0;  ///< the sum of each result's hash, of all but its real columns

  /// The real ones, spread by that hash, so that an error is not lost in the tolerance of them all.
  std::vector<Bucket> reals;

  void merge(const Digest& other);
};

/// Adds results to a digest. It borrows `columns`.
class alignas(kFalseSharingRange) Digester {
 public:
  Digester(std::span<const ColumnReader> columns, Tolerance tolerance);

  void add(const Batch& results);

  [[nodiscard]] const Digest& digest() const noexcept { return digest_; }

  /// How a trial's results differ from these, which are its sequential run's; empty if they do not.
  [[nodiscard]] std::string fault_of(const Digest& actual) const;

 private:
  void add_few(const Batch& results);

  std::vector<const ColumnReader*> exact_columns_;
  std::vector<const ColumnReader*> real_columns_;
  Tolerance tolerance_;
  Digest digest_;
  ColumnCells cells_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace headrace::detail
