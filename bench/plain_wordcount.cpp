// What `workload=wordcount` computes by default, as one loop over the same lines. A word is hashed
// while its end is sought, and copied only when it is new. Prints lines a second.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "application_input.hpp"
#include "plain_loop.hpp"

namespace {

/// Open addressing, at most a quarter full. The entries lie in order of arrival, so that the common
/// words share cache lines.
class WordCounts {
 public:
  std::int64_t& count_of(std::string_view word, std::uint32_t hash) {
    for (std::size_t slot = hash & mask_; slots_[slot] != 0; slot = (slot + 1) & mask_) {
      Entry& entry = entries_[slots_[slot] - 1];
      if (entry.hash == hash && entry.word == word) return entry.count;
    }
    return insert(word, hash);
  }

 private:
  struct Entry {
    std::uint32_t hash;
    std::int64_t count;
    std::string word;
  };

  void place(std::uint32_t number) {
    std::size_t slot = entries_[number - 1].hash & mask_;
    while (slots_[slot] != 0) slot = (slot + 1) & mask_;
    slots_[slot] = number;
  }

  [[gnu::noinline]] std::int64_t& insert(std::string_view word, std::uint32_t hash) {
    entries_.push_back({hash, 0, std::string(word)});
    const auto words = static_cast<std::uint32_t>(entries_.size());
    if (4 * entries_.size() > slots_.size()) {
      slots_.assign(2 * slots_.size(), 0);
      mask_ = slots_.size() - 1;
      for (std::uint32_t number = 1; number < words; ++number) place(number);
    }
    place(words);
    return entries_.back().count;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1024);  // entries' numbers, from 1
  std::size_t mask_ = slots_.size() - 1;
};

struct WordCountLoop {
  void run(std::int64_t /*lap*/, auto& emit) {
    const auto is_space = [](unsigned char byte) {
      return byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
    };
    for (const std::string& line : lines) {
      const char* const end = line.data() + line.size();
      for (const char* next = line.data(); next < end; ++next) {
        const char* const first = next;
        std::uint64_t hash = 0;
        for (; next != end && !is_space(*next); ++next) {
          hash = (hash * 33) + static_cast<unsigned char>(*next);
        }
        if (next == first) continue;
        const std::string_view word(first, next);
        emit(word, ++counts.count_of(word, (hash * 0x9E3779B97F4A7C15) >> 32));
      }
    }
  }

  void finish(auto& /*emit*/) {}

  const std::vector<std::string>& lines;
  WordCounts counts{};
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const headrace::bench::ApplicationInput input(
      {{"workload", "wordcount"}, {"keys", 10'000}, {"skew", 1.0}});
  const auto texts = input.column(0).texts;
  const std::vector<std::string> lines(texts.begin(), texts.end());
  headrace::bench::run_loop(WordCountLoop{lines}, lines.size(), arguments[count - 1]);
}
