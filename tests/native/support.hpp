#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <random>
#include <string>

#include "headrace/platform/sanitizers.hpp"

namespace support {

inline constexpr bool kSanitized =
    headrace::detail::kAddressSanitizer || headrace::detail::kThreadSanitizer;

inline constexpr std::array kPatterns = {"seq",
                                         "key_farm",
                                         "win_farm",
                                         "pane_farm",
                                         "win_mapreduce",
                                         "late_merge",
                                         "win_farm.pane_farm",
                                         "win_farm.win_mapreduce",
                                         "key_farm.pane_farm",
                                         "key_farm.win_mapreduce"};

/// Seeded draws for property tests.
class Dice {
 public:
  explicit Dice(int seed) : random_(static_cast<std::uint64_t>(seed)) {}

  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least +
           static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(most - least + 1));
  }

  bool one_in(int chances) { return between(1, chances) == 1; }

  template <class Range>
  auto among(const Range& choices) {
    return *(std::begin(choices) + between(0, std::ssize(choices) - 1));
  }

  template <class T>
  T of(std::initializer_list<T> choices) {
    return among(choices);
  }

 private:
  std::mt19937_64 random_;
};

/// A folder of small files that stands for a part of /sys or /proc.
class FakeTree {
 public:
  FakeTree() : root_(testing::TempDir() + "headrace-XXXXXX") {
    EXPECT_NE(mkdtemp(root_.data()), nullptr);
  }
  FakeTree(const FakeTree&) = delete;
  FakeTree& operator=(const FakeTree&) = delete;
  ~FakeTree() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  template <class T>
  void write(const std::string& path, const T& content) const {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << content << '\n';
  }

  [[nodiscard]] const std::string& root() const { return root_; }

 private:
  std::string root_;
};

/// The message of what `action` throws as an `Error`; empty if it throws nothing.
template <class Error, class Action>
std::string message_of(Action action) {
  try {
    static_cast<void>(action());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

}  // namespace support
